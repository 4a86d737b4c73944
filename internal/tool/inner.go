package tool

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"
)

// CodeRunner is the Runner of a function or script.
type CodeRunner interface {
	// RunWith is Run for code that may call tools.
	RunWith(ctx context.Context, call *Call, inner *Inner) (Result, error)
}

// Inner is how a function or script calls other tools.
type Inner struct {
	// Call runs one tool. It may be used side by side, and counts the answer's memory on the lease in ctx.
	Call func(ctx context.Context, name string, input jsontext.Value) Answer
	// Resumed is set if the code waited before. Reread then tells how an execution that it waited for stands.
	Resumed *Suspension
	Reread  func(ctx context.Context, executionID string) Answer
}

// Answer is what code learns of a tool that it called. With StatusPending the code must wait.
type Answer struct {
	ExecutionID string         `json:"executionId,omitzero"`
	Status      Status         `json:"status"`
	Code        Code           `json:"code,omitzero"`
	Message     string         `json:"message,omitzero"`
	Output      jsontext.Value `json:"-"`
}

// Suspension is all that it takes to bring code back to where it began to wait.
type Suspension struct {
	// Journal holds every answer that the code was given. Only its runner reads it.
	Journal []byte `json:"journal"`
	// Waits maps the number of each unanswered call to its execution.
	Waits map[uint32]string `json:"waits"`
	// Wrote says that the code's own fetch may have changed something.
	Wrote bool `json:"-"`
}
