package tool

import (
	"context"
	"errors"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/egress"
)

// Status is where an execution stands.
type Status string

// A runner gives one of the first three.
const (
	StatusSucceeded Status = "succeeded"
	StatusFailed    Status = "failed"
	StatusUnknown   Status = "unknown"
	StatusPending   Status = "pending_approval"
	StatusRunning   Status = "running"
	StatusRefused   Status = "refused"
	StatusDenied    Status = "denied"
	StatusExpired   Status = "expired"
)

// Result is what came of a call.
type Result struct {
	Status Status
	// Output is valid UTF-8 JSON in the shape of the tool's kind, or nil for null.
	Output     jsontext.Value
	Error      *Error
	HTTPStatus int
	// ReplyHeader holds all headers of an HTTP reply, for the runner's own use.
	// Headers is the JSON object of those that the caller is shown, or nil.
	ReplyHeader http.Header
	Headers     jsontext.Value
	// Suspension comes with StatusPending, from code that waits for an inner call.
	Suspension *Suspension
	// Unsent marks a failure before the call's own request reached the service, which frees an idempotency key.
	Unsent bool
	// Transient marks a failure that a read may try again, after Error.RetryAfter.
	Transient bool
	// Unauthorized marks a service's answer that the credentials are bad or expired.
	Unauthorized bool
}

// Failed is a call that went wrong and changed nothing.
func Failed(err *Error) Result { return Result{Status: StatusFailed, Error: err} }

// Unanswered is a call that was sent and got no usable answer.
func Unanswered(write bool, err *Error) Result {
	if write {
		return Result{Status: StatusUnknown, Error: err}
	}
	return Failed(err)
}

// TimedOut is a call whose deadline passed after it was sent.
func TimedOut(write bool) Result {
	if !write {
		return Failed(Errorf(CodeTimeout, "The tool passed its time limit. "+
			"Its request may still have run, but changes nothing, so it is safe to try again."))
	}
	return Unanswered(write, Errorf(CodeTimeout,
		"The tool passed its time limit and may still have run. Check the service before trying again."))
}

// Rejected is a call that the service answered with an HTTP status of 400 or more.
func Rejected(write bool, status int, header http.Header, err *Error) Result {
	result := Unanswered(write && status >= 500 && status != http.StatusNotImplemented, err)
	result.HTTPStatus = status
	result.Unauthorized = status == http.StatusUnauthorized
	result.Transient = isThrottled(status, header) || status == http.StatusBadGateway || status == http.StatusServiceUnavailable
	err.Challenge = header.Values("WWW-Authenticate")
	err.RetryAfter = waitAskedFor(status, header)
	return result
}

// NotReached is a call whose service could not be reached. The guard's refusal comes back as an error.
func NotReached(err error) (Result, error) {
	if blocked, ok := errors.AsType[*egress.BlockedError](err); ok {
		return Result{}, Errorf(CodeDestinationBlocked, "%s", blocked)
	}
	result := Failed(Errorf(CodeConnectionFailed, "Could not reach the external service: %s", err))
	result.Unsent = true
	return result, nil
}

// SendFailure is the outcome of an error from a Gate's Send or Open, or from reading an opened body.
func SendFailure(write bool, err error) (Result, error) {
	if _, ok := errors.AsType[*egress.UnsentError](err); ok {
		return NotReached(err)
	}
	if blocked, ok := errors.AsType[*egress.BlockedError](err); ok {
		return Unanswered(write, Errorf(CodeDestinationBlocked, "The service's redirect was not followed. %s", blocked)), nil
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return TimedOut(write), nil
	case errors.Is(err, egress.ErrTooLarge):
		return Unanswered(write, Errorf(CodeTooLarge, "%s", egress.ErrTooLarge)), nil
	case errors.Is(err, budget.ErrExhausted):
		return Unanswered(write, Errorf(CodeUnavailable, "%s", budget.ErrExhausted)), nil
	}
	result := Unanswered(write, Errorf(CodeNoAnswer, "The service gave no complete answer: %s", err))
	result.Transient = !errors.Is(err, egress.ErrBadReply)
	return result, nil
}
