package mcpcall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/egress"
	"github.com/errand-run/errand/internal/mcpwire"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/redact"
	"github.com/errand-run/errand/internal/tool"
)

const (
	maxRounds  = 10 // of a call that the server continues with requestState
	roundPause = 50 * time.Millisecond
)

type runner struct {
	transport  transport
	name       string
	quotedName jsontext.Value
	mirrors    mcpwire.Mirrors
}

func (s *server) runner(definition *tool.Definition) (tool.Runner, error) {
	mirrors, err := mcpwire.FindMirrors(definition.InputSchema)
	if err != nil {
		return nil, err
	}
	return &runner{s.transport, definition.Name, rawjson.Quote(definition.Name), mirrors}, nil
}

// Run sends one tools/call. Its output is the server's result, which no output schema is held against.
func (r *runner) Run(ctx context.Context, call *tool.Call) (tool.Result, error) {
	from := asker{call.Caller, call.Gate, call.AccessToken, call.Mask, call.Memory}
	question := request{
		method: mcpwire.MethodCallTool, toolName: r.name, mirrors: r.mirrors, write: call.Write,
		params: rawjson.Object{{Name: "name", Value: r.quotedName}, {Name: "arguments", Value: call.Input}},
	}
	for round := 1; ; round++ {
		got, err := r.transport.ask(ctx, from, question)
		var result rawjson.Object
		isUTF8 := utf8.Valid(got.result)
		if err == nil {
			result, err = openResult(&got.result)
		}
		if err == nil && mcpwire.String(result.Get("resultType")) != "input_required" {
			outcome := completed(got, result, call.Mask)
			if !isUTF8 && outcome.Error == nil {
				outcome = garbled(outcome, call.Write)
			}
			return outcome, nil
		}
		if err == nil {
			if wanted := rawjson.Members(result.Get("inputRequests")); len(wanted) > 0 {
				// The server has answered that it will not go on, so the outcome is known.
				return tool.Failed(describe(&needsInputError{mcpwire.String(rawjson.Members(wanted[0].Value).Get("method"))}, call.Mask)), nil
			}
			err = mayContinue(ctx, result, round)
		}
		if err != nil && round > 1 {
			// The earlier rounds were sent, whatever became of this one.
			return tool.Unanswered(call.Write, describe(err, call.Mask)), nil
		} else if err != nil {
			return failed(err, call)
		}
		question.params = append(question.params[:2], rawjson.Member{Name: "requestState", Value: result.Get("requestState")})
	}
}

// openResult makes a result compact and valid UTF-8, leaving its numbers as they are.
func openResult(result *jsontext.Value) (rawjson.Object, error) {
	if result.Kind() != '{' || result.Format(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) != nil {
		return nil, fmt.Errorf("%w: the result is not a JSON object", egress.ErrBadReply)
	}
	return rawjson.ParseObject(*result)
}

// mayContinue waits a moment before a call goes on with the state that the server gave.
func mayContinue(ctx context.Context, result rawjson.Object, round int) error {
	if result.Get("requestState") == nil || round == maxRounds {
		return fmt.Errorf("%w: the server keeps the call unfinished", egress.ErrBadReply)
	}
	return pause(ctx, time.Duration(round)*roundPause)
}

func completed(got answer, result rawjson.Object, mask *redact.Masker) tool.Result {
	outcome := tool.Result{Status: tool.StatusSucceeded, Output: got.result, HTTPStatus: got.status}
	if outcome.Error = ErrorIn(result, mask); outcome.Error != nil {
		outcome.Status = tool.StatusFailed
	}
	return outcome
}

// ErrorIn is the error that a tool's result reports, or nil.
func ErrorIn(result rawjson.Object, mask *redact.Masker) *tool.Error {
	if result.Get("isError").Kind() != 't' {
		return nil
	}
	text := cmp.Or(textOf(result.Get("content")), "The tool reported an error without a text.")
	return tool.Errorf(tool.CodeTool, "%s", brief(text, mask))
}

// garbled is the outcome of a good result that was not UTF-8. A read has failed, but a write has still happened.
func garbled(outcome tool.Result, write bool) tool.Result {
	outcome.Error = tool.Errorf(tool.CodeBadReply, "The MCP server's result is not UTF-8. U+FFFD stands for each bad byte.")
	if !write {
		outcome.Status = tool.StatusFailed
	}
	return outcome
}

func textOf(content jsontext.Value) string {
	var blocks []jsontext.Value
	_ = json.Unmarshal(content, &blocks) // anything but a list has no text
	var texts []string
	for _, block := range blocks {
		if text := mcpwire.String(rawjson.Members(block).Get("text")); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

// failed says what an error means for the call: whether it was sent, and whether it may have happened.
func failed(err error, call *tool.Call) (tool.Result, error) {
	_, unsent := errors.AsType[unsentError](err)
	if worded, ok := errors.AsType[*tool.Error](err); ok && unsent {
		return tool.Result{}, worded
	}
	if failure, ok := errors.AsType[*programError](err); ok {
		result := tool.Unanswered(call.Write && !unsent, failure.fault(unsent))
		// A read is tried again on a new run of a program that crashed.
		result.Unsent, result.Transient = unsent, !unsent && errors.Is(err, errProgramEnded)
		return result, nil
	}
	if refused, ok := errors.AsType[*refusal](err); ok {
		result := tool.Rejected(call.Write && !unsent, refused.status, refused.header, describe(err, call.Mask))
		result.Unsent = unsent
		return result, nil
	}
	if _, ok := errors.AsType[*needsInputError](err); ok {
		return tool.Unanswered(call.Write && !unsent, describe(err, call.Mask)), nil
	}
	if unsent {
		return tool.NotReached(err)
	}
	return tool.SendFailure(call.Write, err)
}

func describe(err error, mask *redact.Masker) *tool.Error {
	text := brief(err.Error(), mask)
	refused, isRefusal := errors.AsType[*refusal](err)
	_, needsInput := errors.AsType[*needsInputError](err)
	switch {
	case needsInput:
		return tool.Errorf(tool.CodeTool, "%s", text)
	case !isRefusal:
		return tool.Errorf(tool.CodeNoAnswer, "The MCP server gave no complete answer: %s", text)
	case refused.hasCode(mcpwire.CodeMissingCapability), refused.hasCode(mcpwire.CodeNeedsBrowser):
		return tool.Errorf(tool.CodeTool, "%s", &needsInputError{text})
	case refused.rpc != nil:
		return tool.Errorf(tool.CodeTool, "The MCP server answered: %s", text)
	}
	return tool.Errorf(tool.CodeHTTP, "The MCP server answered %s", text)
}

// brief masks a server's text and then cuts it to the length of a message.
func brief(text string, mask *redact.Masker) string {
	const limit = 2000
	if text = mask.Text(text); len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strings.ToValidUTF8(text, "\ufffd")
}
