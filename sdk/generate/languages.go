package main

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// language says how one language spells types. Each %s stands for the types inside.
type language struct {
	scalars                map[string]string
	list, dictionary, enum string
	enumSeparator          string
}

var typescript = language{
	scalars: map[string]string{
		"": "unknown", "string": "string", "boolean": "boolean",
		"integer": "number", "number": "number", "null": "null",
	},
	list: "Array<%s>", dictionary: "Record<string, %s>", enum: "%s", enumSeparator: " | ",
}

var python = language{
	scalars: map[string]string{
		"": "Any", "string": "str", "boolean": "bool", "integer": "int", "number": "float", "null": "None",
	},
	list: "list[%s]", dictionary: "dict[str, %s]", enum: "Literal[%s]", enumSeparator: ", ",
}

func (l language) spell(s *schema) string {
	var parts []string
	switch {
	case s.Ref != "":
		return path.Base(s.Ref)
	case s.Items != nil:
		return fmt.Sprintf(l.list, l.spell(s.Items))
	case s.Values != nil:
		return fmt.Sprintf(l.dictionary, l.spell(s.Values))
	case s.Enum != nil:
		for _, value := range s.Enum {
			parts = append(parts, strconv.Quote(value))
		}
		return fmt.Sprintf(l.enum, strings.Join(parts, l.enumSeparator))
	case s.AnyOf != nil:
		for _, choice := range s.AnyOf {
			parts = append(parts, l.spell(choice))
		}
		return strings.Join(parts, " | ")
	}
	return l.scalars[s.Type]
}

func typescriptFile(types []namedSchema) string {
	var out strings.Builder
	fmt.Fprintf(&out, "// %s\n", banner)
	for _, t := range types {
		fmt.Fprintf(&out, "\n/** %s */\nexport interface %s {\n", t.Description, t.name)
		for _, field := range t.fields() {
			property, optional := t.Properties[field], "?"
			if slices.Contains(t.Required, field) {
				optional = ""
			}
			fmt.Fprintf(&out, "  /** %s */\n", property.Description)
			fmt.Fprintf(&out, "  %s%s: %s;\n", field, optional, typescript.spell(property))
		}
		out.WriteString("}\n")
	}
	return out.String()
}

func pythonFile(types []namedSchema) string {
	var out strings.Builder
	fmt.Fprintf(&out, "# %s\nfrom typing import Any, Literal, NotRequired, TypedDict\n", banner)
	for _, t := range types {
		fmt.Fprintf(&out, "\n\nclass %s(TypedDict):\n    \"\"\"%s\"\"\"\n\n", t.name, t.Description)
		for _, field := range t.fields() {
			property := t.Properties[field]
			spelt := python.spell(property)
			if !slices.Contains(t.Required, field) {
				spelt = "NotRequired[" + spelt + "]"
			}
			fmt.Fprintf(&out, "    %s: %s\n    \"\"\"%s\"\"\"\n", field, spelt, property.Description)
		}
	}
	return out.String()
}
