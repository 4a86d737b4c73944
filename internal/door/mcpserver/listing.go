package mcpserver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/errand-run/errand/internal/mcpwire"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/toolset"
)

const (
	// mostListed is how many tools a model is given outright. Past it, it searches.
	mostListed = 40
	pageSize   = 1000
)

// activeTools are those that the caller may run now: by name, or the matches of a text, best first.
func (x *exchange) activeTools(text string) ([]toolset.Summary, error) {
	summaries, err := x.Tools.List(x.r.Context(), x.caller, toolset.Query{Text: text, Environment: x.environment})
	return slices.DeleteFunc(summaries, func(summary toolset.Summary) bool { return !summary.IsActive }), err
}

func (x *exchange) listTools(asked request) (result, *mcpwire.Error) {
	summaries, err := x.activeTools("")
	if err != nil {
		fault, _ := x.Fault(x.w, x.r, err)
		return result{}, protocolError(fault)
	}
	var entries []entry
	var page rawjson.Object
	cursor := mcpwire.String(asked.params.Get("cursor"))
	switch {
	case x.list == listSearch || x.list == "" && len(summaries) > mostListed:
		entries = []entry{searchTools.entry, describeTool.entry, runTool.entry, runCode.entry}
		entries[0].Description += " " + overview(summaries)
	case cursor != "" && !strings.Contains(cursor, "."):
		return result{}, mcpwire.Errorf(mcpwire.CodeInvalidParams, "The cursor must be the nextCursor of the page before.")
	default:
		// A cursor is the last name given, so that a change between two pages makes no other tool go missing.
		summaries = slices.DeleteFunc(summaries, func(summary toolset.Summary) bool { return summary.Name <= cursor })
		slices.SortFunc(summaries, func(a, b toolset.Summary) int { return strings.Compare(a.Name, b.Name) })
		if len(summaries) > pageSize {
			summaries = summaries[:pageSize]
			page = rawjson.Object{{Name: "nextCursor", Value: rawjson.Quote(summaries[pageSize-1].Name)}}
		}
		for _, summary := range summaries {
			entries = append(entries, entryOf(summary))
		}
	}
	if cursor == "" {
		entries = append(entries, getExecution.entry, readResult.entry)
	}
	if cursor == "" && x.offersConnecting() {
		entries = append(entries, connectService.entry)
	}
	if asked.stateless {
		page = append(page, notCacheable...)
	}
	return result{members: append(page, rawjson.Member{Name: "tools", Value: encode(entries)})}, nil
}

// overview tells a model what there is to search for.
func overview(summaries []toolset.Summary) string {
	const mostNamed = 50
	var owners []string
	for _, summary := range summaries {
		owners = append(owners, summary.Tool.OwnerName())
	}
	if owners = slices.Compact(owners); len(owners) == 0 {
		return "There are none now."
	} else if len(owners) > mostNamed {
		owners = append(owners[:mostNamed], "others")
	}
	return fmt.Sprintf("There are %d, from: %s.", len(summaries), strings.Join(owners, ", "))
}
