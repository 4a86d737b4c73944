package policy

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/tool"
)

// approves reports whether a rule names every given argument, and allows the value of each that it names.
// An argument that the rule keeps to certain values must be there: without it the service would choose.
func approves(rule tool.AutoApprove, given, whole tool.Object) bool {
	if slices.ContainsFunc(given, func(argument tool.Member) bool { return rule[argument.Name] == nil }) {
		return false
	}
	for name, allowed := range rule {
		if string(allowed) == `"any"` {
			continue
		}
		values, err := tool.ParseArray(allowed)
		argument := whole.Get(name)
		if err != nil || argument == nil {
			return false
		}
		elements := []jsontext.Value{argument}
		if argument.Kind() == '[' {
			elements, _ = tool.ParseArray(argument)
		}
		if len(elements) == 0 || slices.ContainsFunc(elements, func(element jsontext.Value) bool { return !contains(values, element) }) {
			return false
		}
	}
	return true
}

func contains(values []jsontext.Value, value jsontext.Value) bool {
	value = tool.Canonical(value)
	return slices.ContainsFunc(values, func(allowed jsontext.Value) bool { return bytes.Equal(tool.Canonical(allowed), value) })
}
