package mcpserver

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/mcpwire"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/schema"
	"github.com/errand-run/errand/internal/toolset"
)

// wireInput is what an input is called at /mcp. Claude's API refuses a whole request
// in which one tool has an input such as ids[] or DateSent<.
func wireInput(name string) string {
	const longest = 64
	if name != "" && len(name) <= longest && !strings.ContainsFunc(name, func(r rune) bool { return r != '.' && isForeign(r) }) {
		return name
	}
	tamed := tame(name)
	return tamed[:min(len(tamed), longest-len(digestMark)-digestLength)] + digestOf(name)
}

// withWireInputs renames the inputs of a listed schema.
func withWireInputs(schema rawjson.Object) rawjson.Object {
	inputs, renamed := rawjson.Members(schema.Get("properties")), false
	for i, input := range inputs {
		if wire := wireInput(input.Name); wire != input.Name {
			inputs[i], renamed = rawjson.Member{Name: wire, Value: withNote(input.Value, "Sent as "+input.Name+".")}, true
		}
	}
	if !renamed {
		return schema
	}
	for i, keyword := range schema {
		switch keyword.Name {
		case "properties":
			schema[i].Value = inputs.JSON()
		case "required":
			var names []string
			_ = json.Unmarshal(keyword.Value, &names) // listedSchema has seen that they are names
			for j, name := range names {
				names[j] = wireInput(name)
			}
			schema[i].Value, _ = json.Marshal(names)
		}
	}
	return schema
}

// withNote puts a note before a schema's description, or before that of its first form.
func withNote(schema jsontext.Value, note string) jsontext.Value {
	keywords := rawjson.Members(schema)
	if forms, err := rawjson.ParseArray(keywords.Get("anyOf")); err == nil && len(forms) > 0 {
		forms[0] = withNote(forms[0], note)
		return rawjson.Object{{Name: "anyOf", Value: encode(forms)}}.JSON()
	}
	description := strings.TrimSpace(note + " " + mcpwire.String(keywords.Get("description")))
	keywords = slices.DeleteFunc(keywords, func(keyword rawjson.Member) bool { return keyword.Name == "description" })
	return append(keywords, rawjson.Member{Name: "description", Value: rawjson.Quote(description)}).JSON()
}

// ownInputs undoes wireInput. Whatever is wrong with the call is left for the pipeline to refuse.
func (x *exchange) ownInputs(ref toolset.Ref, input jsontext.Value) jsontext.Value {
	if !bytes.Contains(input, []byte(digestMark)) {
		return input
	}
	given, err := rawjson.ParseObject(input)
	if err != nil || !slices.ContainsFunc(given, func(member rawjson.Member) bool { return isDigested(member.Name) }) {
		return input
	}
	summary, err := x.Tools.Describe(x.r.Context(), x.caller, ref)
	if err != nil {
		return input
	}
	own := map[string]string{}
	for _, declared := range rawjson.Members(rawjson.Members(schema.Portable(summary.InputSchema)).Get("properties")) {
		own[wireInput(declared.Name)] = declared.Name
	}
	for i, member := range given {
		if name, known := own[member.Name]; known {
			given[i].Name = name
		}
	}
	return given.JSON()
}
