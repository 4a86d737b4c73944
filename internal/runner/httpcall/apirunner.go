package httpcall

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/errand-run/errand/internal/egress"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

// apiRunner runs an API tool.
type apiRunner struct {
	endpoint *Endpoint
	// bound are the secrets and variables that the request uses.
	bound []ref
}

// Runner compiles an API tool. Its output is {status, statusText, headers, body}.
func Runner(def *tool.Definition) (tool.Runner, error) {
	request, err := parseSpec(def)
	if err != nil {
		return nil, err
	}
	c := &compiler{sourceOf: func(name string) (source, error) { return sourceIn(def, name), nil }}
	runner := &apiRunner{endpoint: c.apiTool(def, request)}
	if err := c.err(); err != nil {
		return nil, err
	}
	for _, r := range c.refs {
		if r.source != fromInput {
			runner.bound = append(runner.bound, r)
		}
	}
	return runner, nil
}

// CallerChoosesHost reports whether runner is an API tool whose host comes from an input,
// and so is an address that the caller typed.
func CallerChoosesHost(runner tool.Runner) bool {
	api, ok := runner.(*apiRunner)
	return ok && api.endpoint.address.hostInput != ""
}

func (r *apiRunner) build(call *tool.Call) (egress.Request, error) {
	for _, needed := range r.bound {
		if _, ok := call.Secrets[needed.name]; !ok && needed.source == fromSecret {
			return egress.Request{}, tool.Errorf(tool.CodeSecretMissing, "The secret bound as %s has no value. Set it with errand secret set.", needed.name)
		}
		if _, ok := call.Variables[needed.name]; !ok && needed.source == fromVariable {
			return egress.Request{}, needed.refuse("has no value; add it to the variables in errand.yaml")
		}
	}
	return r.endpoint.build("", call)
}

func (r *apiRunner) Check(_ context.Context, call *tool.Call) error {
	_, err := r.build(call)
	return err
}

func (r *apiRunner) Run(ctx context.Context, call *tool.Call) (tool.Result, error) {
	request, err := r.build(call)
	if err != nil {
		return tool.Result{}, err
	}
	expect := expectation{frame: openOutput, passedOn: !r.endpoint.isGraphQL()}
	reply, err := r.endpoint.exchange(ctx, request, call, expect)
	if err != nil {
		return tool.SendFailure(call.Write, err)
	}
	result := reply.accepted()
	if failure, failed := r.endpoint.GraphQLFailure(&reply, call.Write, call.Mask); failed {
		result = failure
	} else if reply.Status >= http.StatusBadRequest {
		result = tool.Rejected(call.Write, reply.Status, reply.Header, reply.Rejection(call.Mask))
	}
	reply.framed = append(reply.framed, '}')
	result.Output = reply.framed
	return result, nil
}

// openOutput writes the output up to its body.
func openOutput(reply *Reply) []byte {
	names := make([]string, 0, 16)
	size := 64 + len(reply.StatusText)
	for name, values := range reply.Header {
		names = append(names, name)
		size += len(name) + len(values[0]) + 8
	}
	slices.Sort(names)

	out := strconv.AppendInt(append(make([]byte, 0, size), `{"status":`...), int64(reply.Status), 10)
	out = rawjson.AppendQuote(append(out, `,"statusText":`...), reply.StatusText)
	out = append(out, `,"headers":{`...)
	for i, name := range names {
		if i > 0 {
			out = append(out, ',')
		}
		start := len(out)
		out = rawjson.AppendQuote(out, name)
		for j := start; j < len(out); j++ {
			if 'A' <= out[j] && out[j] <= 'Z' {
				out[j] += 'a' - 'A'
			}
		}
		out = rawjson.AppendQuote(append(out, ':'), strings.Join(reply.Header[name], ", "))
	}
	return append(out, `},"body":`...)
}
