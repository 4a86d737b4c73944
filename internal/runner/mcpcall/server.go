package mcpcall

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/egress"
	"github.com/errand-run/errand/internal/mcpwire"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/redact"
	"github.com/errand-run/errand/internal/tool"
)

// transport carries requests to one connection's server: over HTTP, or to a local program.
type transport interface {
	// ask sends a request, after whatever handshake it takes, and waits for its result.
	// The error is a *refusal if the server said no, and is wrapped in unsentError if the request never left.
	ask(ctx context.Context, from asker, question request) (answer, error)
	close()
}

// server is one connection's MCP server.
type server struct {
	transport transport
	// gate and mask serve the requests that belong to no call.
	gate *egress.Gate
	mask *redact.Masker
}

func newSession(over transport, gate *egress.Gate, target string, secrets []string) *tool.Session {
	s := &server{over, gate, redact.New(secrets...)}
	return &tool.Session{Target: target, Secrets: secrets, Runner: s.runner, Test: s.test, Discover: s.discover, Close: over.close}
}

// asker is what one call brings to a request.
type asker struct {
	caller      string
	gate        *egress.Gate
	accessToken string
	mask        *redact.Masker
	memory      *budget.Lease
}

// request is a question for the server.
type request struct {
	method string
	params rawjson.Object
	// The rest is for tools/call.
	toolName string
	mirrors  mcpwire.Mirrors
	write    bool
}

// paramsIn gives the request's parameters in a revision of the protocol.
func (r *request) paramsIn(version string) jsontext.Value {
	if version != mcpwire.Stateless {
		return r.params.JSON()
	}
	return append(r.params[:len(r.params):len(r.params)], rawjson.Member{Name: "_meta", Value: statelessMeta()}).JSON()
}

// answer is the server's result.
type answer struct {
	result jsontext.Value
	// status and session are those of an HTTP reply.
	status  int
	session string
}

// unsentError wraps what went wrong before the request itself was sent.
type unsentError struct{ error }

func (e unsentError) Unwrap() error { return e.error }

func cancellation(id jsontext.Value) mcpwire.Message {
	return mcpwire.Message{Method: mcpwire.MethodCancelled, Params: rawjson.Object{{Name: "requestId", Value: id}}.JSON()}
}
