package schema

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
)

const (
	maxPortableDepth = 8
	maxPortableBytes = 24 << 10
	// maxPortableNodes ends an attempt early, since references can multiply a schema's size.
	maxPortableNodes = 4000
	maxForms         = 32
)

// Portable rewrites a tool's input schema into what the APIs of Anthropic, OpenAI and Gemini and VS Code all take.
// One schema that they refuse costs an agent its whole tool list.
//
// The top is an object with properties. Below it, each value has one type or is an anyOf of such values, each list has
// items, and only strings have an enum. Nothing is a reference. What cannot be said so is said in the description or
// left out, and a schema that would be too large loses its deepest levels.
func Portable(raw jsontext.Value) jsontext.Value {
	portable, _ := Brief(raw, maxPortableBytes)
	return portable
}

// Brief is Portable within size, as far as that leaves every input its name and type. It reports whether it left
// anything out for that: first the ends of long descriptions, and then the deepest levels.
func Brief(raw jsontext.Value, size int) (_ jsontext.Value, shortened bool) {
	const briefDescription = 160
	w := rewriter{root: rawjson.OpenIndexed(raw), targets: map[string]rawjson.Value{}, maxDepth: maxPortableDepth}
	for {
		w.nodes, w.deepest = 0, 0
		portable := w.writeTop(w.formsOf(w.root, nil))
		fits := w.nodes <= maxPortableNodes && len(portable) <= size
		switch {
		case fits || w.maxDepth == 1:
			return portable, w.maxDescription > 0 || w.deepest >= w.maxDepth
		case w.maxDescription == 0:
			w.maxDescription = briefDescription
		default:
			w.maxDepth = max(1, min(w.maxDepth, w.deepest)-1)
		}
	}
}

type rewriter struct {
	root    rawjson.Value
	targets map[string]rawjson.Value
	// maxDepth is that of the deepest values whose own members are still named; deepest is how far this attempt went.
	maxDepth, deepest int
	nodes             int
	// maxDescription, if set, is where each description is cut.
	maxDescription int
}

// source is a subschema, and the references that were followed to reach it.
type source struct {
	schema rawjson.Value
	via    []string
}

// form is one alternative of a schema, with its references and allOf merged in.
type form struct {
	// types is nil for any type.
	types []string
	// keywords are those that hold no schema. The first of each name counts.
	keywords   rawjson.Object
	properties []property
	required   []string
	items      []source
	additional []source
}

// property must meet all of its sources.
type property struct {
	name    string
	sources []source
}

// formsOf gives the alternatives that a schema comes to. There are none for one that takes nothing.
func (w *rewriter) formsOf(schema rawjson.Value, via []string) []form {
	if schema.Kind() == 'f' {
		return nil
	}
	w.nodes++
	if schema.Kind() != '{' || w.nodes > 4*maxPortableNodes {
		return []form{{}}
	}
	var own form
	var others [][]form
	for keyword := schema.Parts(); keyword.Next(); {
		switch name, value := string(keyword.Name.Text()), keyword.Value; name {
		case "$ref", "$dynamicRef", "$recursiveRef":
			others = append(others, w.referred(string(value.Text()), via))
		case "allOf":
			for part := value.Parts(); part.Next(); {
				others = append(others, w.formsOf(part.Value, via))
			}
		case "anyOf", "oneOf":
			var offered []form
			for part := value.Parts(); part.Next(); {
				offered = append(offered, w.formsOf(part.Value, via)...)
			}
			others = append(others, offered)
		default:
			own.take(name, source{value, via})
		}
	}
	forms := []form{own}
	for _, other := range others {
		forms = both(forms, other)
	}
	return forms
}

// referred opens a reference. One that has led back to itself twice gives only its type.
func (w *rewriter) referred(ref string, via []string) []form {
	target, known := w.targets[ref]
	if !known {
		target = w.resolve(ref)
		w.targets[ref] = target
	}
	if first := slices.Index(via, ref); first >= 0 && slices.Contains(via[first+1:], ref) {
		again := form{types: []string{"object"}}
		if types := target.Get("type"); types.Kind() != 0 {
			again.types = texts(types)
		}
		again.keywords = rawjson.Object{{Name: "description", Value: rawjson.Quote("Nests as the level above does.")}}
		return []form{again}
	}
	return w.formsOf(target, append(slices.Clip(via), ref))
}

// resolve gives the zero Value, which stands for any value, unless ref is a pointer into the schema.
func (w *rewriter) resolve(ref string) rawjson.Value {
	parsed, err := url.Parse(ref)
	if err != nil || !strings.HasPrefix(ref, "#") || !jsontext.Pointer(parsed.Fragment).IsValid() {
		return rawjson.Value{}
	}
	target := w.root
	for token := range jsontext.Pointer(parsed.Fragment).Tokens() {
		next := target.Get(token)
		for item := target.Parts(); target.Kind() == '[' && item.Next(); {
			if strconv.Itoa(item.Index) == token {
				next = item.Value
			}
		}
		target = next
	}
	return target
}

func (f *form) take(name string, from source) {
	switch value := from.schema; name {
	case "type":
		f.types = texts(value)
	case "required":
		f.required = texts(value)
	case "properties":
		for member := value.Parts(); member.Next(); {
			f.properties = append(f.properties,
				property{string(member.Name.Text()), []source{{member.Value, from.via}}})
		}
	case "items", "prefixItems":
		if value.Kind() == '{' {
			f.items = append(f.items, from)
		}
		for item := value.Parts(); value.Kind() == '[' && item.Next(); {
			f.items = append(f.items, source{item.Value, from.via})
		}
	case "additionalProperties":
		f.additional = []source{from}
	case "const":
		f.keywords = append(f.keywords,
			rawjson.Member{Name: "enum", Value: jsontext.Value("[" + string(value.Raw()) + "]")})
	case "$defs", "definitions":
	default:
		f.keywords = append(f.keywords, rawjson.Member{Name: name, Value: value.Raw()})
	}
}

// texts reads a string, or a list of them.
func texts(value rawjson.Value) (found []string) {
	if value.Kind() == '"' {
		return []string{string(value.Text())}
	}
	for item := value.Parts(); item.Next(); {
		found = append(found, string(item.Value.Text()))
	}
	return found
}

// both gives the forms of a value that must meet one of each.
func both(first, second []form) (forms []form) {
	if len(first) > 1 && len(first)*len(second) > maxForms {
		return first // the check still holds input to the rest
	}
	for _, a := range first {
		for _, b := range second {
			if types := commonTypes(a.types, b.types); types == nil || len(types) > 0 {
				forms = append(forms, a.and(b, types))
			}
		}
	}
	return forms
}

func commonTypes(a, b []string) []string {
	if a == nil {
		return b
	} else if b == nil {
		return a
	}
	common := []string{}
	for _, name := range a {
		switch {
		case slices.Contains(b, name):
			common = append(common, name)
		case name == "integer" && slices.Contains(b, "number"), name == "number" && slices.Contains(b, "integer"):
			common = append(common, "integer")
		}
	}
	return common
}

func (f form) and(other form, types []string) form {
	merged := form{
		types: types, keywords: slices.Concat(f.keywords, other.keywords), properties: slices.Clone(f.properties),
		required: slices.Concat(f.required, other.required), items: f.items,
		additional: slices.Concat(f.additional, other.additional),
	}
	if len(f.items) == 0 {
		merged.items = other.items
	}
	for _, added := range other.properties {
		if i := slices.IndexFunc(f.properties, func(p property) bool { return p.name == added.name }); i >= 0 {
			merged.properties[i].sources = slices.Concat(f.properties[i].sources, added.sources)
		} else {
			merged.properties = append(merged.properties, added)
		}
	}
	return merged
}

func (w *rewriter) formsOfAll(sources []source) []form {
	forms := []form{{}}
	for _, from := range sources {
		forms = both(forms, w.formsOf(from.schema, from.via))
	}
	return forms
}

// writeTop joins the forms into one object, since the APIs take no alternatives at the top.
func (w *rewriter) writeTop(forms []form) jsontext.Value {
	forms = slices.DeleteFunc(forms, func(f form) bool { return f.types != nil && !slices.Contains(f.types, "object") })
	var names, required, choices []string
	offered := map[string][]form{}
	for i, f := range forms {
		for _, p := range f.declared() {
			if _, known := offered[p.name]; !known {
				names = append(names, p.name)
			}
			w.nodes = min(w.nodes, maxPortableNodes+1) // each input gets its type, however large the others are
			offered[p.name] = append(offered[p.name], w.formsOfAll(p.sources)...)
		}
		if i == 0 {
			required = slices.Clone(f.required)
		}
		required = slices.DeleteFunc(required, func(name string) bool { return !slices.Contains(f.required, name) })
	}
	var properties rawjson.Object
	for _, name := range names {
		if len(offered[name]) > 0 {
			properties = append(properties, rawjson.Member{Name: name, Value: w.write(offered[name], 1)})
		}
	}
	top := objectKeywords(rawjson.Object{{Name: "type", Value: rawjson.Quote("object")}}, properties, required)
	if len(forms) == 0 {
		return top.JSON()
	}
	for _, f := range forms {
		own := slices.DeleteFunc(slices.Clone(f.required),
			func(name string) bool { return slices.Contains(required, name) })
		choices = append(choices, strings.Join(own, " and "))
	}
	description := ""
	if len(forms) == 1 {
		top, description = append(top, w.additional(forms[0], 0)...), rawjson.Text(forms[0].keywords.Get("description"))
	} else if !slices.Contains(choices, "") {
		description = "Give one of these: " + strings.Join(slices.Compact(choices), "; ") + "."
	}
	return described(top, description).JSON()
}

// declared are the form's properties, and any value for each name that it only requires.
func (f form) declared() []property {
	declared := slices.Clip(f.properties)
	for _, name := range f.required {
		if !slices.ContainsFunc(declared, func(p property) bool { return p.name == name }) {
			declared = append(declared, property{name: name})
		}
	}
	return declared
}
