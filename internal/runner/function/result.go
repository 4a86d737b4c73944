package function

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/runner/function/pool"
	"github.com/errand-run/errand/internal/runner/function/worker"
	"github.com/errand-run/errand/internal/tool"
)

const maxErrorBytes = 8 << 10

// result says what came of a call that has ended.
func (s *session) result(end ending) (tool.Result, error) {
	if end.lost == nil && s.steps != nil && s.steps.suspended {
		return s.suspension(), nil
	}
	if end.lost == nil {
		end.lost = s.call.Memory.Grow(int64(len(end.output)))
	}
	output := jsontext.Value(end.output)
	if end.lost == nil && !mendJSON(&output) {
		end.lost = errProtocol
	}
	if end.lost != nil {
		fault := s.explainLoss(end.lost)
		if fault.Code == tool.CodeUnavailable && !s.requests.sent.Load() {
			return tool.Result{}, fault
		}
		return s.failure(fault, nil), nil
	}
	output = s.locator.JSON(output)
	switch path := end.outcome.Path; {
	case end.outcome.Error != "":
		return s.failure(s.functionError(withHint(s.locator.Text(end.outcome.Error))), output), nil
	case path != nil && !slices.Contains(s.paths, *path):
		return s.failure(s.functionError(s.undeclaredPath(*path)), output), nil
	}
	return tool.Result{Status: tool.StatusSucceeded, Output: output}, nil
}

// mendJSON reports whether output is a JSON object, once any half of a surrogate pair has become U+FFFD.
func mendJSON(output *jsontext.Value) bool {
	return output.Kind() == '{' && (output.IsValid() || output.Format(jsontext.AllowInvalidUTF8(true)) == nil && output.IsValid())
}

func (s *session) failure(fault *tool.Error, output jsontext.Value) tool.Result {
	// A script may have caught the refusal and failed in other words.
	if refusal := s.requests.refusal; refusal != nil && !strings.Contains(fault.Message, refusal.Error()) {
		fault.Message += "\nA request was not sent: " + refusal.Error()
	}
	result := tool.Unanswered(s.requests.wrote.Load(), fault)
	result.Output, result.Unsent = output, !s.requests.sent.Load()
	return result
}

func (s *session) explainLoss(cause error) *tool.Error {
	switch {
	case errors.Is(cause, context.DeadlineExceeded):
		return tool.Errorf(tool.CodeTimeout, "The function passed its time limit of %s and may still have run. Check any service that it calls before trying again.", s.timeout)
	case errors.Is(cause, context.Canceled):
		return tool.Errorf(tool.CodeInterrupted, "The function was stopped before it finished.")
	case errors.Is(cause, pool.ErrMemory):
		return tool.Errorf(tool.CodeFunction, "%s", worker.MemoryMessage)
	case errors.Is(cause, budget.ErrExhausted), errors.Is(cause, pool.ErrClosed):
		return tool.Errorf(tool.CodeUnavailable, "The function was stopped: %s.", cause)
	}
	return tool.Errorf(tool.CodeFunction, "The function did not finish: %s.", cause)
}

func (s *session) functionError(message string) *tool.Error {
	if len(message) > maxErrorBytes {
		message = s.call.Mask.Text(message)
	}
	if len(message) > maxErrorBytes {
		message = strings.ToValidUTF8(message[:maxErrorBytes], "") + "…"
	}
	return &tool.Error{Code: tool.CodeFunction, Message: message}
}

func (s *session) undeclaredPath(path string) string {
	declared := "it declares none"
	if len(s.paths) > 0 {
		declared = "its paths are " + strings.Join(s.paths, ", ")
	}
	return "The function chose the path " + strconv.Quote(s.call.Mask.Text(path)) + ", but " + declared + ". Add it to paths in errand.yaml."
}

// withHint adds the limit or remedy that the engine's own words leave out.
func withHint(message string) string {
	first, stack, _ := strings.Cut(message, "\n")
	switch {
	case strings.HasSuffix(first, "Error: stack overflow"):
		first += " (the function passed its stack limit of about 5,000 nested calls)"
	case strings.HasSuffix(first, "Error: invalid string length"), strings.HasSuffix(first, "Error: string too long"),
		strings.HasSuffix(first, "Error: invalid array buffer length"):
		first += " (a function has a memory limit of 128 MiB)"
	case strings.HasSuffix(first, "'Buffer' is not defined"):
		first += " (functions do not run in Node; use TextEncoder, atob and btoa, or Uint8Array's toBase64 and toHex)"
	case strings.HasSuffix(first, "property 'call' of undefined"):
		first += " (a function gets tools only if errand.yaml lists them under its uses)"
	case strings.HasSuffix(first, "'process' is not defined"):
		first += " (functions have no environment; bind a secret in errand.yaml and read it from inputVars)"
	}
	return strings.TrimSpace(first + "\n" + stack)
}
