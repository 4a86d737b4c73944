package toolset

import (
	"crypto/sha256"
	"fmt"

	"github.com/errand-run/errand/internal/memo"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/search"
	"github.com/errand-run/errand/internal/tool"
)

// sameIndexes lets all projects and connections that have the same tools hold one index.
var sameIndexes memo.Shared[[sha256.Size]byte, search.Index]

// searchGroups makes the tools of the shelves searchable, in their order.
func searchGroups(shelves []*shelf) []search.Group {
	groups := make([]search.Group, len(shelves))
	for i, f := range shelves {
		groups[i] = search.Group{Index: f.index(), Owner: f.OwnerName()}
		if f.Connection != nil {
			groups[i].Service, groups[i].Keywords = f.Connection.SearchWords()
		}
	}
	return groups
}

func indexOf(tools []*Tool) *search.Index {
	digest := sha256.New()
	for _, t := range tools {
		d := t.Definition
		fmt.Fprintf(digest, "%q%q%q%q%q", d.Name, d.Title, d.Description, d.Keywords, d.Effect)
		digest.Write(d.InputSchema)
	}
	index, _ := sameIndexes.Get([sha256.Size]byte(digest.Sum(nil)), func() (*search.Index, error) {
		documents := make([]search.Document, len(tools))
		for i, t := range tools {
			documents[i] = documentOf(t.Definition)
		}
		return search.NewIndex(documents), nil
	})
	return index
}

func documentOf(d *tool.Definition) search.Document {
	document := search.Document{
		Name: d.Name, Title: d.Title, Description: d.Description, Keywords: d.Keywords,
		Reads: d.Effect == tool.EffectRead, Writes: d.Effect == tool.EffectWrite,
	}
	for input := rawjson.Open(d.InputSchema).Get("properties").Parts(); input.Next(); {
		document.Inputs = append(document.Inputs, string(input.Name.Text()))
	}
	return document
}
