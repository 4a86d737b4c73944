package schema

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
)

// wantPortable rewrites a schema, and holds the result to what the models' APIs are reported to refuse.
func wantPortable(t *testing.T, raw string) string {
	t.Helper()
	portable := Portable(jsontext.Value(raw))
	top := rawjson.Open(portable)
	if !portable.IsValid() || string(top.Get("type").Text()) != "object" || top.Get("properties").Kind() != '{' {
		t.Fatalf("%s became %s", raw, portable)
	}
	if fault := unportable(top); fault != "" {
		t.Fatalf("%s became %s: %s", raw, portable, fault)
	}
	return string(portable)
}

func unportable(schema rawjson.Value) (fault string) {
	typ := string(schema.Get("type").Text())
	switch {
	case schema.Get("anyOf").Kind() != 0 && schema.Len() > 1:
		return "anyOf is not alone"
	case schema.Get("anyOf").Kind() == 0 && !slices.Contains(strings.Fields("string number integer boolean object array"), typ):
		return "there is no single type"
	case typ == "array" && schema.Get("items").Kind() != '{':
		return "a list has no items"
	case schema.Get("enum").Kind() != 0 && typ != "string":
		return "an enum is not of strings"
	}
	for _, name := range texts(schema.Get("required")) {
		if schema.Get("properties").Get(name).Kind() == 0 {
			return name + " is required and not declared"
		}
	}
	for keyword := schema.Parts(); keyword.Next() && fault == ""; {
		switch name := string(keyword.Name.Text()); name {
		case "properties", "anyOf":
			for part := keyword.Value.Parts(); part.Next() && fault == ""; {
				fault = unportable(part.Value)
			}
		case "items", "additionalProperties":
			if keyword.Value.Nests() {
				fault = unportable(keyword.Value)
			}
		case "type", "description", "enum", "required", "default", "format", "pattern",
			"minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems":
		default:
			fault = name + " is no portable keyword"
		}
	}
	return fault
}

func TestPortableValues(t *testing.T) {
	for given, want := range map[string]string{
		`{"type":"integer","minimum":1,"default":5,"description":"How many"}`:         `{"type":"integer","minimum":1,"default":5,"description":"How many"}`,
		`{"anyOf":[{"type":"string"},{"type":"null"}],"default":null,"title":"Name"}`: `{"type":"string"}`,
		`{"type":["string","null"],"description":"Due date","format":"date"}`:         `{"type":"string","description":"Due date. Format: date. May be null."}`,
		`{"type":["string","array"],"items":{"enum":["a"]},"description":"To"}`:       `{"anyOf":[{"type":"string","description":"To"},{"type":"array","items":{"type":"string","enum":["a"]}}]}`,
		`{"oneOf":[{"const":"a"},{"const":"b"}]}`:                                     `{"type":"string","enum":["a","b"]}`,
		`{"type":"integer","enum":[1,2],"exclusiveMinimum":0}`:                        `{"type":"integer","description":"One of 1, 2. More than 0."}`,
		`{"enum":["","a"]}`: `{"type":"string","description":"One of \"\", \"a\"."}`,
		`{"type":"array"}`:  `{"type":"array","items":` + anyItem + `}`,
		`{"type":"array","items":[{"type":"number"},{"type":"number"}]}`:              `{"type":"array","items":{"type":"number"}}`,
		`{"type":"string","pattern":"^\\p{L}$"}`:                                      `{"type":"string","description":"Must match ^\\p{L}$."}`,
		`{"type":"object"}`:                                                           `{"type":"object","properties":{},"additionalProperties":true}`,
		`{"description":"Mine","allOf":[{"$ref":"#/$defs/a~1b"},{"required":["n"]}]}`: `{"type":"object","properties":{"n":{"type":"number"}},"required":["n"],"description":"Mine"}`,
	} {
		got := wantPortable(t, `{"properties":{"p":`+given+`,"never":false},"$defs":{"a/b":{"properties":{"n":{"type":"number"}}}}}`)
		if want = `{"type":"object","properties":{"p":` + want + `}}`; got != want {
			t.Errorf("%s:\n got %s\nwant %s", given, got, want)
		}
	}
}

func TestAlternativesAtTheTopBecomeOneObject(t *testing.T) {
	got := wantPortable(t, `{"$schema":"http://json-schema.org/draft-07/schema#","anyOf":[
		{"properties":{"by":{"const":"id"},"id":{"type":"integer"}},"required":["by","id"]},
		{"properties":{"by":{"const":"name"},"name":{"type":"string"}},"required":["by","name"]}]}`)
	const want = `{"type":"object","properties":{"by":{"type":"string","enum":["id","name"]},"id":{"type":"integer"},` +
		`"name":{"type":"string"}},"required":["by"],"description":"Give one of these: id; name."}`
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestReferencesCannotMultiplyASchema(t *testing.T) {
	var wide, doubling []string
	for i := range 40 {
		wide = append(wide, fmt.Sprintf(`"p%d":{"$ref":"#/$defs/d%d"}`, i, i))
		doubling = append(doubling, fmt.Sprintf(`"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}],"properties":{"a":{"$ref":"#"}}}`, i, i+1))
	}
	for _, raw := range []string{filterSchema, `{"properties":{` + strings.Join(wide, ",") + `},"$defs":{` + strings.Join(doubling, ",") + `}}`} {
		if got := wantPortable(t, raw); len(got) > maxPortableBytes {
			t.Errorf("a schema of %d bytes became one of %d", len(raw), len(got))
		}
	}
}
