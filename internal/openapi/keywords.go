package openapi

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
	checker "github.com/errand-run/errand/internal/schema"
	"github.com/errand-run/errand/internal/tool"
)

var jsonTypes = []string{"string", "number", "integer", "boolean", "array", "object", "null"}

func statedTypes(schema *node) []string {
	var types []string
	for _, name := range schema.get("type").texts() {
		if name = strings.ToLower(name); slices.Contains(jsonTypes, name) && !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	return types
}

func isNullable(schema *node) bool {
	return schema.get("nullable").isTrue() || schema.get("x-nullable").isTrue()
}

// valueRules carries over the keywords that hold no schema, where they are well formed.
func valueRules(schema *node) rawjson.Object {
	var out rawjson.Object
	types := statedTypes(schema)
	if schema.get("format").text() == "int-or-string" || schema.get("x-kubernetes-int-or-string").isTrue() {
		types = []string{"string", "integer"}
	}
	if len(types) == 1 {
		out = set(out, "type", rawjson.Quote(types[0]))
	} else if len(types) > 1 {
		out = set(out, "type", quoteAll(types))
	}
	for _, keyword := range schema.members() {
		name, keep := keyword.name, false
		switch name {
		case "enum":
			// Azure's descriptions mark a list of values that is not complete.
			if !schema.get("x-ms-enum").get("modelAsString").isTrue() {
				out = enumRule(out, keyword, types)
			}
		case "const":
			keep = true
		case "pattern", "format":
			keep = keyword.kind() == '"'
		case "uniqueItems":
			keep = keyword.kind() == 't'
		case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
			_, err := strconv.ParseUint(string(keyword.raw), 10, 31)
			keep = err == nil
		case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
			number, err := strconv.ParseFloat(string(keyword.raw), 64)
			keep = err == nil && (name != "multipleOf" || number > 0)
			// Before 3.1, exclusiveMinimum is a flag on minimum.
			if exclusive := "exclusiveM" + name[1:]; schema.get(exclusive).isTrue() {
				name = exclusive
			}
		}
		if keep {
			out = set(out, name, keyword.raw)
		}
	}
	// From 3.1 on, contentEncoding says what format did.
	if encoding := schema.get("contentEncoding").text(); base64Of(encoding) != nil {
		out = set(out, "format", rawjson.Quote(encoding))
	}
	return slices.DeleteFunc(out, func(rule rawjson.Member) bool { return !checker.CanHold(rule.Value) })
}

// enumRule mends two common slips: unquoted numbers among strings, and a list's values given on the list itself.
func enumRule(out rawjson.Object, enum *node, types []string) rawjson.Object {
	values := enum.items()
	if len(values) == 0 || slices.Equal(types, []string{"array"}) && values[0].kind() != '[' {
		return out
	}
	return set(out, "enum", array(values, func(value *node) jsontext.Value {
		switch text := jsontext.Value(value.text()); {
		case len(text) == 0 || len(types) != 1:
		case types[0] == "string":
			return rawjson.Quote(text)
		case text.IsValid():
			return text
		}
		return value.raw
	}))
}

// orNull is what nullable means: null passes, whatever else the schema asks.
func orNull(schema rawjson.Object) rawjson.Object {
	if slices.ContainsFunc(schema, func(m rawjson.Member) bool {
		return slices.Contains([]string{"$ref", "allOf", "anyOf", "const", "not"}, m.Name)
	}) {
		return set(nil, "anyOf", list([]rawjson.Object{schema, set(nil, "type", rawjson.Quote("null"))}))
	}
	for keyword, null := range map[string]string{"type": `"null"`, "enum": "null"} {
		listed := &node{raw: schema.Get(keyword)}
		if listed.raw == nil {
			continue
		}
		if listed.kind() != '[' {
			listed.raw = slices.Concat([]byte("["), listed.raw, []byte("]"))
		}
		if !slices.ContainsFunc(listed.items(), func(item *node) bool { return string(item.raw) == null }) {
			schema = set(schema, keyword, slices.Concat(bytes.TrimSuffix(listed.raw, []byte("]")), []byte(","+null+"]")))
		}
	}
	return schema
}

func annotate(out rawjson.Object, schema *node) rawjson.Object {
	description := prose(schema.get("description"))
	if description == "" && schema.get("const") != nil {
		description = schema.get("title").text()
	}
	if description != "" {
		out = set(out, "description", rawjson.Quote(tool.Shorten(description, maxDescription)))
	}
	if fallback := schema.get("default"); fallback != nil && len(fallback.raw) <= maxDescription && checker.CanHold(fallback.raw) {
		out = set(out, "default", fallback.raw)
	}
	if schema.get("deprecated").isTrue() {
		out = set(out, "deprecated", jsontext.Value("true"))
	}
	return out
}
