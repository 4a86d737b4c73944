package catalog

import (
	"cmp"
	"context"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/errand-run/errand/internal/runner/httpcall"
)

// documentTab is one tab of a Google document, as text.
type documentTab struct {
	ID    string `json:"tabId"`
	Title string `json:"title"`
	Text  string `json:"text"`
}

// googleDocsText gives a document's text. Tabs and tables nest to any depth, which an expression cannot follow.
func googleDocsText(_ context.Context, _ *run, reply *httpcall.Reply) (jsontext.Value, error) {
	document := gjson.ParseBytes(reply.Body)
	return json.Marshal(struct {
		ID    string        `json:"documentId"`
		Title string        `json:"title"`
		Tabs  []documentTab `json:"tabs"`
	}{document.Get("documentId").Str, document.Get("title").Str, tabsIn(document.Get("tabs"))})
}

func tabsIn(list gjson.Result) (tabs []documentTab) {
	for _, tab := range list.Array() {
		var text strings.Builder
		writeBlocks(&text, tab.Get("documentTab.body.content"))
		tab.Get("documentTab.footnotes").ForEach(func(id, footnote gjson.Result) bool {
			text.WriteString("[^" + id.Str + "]:")
			writeBlocks(&text, footnote.Get("content"))
			return true
		})
		properties := tab.Get("tabProperties")
		tabs = append(tabs, documentTab{properties.Get("tabId").Str, properties.Get("title").Str, text.String()})
		tabs = append(tabs, tabsIn(tab.Get("childTabs"))...)
	}
	return tabs
}

func writeBlocks(text *strings.Builder, blocks gjson.Result) {
	for _, block := range blocks.Array() {
		if block.Get("paragraph.bullet").Exists() {
			text.WriteString("- ")
		}
		for _, element := range block.Get("paragraph.elements").Array() {
			text.WriteString(textOfElement(element))
		}
		for _, row := range block.Get("table.tableRows").Array() {
			for _, cell := range row.Get("tableCells").Array() {
				var inside strings.Builder
				writeBlocks(&inside, cell.Get("content"))
				text.WriteString("| " + strings.ReplaceAll(strings.TrimSpace(inside.String()), "\n", " ") + " ")
			}
			text.WriteString("|\n")
		}
		writeBlocks(text, block.Get("tableOfContents.content"))
	}
}

// textOfElement also reads the chips for people, dates and links, whose words stand in no text run.
func textOfElement(element gjson.Result) string {
	if footnote := element.Get("footnoteReference.footnoteId"); footnote.Exists() {
		return "[^" + footnote.Str + "]"
	}
	return cmp.Or(
		strings.ReplaceAll(element.Get("textRun.content").Str, "\v", "\n"),
		element.Get("person.personProperties.name").Str,
		element.Get("person.personProperties.email").Str,
		element.Get("richLink.richLinkProperties.title").Str,
		element.Get("dateElement.dateElementProperties.displayText").Str,
	)
}
