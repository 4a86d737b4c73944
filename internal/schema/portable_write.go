package schema

import (
	"bytes"
	"cmp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

// anyItem is what a list holds if its schema does not say. Naming lists here too would never end.
const anyItem = `{"anyOf":[{"type":"string"},{"type":"number"},{"type":"boolean"},` +
	`{"type":"object","properties":{},"additionalProperties":true}]}`

// write gives the schema of a value that has these forms.
func (w *rewriter) write(forms []form, depth int) jsontext.Value {
	w.deepest = max(w.deepest, depth)
	var typedForms []form
	nullable := false
	for _, f := range forms {
		nullable = nullable || slices.Contains(f.types, "null") && string(f.keywords.Get("default")) != "null"
		for _, name := range f.typeNames() {
			one := f
			one.types = []string{name}
			typedForms = withForm(typedForms, one)
		}
	}
	if len(typedForms) == 0 {
		return jsontext.Value(`{"type":"string","description":"Leave this out."}`)
	}
	var written [][]byte
	var said []string
	for i, f := range typedForms[:min(len(typedForms), maxForms)] {
		keywords, notes := w.keywordsOf(f, depth)
		// Gemini takes nothing beside anyOf, so the first form carries what is said of them all.
		if description := rawjson.Text(f.keywords.Get("description")); !slices.Contains(said, description) {
			said = append(said, description)
			notes = slices.Insert(notes, 0, tool.Shorten(description, cmp.Or(w.maxDescription, len(description))))
		}
		if i == 0 && nullable {
			notes = append(notes, "May be null.")
		}
		one := described(keywords, sentences(notes)).JSON()
		if !slices.ContainsFunc(written, func(earlier []byte) bool { return bytes.Equal(earlier, one) }) {
			written = append(written, one)
		}
	}
	if len(written) == 1 {
		return written[0]
	}
	return slices.Concat([]byte(`{"anyOf":[`), bytes.Join(written, []byte(",")), []byte("]}"))
}

// withForm adds a form of one type. Plain forms of one type become one, with the values of both.
func withForm(forms []form, added form) []form {
	name := added.types[0]
	at := slices.IndexFunc(forms, func(f form) bool { return f.types[0] == name })
	if at < 0 || name == "object" || name == "array" {
		return append(forms, added)
	}
	first, second := forms[at].keywords, added.keywords
	var joined rawjson.Object
	if first.Get("enum") != nil && second.Get("enum") != nil {
		joined = rawjson.Object{{Name: "enum", Value: listOf(slices.Concat(forms[at].values(), added.values()))}}
	}
	for _, keyword := range first {
		if keyword.Name == "description" || bytes.Equal(keyword.Value, second.Get(keyword.Name)) {
			joined = append(joined, keyword)
		}
	}
	forms[at].keywords = joined
	return forms
}

// typeNames are the types that the form names or implies, without null.
func (f form) typeNames() []string {
	names := f.types
	if enum := f.keywords.Get("enum"); enum != nil {
		var ofValues []string
		for item := rawjson.Open(enum).Parts(); item.Next(); {
			if name := typeName(item.Value); !slices.Contains(ofValues, name) {
				ofValues = append(ofValues, name)
			}
		}
		names = commonTypes(names, ofValues)
	}
	switch {
	case names != nil:
	case len(f.properties)+len(f.required)+len(f.additional) > 0:
		names = []string{"object"}
	case len(f.items) > 0:
		names = []string{"array"}
	default:
		names = []string{"string", "number", "boolean", "object", "array"}
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !slices.Contains([]string{"string", "number", "integer", "boolean", "object", "array"}, name)
	})
}

// values are those of the form's enum that have its one type.
func (f form) values() (values []string) {
	for item := rawjson.Open(f.keywords.Get("enum")).Parts(); item.Next(); {
		if f.holds(item.Value) && !slices.Contains(values, string(item.Value.Raw())) {
			values = append(values, string(item.Value.Raw()))
		}
	}
	return values
}

func (f form) holds(value rawjson.Value) bool {
	return value.Kind() != 0 && typeName(value) == strings.Replace(f.types[0], "integer", "number", 1)
}

// keywordsOf writes a form of one type. The notes say what no portable keyword can.
func (w *rewriter) keywordsOf(f form, depth int) (keywords rawjson.Object, notes []string) {
	keywords = rawjson.Object{{Name: "type", Value: rawjson.Quote(f.types[0])}}
	keep := func(kind jsontext.Kind, names ...string) {
		for _, name := range names {
			if value := f.keywords.Get(name); value.Kind() == kind {
				keywords = append(keywords, rawjson.Member{Name: name, Value: value})
			}
		}
	}
	note := func(name, lead string) {
		if value := f.keywords.Get(name); value.Kind() == '"' || value.Kind() == '0' {
			notes = append(notes, lead+rawjson.Text(value)+".")
		}
	}
	if values := f.values(); len(values) > 0 && f.types[0] == "string" && !slices.Contains(values, `""`) {
		keywords = append(keywords, rawjson.Member{Name: "enum", Value: listOf(values)})
	} else if len(values) > 0 {
		notes = append(notes, "One of "+strings.Join(values, ", ")+".")
	}
	switch f.types[0] {
	case "string":
		keep('0', "minLength", "maxLength")
		if rawjson.Text(f.keywords.Get("format")) == "date-time" {
			keep('"', "format")
		} else {
			note("format", "Format: ")
		}
		if isPortablePattern(rawjson.Text(f.keywords.Get("pattern"))) {
			keep('"', "pattern")
		} else {
			note("pattern", "Must match ")
		}
	case "number", "integer":
		keep('0', "minimum", "maximum")
		note("exclusiveMinimum", "More than ")
		note("exclusiveMaximum", "Less than ")
		note("multipleOf", "A multiple of ")
	case "array":
		keywords = append(keywords, rawjson.Member{Name: "items", Value: w.items(f, depth)})
		keep('0', "minItems", "maxItems")
	case "object":
		keywords = w.members(keywords, f, depth)
	}
	if value := rawjson.Open(f.keywords.Get("default")); f.holds(value) {
		keep(value.Kind(), "default")
	}
	if f.keywords.Get("deprecated").Kind() == 't' {
		notes = append(notes, "Deprecated.")
	}
	return keywords, notes
}

// isPortablePattern is false for what the APIs' own engines cannot read, such as a lookahead or \p{L}.
func isPortablePattern(pattern string) bool {
	_, err := syntax.Parse(pattern, syntax.Perl&^syntax.UnicodeGroups)
	return err == nil && !strings.Contains(pattern, "(?<")
}

func (w *rewriter) goesBelow(depth int) bool {
	return depth < w.maxDepth && w.nodes <= maxPortableNodes
}

func (w *rewriter) items(f form, depth int) jsontext.Value {
	var forms []form
	for _, from := range f.items {
		forms = append(forms, w.formsOf(from.schema, from.via)...)
	}
	// The items of the deepest list still get their type.
	if len(forms) == 0 || depth > w.maxDepth+1 || len(forms) == 1 && forms[0].saysNothing() {
		return jsontext.Value(anyItem)
	}
	return w.write(forms, depth+1)
}

func (f form) saysNothing() bool {
	return f.types == nil && len(f.keywords)+len(f.properties)+len(f.required)+len(f.items)+len(f.additional) == 0
}

func (w *rewriter) members(keywords rawjson.Object, f form, depth int) rawjson.Object {
	var properties rawjson.Object
	if !w.goesBelow(depth) {
		f = form{}
	}
	for _, p := range f.declared() {
		if forms := w.formsOfAll(p.sources); len(forms) > 0 {
			properties = append(properties, rawjson.Member{Name: p.name, Value: w.write(forms, depth+1)})
		}
	}
	additional := w.additional(f, depth)
	if len(properties) == 0 && additional == nil {
		// Some clients close an object that does not say otherwise, and a model could then put nothing in it.
		additional = rawjson.Object{{Name: "additionalProperties", Value: jsontext.Value("true")}}
	}
	return append(objectKeywords(keywords, properties, f.required), additional...)
}

func (w *rewriter) additional(f form, depth int) rawjson.Object {
	if len(f.additional) == 0 {
		return nil
	}
	value := jsontext.Value("true")
	if forms := w.formsOfAll(f.additional); len(forms) == 0 && f.keywords.Get("patternProperties") == nil {
		value = jsontext.Value("false")
	} else if len(forms) > 0 && !forms[0].saysNothing() && w.goesBelow(depth) {
		value = w.write(forms, depth+1)
	}
	return rawjson.Object{{Name: "additionalProperties", Value: value}}
}

func objectKeywords(keywords, properties rawjson.Object, required []string) rawjson.Object {
	keywords = append(keywords, rawjson.Member{Name: "properties", Value: properties.JSON()})
	var quoted []string
	for _, name := range required {
		if properties.Get(name) != nil && !slices.Contains(quoted, string(rawjson.Quote(name))) {
			quoted = append(quoted, string(rawjson.Quote(name)))
		}
	}
	if len(quoted) == 0 {
		return keywords
	}
	return append(keywords, rawjson.Member{Name: "required", Value: listOf(quoted)})
}

func listOf(values []string) jsontext.Value {
	return jsontext.Value("[" + strings.Join(values, ",") + "]")
}

func described(keywords rawjson.Object, description string) rawjson.Object {
	if description == "" {
		return keywords
	}
	return append(keywords, rawjson.Member{Name: "description", Value: rawjson.Quote(description)})
}

// sentences joins texts, of which the first may lack its full stop.
func sentences(texts []string) (joined string) {
	for _, text := range texts {
		if joined != "" && text != "" {
			text = strings.TrimSuffix(joined, ".") + ". " + text
		}
		joined = cmp.Or(text, joined)
	}
	return joined
}
