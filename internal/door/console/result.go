package console

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/execute"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

// result is what came of a call, with a function's traces set apart from its output.
type result struct {
	*execute.Execution
	Shown  jsontext.Value
	Traces []trace
}

type trace struct{ Type, Text string }

func resultOf(execution *execute.Execution) *result {
	r := &result{Execution: execution, Shown: execution.Output}
	output := rawjson.Members(execution.Output)
	if execution.Kind != tool.KindFunction || output == nil {
		return r
	}
	for _, written := range elementsOf(output.Get("traces")) {
		members := rawjson.Members(written)
		text := members.Get("payload")
		if payload := rawjson.Members(text); len(payload) == 1 && payload[0].Name == "message" {
			text = payload[0].Value
		}
		r.Traces = append(r.Traces, trace{rawjson.Text(members.Get("type")), rawjson.Text(text)})
	}
	r.Shown = slices.DeleteFunc(output, func(member rawjson.Member) bool { return member.Name == "traces" }).JSON()
	return r
}
