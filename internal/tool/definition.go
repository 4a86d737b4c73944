// Package tool is the vocabulary that the pipeline and the runners share: what
// a tool is, what one call carries, and what may come of it.
package tool

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Kind says which runner serves a definition.
type Kind string

// The kinds of tool.
const (
	KindFunction Kind = "function"
	KindScript   Kind = "script" // code that came with the call
	KindAPI      Kind = "api"
	KindAction   Kind = "action" // of a catalog service, a database or an OpenAPI description
	KindMCP      Kind = "mcp"
)

// Effect says whether a tool changes anything. Only a function may leave it unstated.
type Effect string

// The effects.
const (
	EffectUnstated Effect = ""
	EffectRead     Effect = "read"
	EffectWrite    Effect = "write"
)

// Definition is a tool as it is stored. Its hash is the tool's revision.
type Definition struct {
	Name        string         `json:"name"`
	Kind        Kind           `json:"kind" doc:"Which runner runs it."`
	Title       string         `json:"title,omitzero"`
	Description string         `json:"description,omitzero"`
	Effect      Effect         `json:"effect,omitzero"`
	InputSchema jsontext.Value `json:"inputSchema"`
	// Keywords are further words that search finds a connector's action by. They are no part of the revision.
	Keywords []string `json:"-"`
	// Follows names a tool that reaches the same data, and whose settings hold for this one until it has its own.
	Follows      string         `json:"-"`
	OutputSchema jsontext.Value `json:"outputSchema,omitzero" doc:"A remote MCP tool's own."`
	Annotations  jsontext.Value `json:"annotations,omitzero" doc:"A remote MCP tool's own."`

	Inputs    []Input           `json:"inputs,omitempty" doc:"The declared inputs, with their defaults."`
	Outputs   []Output          `json:"outputs,omitempty" doc:"The variables that a function returns."`
	Paths     []string          `json:"paths,omitempty" doc:"The paths that a function may take."`
	Uses      []string          `json:"uses,omitempty" doc:"The full names of the tools that a function may call."`
	Secrets   map[string]string `json:"secrets,omitempty" doc:"The project's secret behind each name that it uses."`
	TimeoutMs int64             `json:"timeoutMs,omitzero" doc:"How long a call may take."`

	Spec jsontext.Value `json:"spec,omitzero" doc:"What only its runner reads."`
}

// Output is a variable that a function declares it returns.
type Output struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// LongTimeout is how long one call may take if its caller need not stay for the end.
func (d *Definition) LongTimeout() time.Duration {
	if d.TimeoutMs <= 0 || d.Kind == KindFunction {
		return d.Timeout()
	}
	return time.Duration(min(d.TimeoutMs, LongestTimeout.Milliseconds())) * time.Millisecond
}

// Timeout is how long one call may take while its caller waits.
func (d *Definition) Timeout() time.Duration {
	switch {
	case (d.Kind == KindAction || d.Kind == KindMCP) && d.TimeoutMs > 0:
		return min(d.LongTimeout(), ConnectionTimeout)
	case d.Kind == KindAction || d.Kind == KindMCP || d.Kind == KindScript:
		return ConnectionTimeout
	case d.TimeoutMs <= 0:
		return DefaultTimeout
	}
	return time.Duration(min(d.TimeoutMs, MaxTimeout.Milliseconds())) * time.Millisecond
}
