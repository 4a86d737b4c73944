package tool

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/egress"
	"github.com/errand-run/errand/internal/redact"
)

// Runner runs one compiled tool, for many calls at once, until ctx ends.
//
// An error means that nothing was sent: the call is refused with that *Error.
// Whatever happens later is a Result. A runner neither retries nor masks; the pipeline does both.
type Runner interface {
	Run(ctx context.Context, call *Call) (Result, error)
}

// Checker is a Runner that refuses more inputs than its tool's schema does.
type Checker interface {
	// Check gives the refusal that Run would, as far as it is known without sending anything.
	Check(ctx context.Context, call *Call) error
}

// Check is the runner's Check, if it has one.
func Check(ctx context.Context, runner Runner, call *Call) error {
	if checker, ok := runner.(Checker); ok {
		return checker.Check(ctx, call)
	}
	return nil
}

// Call is what a runner gets for one execution.
type Call struct {
	ID        string
	Workspace string
	// Caller tells one caller from another, and is empty for a call that Errand makes by itself.
	Caller string
	// Input is an object that passed the tool's schema, with declared defaults filled in.
	Input jsontext.Value
	// Secrets holds a project tool's bound secrets, by the names that the tool uses.
	Secrets   map[string]string
	Variables map[string]string
	// AccessToken is a fresh OAuth token, if the connection has a grant. It replaces a pasted token.
	AccessToken string

	Files Files

	// Write is true if the tool's effect, after overrides, is write.
	Write bool
	// BeforeWrite must succeed before a function sends anything but a GET or HEAD.
	// It puts the intent on disk, or says why this function may not write.
	BeforeWrite func() error

	// Gate is the only way out; it knows the hosts that the call's secrets are bound to.
	Gate *egress.Gate
	// Mask is for a runner that cuts text, since masking comes before any cut.
	Mask *redact.Masker
	// Memory accounts for buffered replies until the call is answered.
	Memory *budget.Lease
}
