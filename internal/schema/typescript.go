package schema

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

// Past these, a type is written as unknown, so that a signature stays short.
const (
	deepestType = 5
	mostTypes   = 400
)

// Signature says in TypeScript how code calls a tool.
func Signature(fullName string, definition *tool.Definition) string {
	return "tools.call(" + string(rawjson.Quote(fullName)) + ", input: " + TypeScript(definition.InputSchema) + "): " +
		"Promise<" + outputType(definition) + ">"
}

func outputType(definition *tool.Definition) string {
	switch definition.Kind {
	case tool.KindFunction:
		var members []string
		for _, output := range definition.Outputs {
			members = append(members, propertyName(output.Name)+": unknown")
		}
		return "{outputVars: " + objectType(members) + "; path: string | null}"
	case tool.KindAPI:
		return "{status: number; headers: Record<string, string>; body: any}"
	case tool.KindMCP:
		return "{content: {type: string; text?: string}[]; structuredContent?: " + TypeScript(definition.OutputSchema) + "}"
	}
	return TypeScript(definition.OutputSchema)
}

// TypeScript is a type, on one line, that every value of the schema has. It may admit more.
func TypeScript(schema jsontext.Value) string {
	w := typeWriter{root: schema}
	return w.typeOf(schema, 0)
}

type typeWriter struct {
	root    jsontext.Value
	written int
}

func (w *typeWriter) typeOf(schema jsontext.Value, depth int) string {
	keywords, _ := rawjson.ParseObject(schema) // whatever is no object allows anything
	w.written++
	if len(keywords) == 0 || depth > deepestType || w.written > mostTypes {
		return "unknown"
	}
	if pointer, isLocal := strings.CutPrefix(rawjson.Text(keywords.Get("$ref")), "#"); isLocal {
		return w.typeOf(w.at(pointer), depth+1)
	}
	var choices []string
	values, _ := rawjson.ParseArray(keywords.Get("enum"))
	if only := keywords.Get("const"); only != nil {
		values = []jsontext.Value{only}
	}
	for _, value := range values {
		if kind := value.Kind(); kind == '{' || kind == '[' {
			return "unknown"
		}
		choices = append(choices, string(value))
	}
	if choices == nil {
		choices = w.typesByName(keywords, depth)
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		if branches, _ := rawjson.ParseArray(keywords.Get(keyword)); choices == nil {
			for _, branch := range branches {
				choices = append(choices, w.typeOf(branch, depth+1))
			}
		}
	}
	if choices == nil || slices.Contains(choices, "unknown") {
		return "unknown"
	}
	return strings.Join(slices.Compact(choices), " | ")
}

func (w *typeWriter) at(pointer string) jsontext.Value {
	value := w.root
	for name := range jsontext.Pointer(pointer).Tokens() {
		members, _ := rawjson.ParseObject(value)
		value = members.Get(name)
	}
	return value
}

func (w *typeWriter) typesByName(keywords rawjson.Object, depth int) (types []string) {
	names, _ := rawjson.ParseArray(keywords.Get("type"))
	if one := keywords.Get("type"); one.Kind() == '"' {
		names = []jsontext.Value{one}
	}
	for _, name := range names {
		switch name := rawjson.Text(name); name {
		case "string", "boolean", "null":
			types = append(types, name)
		case "number", "integer":
			types = append(types, "number")
		case "array":
			item := "unknown"
			if keywords.Get("prefixItems") == nil {
				item = w.typeOf(keywords.Get("items"), depth+1)
			}
			types = append(types, "Array<"+item+">")
		case "object":
			types = append(types, w.objectOf(keywords, depth))
		default:
			types = append(types, "unknown")
		}
	}
	return types
}

func (w *typeWriter) objectOf(keywords rawjson.Object, depth int) string {
	properties, _ := rawjson.ParseObject(keywords.Get("properties"))
	required, _ := rawjson.ParseArray(keywords.Get("required"))
	isRequired := map[string]bool{}
	for _, name := range required {
		isRequired[rawjson.Text(name)] = true
	}
	var members []string
	for _, property := range properties {
		name := propertyName(property.Name)
		if !isRequired[property.Name] {
			name += "?"
		}
		members = append(members, name+": "+w.typeOf(property.Value, depth+1))
	}
	if string(keywords.Get("additionalProperties")) != "false" || keywords.Get("patternProperties") != nil {
		members = append(members, "[other: string]: unknown")
	} else if members == nil {
		return "Record<string, never>"
	}
	return objectType(members)
}

func objectType(members []string) string {
	if members == nil {
		return "Record<string, unknown>"
	}
	return "{" + strings.Join(members, "; ") + "}"
}

var identifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\A[A-Za-z_$][\w$]*\z`) })

func propertyName(name string) string {
	if identifier().MatchString(name) {
		return name
	}
	return string(rawjson.Quote(name))
}
