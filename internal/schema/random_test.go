package schema

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
)

// maker writes schemas and values from so few names and numbers that they often meet.
type maker struct{ *rand.Rand }

func (m maker) pick(texts ...string) string { return texts[m.IntN(len(texts))] }

func (m maker) some(least int, one func(i int) string) string {
	var parts []string
	for i := range least + m.IntN(3) {
		parts = append(parts, one(i))
	}
	return strings.Join(parts, ",")
}

func (m maker) members(one func() string) string {
	names := m.Perm(3)
	return "{" + m.some(0, func(i int) string { return fmt.Sprintf(`"%c":%s`, 'a'+names[i], one()) }) + "}"
}

func (m maker) value(depth int) string {
	switch kind := m.IntN(4); {
	case depth > 0 && kind == 0:
		return "[" + m.some(0, func(int) string { return m.value(depth - 1) }) + "]"
	case depth > 0 && kind == 1:
		return m.members(func() string { return m.value(depth - 1) })
	}
	return m.pick("null", "true", "false", "0", "-0.0", "1", "1.0", "10e-1", "2", "-1", "1.5", `""`, `"a"`, `"\u0061"`, `"ab"`, `"1"`, `"é"`)
}

func (m maker) schema(depth int) string {
	if depth == 0 {
		return m.pick("true", "false", "{}", `{"type":"string"}`, `{"type":"integer"}`, `{"items":{"$ref":"#"}}`)
	}
	inner := func() string { return m.schema(depth - 1) }
	list := func() string { return "[" + m.some(1, func(int) string { return inner() }) + "]" }
	count := func() string { return m.pick("0", "1", "2") }
	bound := func() string { return m.pick("1", "1.5", "0.5", "2") }
	of := func(texts ...string) func() string { return func() string { return m.pick(texts...) } }
	named := func() string { return m.members(inner) }
	keywords := []struct {
		names string
		value func() string
	}{
		{"type", of(`"object"`, `"array"`, `"integer"`, `"number"`, `["string","null"]`, `["boolean","object","array"]`)},
		{"const", func() string { return m.value(1) }}, {"enum", of(`[1,"a",null]`, `["a","ab"]`, `[[1],{"a":1}]`)},
		{"allOf anyOf oneOf prefixItems", list}, {"anyOf oneOf", list}, {"properties", named}, {"properties dependentSchemas", named},
		{"not if then else", inner}, {"if then else", inner}, {"items contains propertyNames additionalProperties", inner},
		{"unevaluatedProperties unevaluatedItems", inner}, {"required", of(`["a"]`, `["b","c"]`)},
		{"patternProperties", func() string { return `{"^[ab]":` + inner() + "}" }}, {"dependentRequired", of(`{"a":["b"]}`)},
		{"minItems maxItems minProperties maxProperties minLength maxLength minContains maxContains", count},
		{"minimum maximum exclusiveMinimum exclusiveMaximum multipleOf", bound}, {"uniqueItems", of("true")}, {"pattern", of(`"^a"`)},
	}
	var chosen rawjson.Object
	for range 1 + m.IntN(4) {
		keyword := keywords[m.IntN(len(keywords))]
		if name := m.pick(strings.Fields(keyword.names)...); chosen.Get(name) == nil {
			chosen = append(chosen, rawjson.Member{Name: name, Value: jsontext.Value(keyword.value())})
		}
	}
	return string(chosen.JSON())
}

// agree holds the check to the library's own, and a reading to the check.
func agree(t *testing.T, compiled *Schema, raw, input string) (accepted bool) {
	t.Helper()
	decoded, err := decode(jsontext.Value(input))
	if err != nil {
		return false
	}
	bad := compiled.Check(jsontext.Value(input))
	if library := compiled.root.Validate(decoded); (library == nil) != (bad == nil) {
		t.Fatalf("%s against %s: we say %q, the library says %v", input, raw, lines(bad), library)
	}
	read, stillBad, _ := compiled.Read(t.Context(), jsontext.Value(input), AsMeant, nil)
	if !read.IsValid() || bad == nil && string(read) != input || (stillBad == nil) != (compiled.Check(read) == nil) {
		t.Fatalf("%s against %s was read as %s", input, raw, read)
	}
	return bad == nil
}

func TestRandomSchemas(t *testing.T) {
	m, accepted := maker{rand.New(rand.NewPCG(1, 2))}, 0
	const schemas, inputs = 600, 30
	for i := range schemas {
		raw := m.schema(1 + i%3)
		if i%4 == 0 {
			raw = `{"$schema":"http://json-schema.org/draft-07/schema#",` + strings.NewReplacer(
				`"items"`, `"additionalItems"`, "prefixItems", "items", "dependentSchemas", "dependencies").Replace(raw[1:])
		}
		compiled := compile(t, raw)
		for range inputs {
			if agree(t, compiled, raw, m.value(3)) {
				accepted++
			}
		}
		wantPortable(t, `{"properties":{"p":`+raw+`}}`)
		wantPortable(t, raw)
	}
	if share := 100 * accepted / (schemas * inputs); share < 20 || share > 80 {
		t.Errorf("%d%% of the inputs were accepted, which tells too little", share)
	}
}

func FuzzCheckAgreesWithTheLibrary(f *testing.F) {
	f.Add(flatSchema, `{"a":"x","n":1,"i":2,"b":true,"j":null}`)
	f.Add(filterSchema, filter(2, `{"op":"eq","n":"1"}`))
	f.Fuzz(func(t *testing.T, raw, input string) {
		if !jsontext.Value(raw).IsValid() || !jsontext.Value(input).IsValid() || len(input) > 200 {
			return
		}
		if compiled, err := Compile(jsontext.Value(raw)); err == nil {
			agree(t, compiled, raw, input)
			wantPortable(t, raw)
		}
	})
}
