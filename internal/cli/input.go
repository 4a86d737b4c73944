package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/textfile"
	"github.com/errand-run/errand/internal/tool"
)

// readObject reads a flag's JSON object: written out, in @FILE, or on standard input as @-.
func readObject(flag, value string, stdin io.Reader) (rawjson.Object, error) {
	text, source, err := []byte(value), flag, error(nil)
	if path, isFile := strings.CutPrefix(value, "@"); path == "-" {
		source = "standard input"
		text, err = textfile.Decode(source, stdin, tool.MaxRequestBytes)
	} else if isFile {
		source = path
		text, err = textfile.Read(path, tool.MaxRequestBytes)
	} else if value == "" {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var raw jsontext.Value
	if fault, ok := errors.AsType[*jsontext.SyntacticError](json.Unmarshal(text, &raw)); ok {
		line := bytes.Count(text[:min(int(fault.ByteOffset), len(text))], []byte("\n")) + 1
		return nil, fmt.Errorf(`%s:%d: %s; %s takes one JSON object, such as {"name": "value"}, or @FILE`, source, line, fault.Err, flag)
	}
	if raw.Kind() != '{' {
		return nil, fmt.Errorf(`%s: not a JSON object; write it as {"name": "value"}`, source)
	}
	return rawjson.ParseObject(raw)
}

// assign sets each name=value in object, converted to the type that the JSON Schema gives that name.
func assign(object rawjson.Object, assignments []string, schema jsontext.Value) (rawjson.Object, error) {
	var names []string
	texts := map[string][]string{}
	for i, assignment := range assignments {
		name, text, ok := strings.Cut(assignment, "=")
		if !ok || name == "" {
			return nil, fmt.Errorf("input %d is not written as name=value; put quotes around a value that holds spaces", i+1)
		}
		if !utf8.ValidString(assignment) {
			return nil, fmt.Errorf("the value of %s is not UTF-8 text", name)
		}
		if texts[name] == nil {
			names = append(names, name)
		}
		texts[name] = append(texts[name], text)
	}
	root := schemaNode{schema, schema}
	for _, name := range names {
		value, ok := root.below("properties", name).convert(texts[name])
		if !ok {
			return nil, fmt.Errorf("%s is given %d times, but it is not a list", name, len(texts[name]))
		}
		object = slices.DeleteFunc(object, func(member rawjson.Member) bool { return member.Name == name })
		object = append(object, rawjson.Member{Name: name, Value: value})
	}
	return object, nil
}

// schemaNode is one place in a JSON Schema, read only as far as choosing a type needs. The server validates.
type schemaNode struct{ root, value jsontext.Value }

func (n schemaNode) at(keys ...string) schemaNode {
	for _, key := range keys {
		members, _ := rawjson.ParseObject(n.value) // anything else has no members
		n.value = members.Get(key)
	}
	return n
}

func (n schemaNode) list() []jsontext.Value {
	var items []jsontext.Value
	_ = json.Unmarshal(n.value, &items) // anything else has no items
	return items
}

// forms are the node and all that it stands for through $ref, allOf, anyOf and oneOf.
func (n schemaNode) forms() []schemaNode {
	const enough = 64 // ends a cycle
	forms := []schemaNode{n}
	for i := 0; i < len(forms) && i < enough; i++ {
		if pointer, ok := strings.CutPrefix(rawjson.Text(forms[i].at("$ref").value), "#"); ok {
			forms = append(forms, schemaNode{n.root, n.root}.at(slices.Collect(jsontext.Pointer(pointer).Tokens())...))
		}
		for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
			for _, branch := range forms[i].at(keyword).list() {
				forms = append(forms, schemaNode{n.root, branch})
			}
		}
	}
	return forms
}

func (n schemaNode) below(keys ...string) schemaNode {
	for _, form := range n.forms() {
		if found := form.at(keys...); found.value != nil {
			return found
		}
	}
	return schemaNode{n.root, nil}
}

func (n schemaNode) types() []string {
	var types []string
	for _, form := range n.forms() {
		declared := form.at("type")
		for _, name := range append(declared.list(), declared.value) {
			if name.Kind() == '"' {
				types = append(types, strings.Replace(rawjson.Text(name), "integer", "number", 1))
			}
		}
		for _, example := range append(form.at("enum").list(), form.at("const").value) {
			if example != nil {
				types = append(types, typeOf(example))
			}
		}
	}
	return types
}

func typeOf(value jsontext.Value) string {
	return map[jsontext.Kind]string{'"': "string", '0': "number", 't': "boolean", 'f': "boolean", 'n': "null", '[': "array", '{': "object"}[value.Kind()]
}

// convert keeps text as text wherever the schema takes a string. A list may be given one item at a time.
func (n schemaNode) convert(texts []string) (jsontext.Value, bool) {
	types, written := n.types(), jsontext.Value(strings.TrimSpace(texts[0]))
	takes := func(name string) bool { return slices.Contains(types, name) }
	takesAny := types == nil && n.value != nil
	if len(texts) == 1 {
		fits := written.IsValid() && (takes(typeOf(written)) || takesAny)
		if structured := written.Kind() == '[' || written.Kind() == '{'; fits && (structured || !takes("string")) {
			return written, true
		}
		if takes("string") || !takes("array") || written.Kind() == '[' {
			return rawjson.Quote(texts[0]), true
		}
	}
	items := make([][]byte, len(texts))
	for i, text := range texts {
		items[i], _ = n.itemNode().convert([]string{text})
	}
	return slices.Concat([]byte("["), bytes.Join(items, []byte(",")), []byte("]")), takes("array") || takesAny
}

// itemNode describes a list's items, unless they are lists again, which may go on without end.
func (n schemaNode) itemNode() schemaNode {
	item := n.below("items")
	if slices.Contains(item.types(), "array") {
		item.value = jsontext.Value("{}")
	}
	return item
}
