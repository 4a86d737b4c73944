package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/errand-run/errand/internal/manifest"
)

// schema holds the keywords of errand.yaml's JSON Schema that the page shows.
type schema struct {
	Description string             `json:"description"`
	Enum        []string           `json:"enum"`
	Required    []string           `json:"required"`
	Properties  map[string]*schema `json:"properties"`
	Values      map[string]*schema `json:"patternProperties"`
	Items       *schema            `json:"items"`
}

func keysPage() (string, error) {
	encoded, err := manifest.JSONSchema()
	if err != nil {
		return "", err
	}
	var root schema
	if err := json.Unmarshal(encoded, &root); err != nil {
		return "", err
	}
	p := newPage("The keys of errand.yaml", "[errand.yaml](../manifest.md) explains the file, with an example.")
	writeKeys(p, "", &root)
	return p.String(), nil
}

// writeKeys writes a table for the map at path, and one for each map inside it.
func writeKeys(p *page, path string, s *schema) {
	if s.Items != nil {
		writeKeys(p, path+"[]", s.Items)
	}
	if value := s.Values[""]; value != nil {
		writeKeys(p, path+".NAME", value)
	}
	keys := slices.Sorted(maps.Keys(s.Properties))
	if path != "" && len(keys) > 0 {
		p.paragraph("## %s", strings.TrimPrefix(path, "."))
	}
	var rows [][]string
	for _, key := range keys {
		meaning := prose(s.Properties[key].Description)
		if values := s.Properties[key].Enum; len(values) > 0 {
			meaning += " One of " + code(strings.Join(values, "`, `")) + "."
		}
		if slices.Contains(s.Required, key) {
			meaning += " Required."
		}
		rows = append(rows, []string{code(key), meaning})
	}
	p.table([]string{"Key", "Meaning"}, rows)
	for _, key := range keys {
		writeKeys(p, path+"."+key, s.Properties[key])
	}
}
