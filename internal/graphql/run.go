package graphql

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/runner/httpcall"
	"github.com/errand-run/errand/internal/tool"
)

// operation is the Spec of a tool.
type operation struct {
	Kind  ast.Operation `json:"kind"`
	Field string        `json:"field"`
	// Arguments maps each name to its GraphQL type.
	Arguments map[string]string `json:"arguments,omitempty"`
	// Selection is the default, and empty for a scalar. SelectionInput names the input that replaces it, if any.
	Selection      string `json:"selection,omitzero"`
	SelectionInput string `json:"selectionInput,omitzero"`
	// Errors is the payload's list of refusals. ErrorsSelection is added to a replaced selection, to notice them.
	Errors          string `json:"errors,omitzero"`
	ErrorsSelection string `json:"errorsSelection,omitzero"`
}

type runner struct {
	api *api
	operation
}

func (a *api) runner(definition *tool.Definition) (tool.Runner, error) {
	r := &runner{api: a}
	return r, json.Unmarshal(definition.Spec, &r.operation, json.RejectUnknownMembers(true))
}

// document declares only the arguments that were given, so that the others keep the service's defaults.
func (op *operation) document(call *tool.Call) (text string, variables rawjson.Object, err error) {
	given, err := rawjson.ParseObject(call.Input)
	if err != nil {
		return "", nil, tool.InvalidField("input", "must be an object")
	}
	var declared, passed []string
	for _, input := range given {
		if graphQLType, known := op.Arguments[input.Name]; known {
			declared = append(declared, "$"+input.Name+": "+graphQLType)
			passed = append(passed, input.Name+": $"+input.Name)
			variables = append(variables, input)
		}
	}
	selection := op.Selection
	if written := textOf(given.Get(op.SelectionInput)); written != "" && op.SelectionInput != "" {
		if selection, err = checkedSelection(written); err != nil {
			return "", nil, tool.InvalidField(op.SelectionInput, "%s; list fields, as in id author { name }", err)
		}
		selection += op.ErrorsSelection
	}
	if selection != "" {
		selection = " { " + selection + " }"
	}
	field := op.Field + inParentheses(passed) + selection
	return string(op.Kind) + inParentheses(declared) + " { " + field + " }", variables, nil
}

func inParentheses(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return "(" + strings.Join(items, ", ") + ")"
}

func (r *runner) Check(_ context.Context, call *tool.Call) error {
	_, _, err := r.document(call)
	return err
}

func (r *runner) Run(ctx context.Context, call *tool.Call) (tool.Result, error) {
	document, variables, err := r.document(call)
	if err != nil {
		return tool.Result{}, err
	}
	result, err := r.api.send(ctx, *call, document, variables)
	if err == nil && result.Status == tool.StatusSucceeded && r.Errors != "" {
		r.judgePayload(&result, call)
	}
	return result, err
}

// judgePayload fails a mutation that lists refusals in its payload. One that also gave a result may have done a part.
func (r *runner) judgePayload(result *tool.Result, call *tool.Call) {
	payload := gjson.GetBytes(result.Output, "data."+r.Field)
	refusals := payload.Get(r.Errors).Array()
	if len(refusals) == 0 {
		return
	}
	const mostQuoted = 10
	var messages []string
	refusals = gjson.GetBytes(call.Mask.Quotable(result.Output), "data."+r.Field).Get(r.Errors).Array()
	for _, refusal := range refusals[:min(len(refusals), mostQuoted)] {
		messages = append(messages, cmp.Or(refusal.Get("message").Str, refusal.String()))
	}
	result.Status = tool.StatusFailed
	result.Error = tool.Errorf(tool.CodeQuery, "%s", httpcall.Excerpt(strings.Join(messages, "; "), call.Mask))
	for name, value := range payload.Map() {
		isEcho := name == "__typename" || name == "clientMutationId"
		if name != r.Errors && !isEcho && isResult(value) {
			result.Status = tool.StatusUnknown
		}
	}
	if result.Status == tool.StatusUnknown {
		result.Error.Message += " The mutation also gave a result. Check the service before trying again."
	}
}

// isResult is true for a value that may tell of work done: a record, an id, a count or a flag that is set.
func isResult(value gjson.Result) bool {
	if value.IsArray() {
		return slices.ContainsFunc(value.Array(), isResult)
	}
	return value.IsObject() || value.Type == gjson.True || value.Str != "" || value.Num != 0
}
