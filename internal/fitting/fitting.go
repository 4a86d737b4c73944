// Package fitting fits a connection's tool to its callers: another description, arguments that are fixed,
// and an expression that shapes the output.
package fitting

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/schema"
	"github.com/errand-run/errand/internal/spelling"
	"github.com/errand-run/errand/internal/tool"
)

const (
	maxDescriptionBytes = 4000
	maxFixedBytes       = 64 << 10
)

// Of is how a connection's settings fit one of its tools.
func Of(settings *tool.Rules, d *tool.Definition) tool.Fit {
	fit := settings.Tools[d.Name].Fit
	// A tool that follows another takes the same inputs, but does and gives something else.
	fit.Fixed = tool.ForTool(settings.Tools, d).Fixed
	return fit
}

// Fixed are the arguments that a fit sets.
type Fixed rawjson.Object

// FixedBy reads a fit's fixed arguments.
func FixedBy(fit tool.Fit) Fixed {
	arguments, _ := rawjson.ParseObject(fit.Fixed) // Check has seen that it is an object, if it is there
	return Fixed(arguments)
}

// Names lists the arguments.
func (f Fixed) Names() (names []string) {
	for _, argument := range f {
		names = append(names, argument.Name)
	}
	return names
}

// AddTo gives the input as it is sent. It refuses one that sets a fixed argument in any letter case,
// since some services would take that for the same name.
func (f Fixed) AddTo(input jsontext.Value) (jsontext.Value, error) {
	if len(f) == 0 {
		return input, nil
	}
	given := rawjson.Open(input)
	member := given.Parts()
	for member.Next() {
		name := string(tool.Cut(member.Name.Text(), 200))
		if slices.ContainsFunc(f, func(argument rawjson.Member) bool { return strings.EqualFold(argument.Name, name) }) {
			return input, tool.InvalidField(name, "is not for a caller to set; leave it out")
		}
	}
	fixed := rawjson.Object(f).JSON()
	if member.Index < 0 {
		return fixed, nil
	}
	return slices.Concat(fixed[:len(fixed)-1], []byte(","), given.Raw()[1:]), nil
}

// Without is an object without the named members.
func Without(object jsontext.Value, names []string) jsontext.Value {
	if len(names) == 0 || object.Kind() != '{' {
		return object
	}
	out := append(make([]byte, 0, len(object)), '{')
	for member := rawjson.Open(object).Parts(); member.Next(); {
		if slices.Contains(names, string(member.Name.Text())) {
			continue
		}
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = append(append(append(out, member.Name.Raw()...), ':'), member.Value.Raw()...)
	}
	return append(out, '}')
}

// Shown is a tool as its callers know it. It is d itself if the fit changes nothing.
func Shown(d *tool.Definition, fit tool.Fit) *tool.Definition {
	if !fit.Changes() {
		return d
	}
	shown := *d
	if fit.Description != nil {
		shown.Description = cmp.Or(*fit.Description, d.Description)
	}
	if timeout, ok := timeoutOf(fit); ok {
		shown.TimeoutMs = timeout.Milliseconds()
	}
	if fit.Output != nil {
		shown.OutputSchema = nil
	}
	if names := FixedBy(fit).Names(); names != nil {
		shown.InputSchema = withoutInputs(d.InputSchema, names)
	}
	return &shown
}

// withoutInputs takes names out of a schema's top, and out of the schemas that are combined there.
func withoutInputs(input jsontext.Value, names []string) jsontext.Value {
	keywords, err := rawjson.ParseObject(input)
	if err != nil {
		return input
	}
	if keywords.Get("$ref") != nil { // the inputs are named elsewhere, in a place that others may share
		return withoutInputs(schema.Portable(input), names)
	}
	for i, keyword := range keywords {
		switch keyword.Name {
		case "properties", "dependentRequired":
			keywords[i].Value = Without(keyword.Value, names)
		case "required":
			var required []string
			_ = json.Unmarshal(keyword.Value, &required) // a schema that compiles has names here
			required = slices.DeleteFunc(required, func(name string) bool { return slices.Contains(names, name) })
			keywords[i].Value, _ = json.Marshal(required)
		case "then", "else":
			keywords[i].Value = withoutInputs(keyword.Value, names)
		case "allOf", "anyOf", "oneOf":
			forms, _ := rawjson.ParseArray(keyword.Value)
			for j, form := range forms {
				if rawjson.Open(form).Get("$ref").Kind() != 0 {
					return withoutInputs(schema.Portable(input), names)
				}
				forms[j] = withoutInputs(form, names)
			}
			keywords[i].Value, _ = json.Marshal(forms)
		}
	}
	return keywords.JSON()
}

func timeoutOf(fit tool.Fit) (timeout time.Duration, ok bool) {
	if fit.Timeout == nil {
		return 0, false
	}
	timeout, err := time.ParseDuration(*fit.Timeout)
	return timeout, err == nil && timeout >= time.Second && timeout <= tool.LongestTimeout
}

// CheckFor is Check for a tool of that connector.
func CheckFor(connector, path string, fit tool.Fit, d *tool.Definition) []tool.FieldError {
	if connector == "sql" && fit.Timeout != nil {
		return []tool.FieldError{{Field: path + ".timeout", Message: "cannot be set: a database query has 30 seconds"}}
	}
	return Check(path, fit, d)
}

// Check lists what is wrong with a fit, by paths below path. d is nil while the tool is not known.
func Check(path string, fit tool.Fit, d *tool.Definition) (bad []tool.FieldError) {
	add := func(key, message string) {
		bad = append(bad, tool.FieldError{Field: path + "." + key, Message: message})
	}
	if fit.Description != nil && len(*fit.Description) > maxDescriptionBytes {
		add("description", "may have at most 4,000 bytes")
	}
	if _, ok := timeoutOf(fit); !ok && fit.Timeout != nil {
		add("timeout", "must be a time from 1s to 15m, such as 90s or 5m")
	}
	if _, err := OutputOf(fit); err != nil {
		add("output", err.Error())
	}
	switch {
	case fit.Fixed == nil:
	case fit.Fixed.Kind() != '{' || tool.CheckJSON(fit.Fixed) != nil:
		add("fixed", "must map each argument's name to its value")
	case len(fit.Fixed) > maxFixedBytes:
		add("fixed", "may have at most 64 KiB")
	case d != nil:
		for _, fault := range checkFixed(fit, d) {
			add("fixed."+fault.Field, fault.Message)
		}
	}
	return bad
}

// CheckAll is Check for each tool in a connection's settings. Each path starts with prefix.
func CheckAll(prefix string, settings *tool.Rules, definitions []*tool.Definition) (bad []tool.FieldError) {
	for _, name := range slices.Sorted(maps.Keys(settings.Tools)) {
		var known *tool.Definition
		if at := slices.IndexFunc(definitions, func(d *tool.Definition) bool { return d.Name == name }); at >= 0 {
			known = definitions[at]
		}
		bad = append(bad, Check(prefix+name, settings.Tools[name].Fit, known)...)
	}
	return bad
}

func checkFixed(fit tool.Fit, d *tool.Definition) (bad []tool.FieldError) {
	compiled, err := schema.Compile(d.InputSchema)
	if err != nil {
		return nil // such a tool cannot be called at all
	}
	inputs, _ := rawjson.ParseObject(rawjson.Open(schema.Portable(d.InputSchema)).Get("properties").Raw())
	known, faults := Fixed(inputs).Names(), compiled.Check(fit.Fixed)
	for _, name := range FixedBy(fit).Names() {
		// A misspelt name would leave the real argument to the caller, even where the schema takes any name.
		if len(known) > 0 && !slices.Contains(known, name) {
			message := "is no input of " + d.Name + "; " + spelling.Suggest(name, known)
			bad = append(bad, tool.FieldError{Field: name, Message: message})
			continue
		}
		for _, fault := range faults {
			rest, isInside := strings.CutPrefix(fault.Field, name)
			if isInside && (rest == "" || rest[0] == '.' || rest[0] == '[') {
				bad = append(bad, fault)
			}
		}
	}
	return bad
}

// OpenQuery names the input in which a caller of the tool writes SQL or a GraphQL selection.
// It is empty if there is none, or if that input is fixed.
func OpenQuery(connector string, d *tool.Definition, fit tool.Fit) (input string) {
	switch connector {
	case "sql":
		if d.Spec == nil && rawjson.Open(d.InputSchema).Get("properties").Get("query").Kind() != 0 {
			input = "query"
		}
	case "graphql":
		input = string(rawjson.Open(d.Spec).Get("selectionInput").Text())
	}
	if slices.Contains(FixedBy(fit).Names(), input) {
		return ""
	}
	return input
}
