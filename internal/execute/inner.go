package execute

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/schema"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
	"github.com/errand-run/errand/internal/toolset"
)

// maxDepth is how many inner calls may lie one inside the other.
const maxDepth = 3

// innerCalls is what a running function or script knows of the tools that it calls. Its call's intent lock guards it.
type innerCalls struct {
	forRunner tool.Inner
	// underWay holds the calls that have not answered, and whether each was allowed to write.
	underWay map[*call]bool
	// answered gets a signal, if it has room, whenever one does.
	answered chan struct{}
	// waits holds those that wait, each with the call that a person must decide: itself, or one inside it.
	waits map[store.Serial]store.Serial
	// unknown names a write whose outcome is not known. No other may follow it.
	unknown string
	// borrowed is set once a tool that the caller lacks has answered with a file's id.
	borrowed bool
	// closed is set once the code has ended.
	closed bool
}

var (
	errCodeEnded = tool.Errorf(tool.CodeCancelled, "The code that made this call has ended, so nothing was sent.")
	errReadOnly  = tool.Errorf(tool.CodeForbidden, "A function may call a tool that writes only if it may write "+
		"itself. Give it `effect: write` in errand.yaml.")
	errAfterUnknown = tool.Errorf(tool.CodeConflict,
		"The outcome of an earlier write of this code is unknown, so no other is sent.")
)

// SetScript makes the request that of a script: the body of an async function, which may call the caller's tools.
func (r *Request) SetScript(code, environment string) {
	r.Tool = toolset.Ref{Name: toolset.ScriptName, Script: true, Environment: environment}
	r.Input = rawjson.Object{{Name: "code", Value: rawjson.Quote(code)}}.JSON()
}

// hidePersonalScript keeps a new script from admins if its caller has a personal connection at hand. What was meant
// for that connection may stand in the code even if it never gets that far, and no reading of the code can tell.
func (c *call) hidePersonalScript(ctx context.Context) (err error) {
	if c.found.Definition.Kind != tool.KindScript || c.waiting != nil {
		return nil
	}
	d, personID := &c.record.detail, c.caller.PersonID()
	if personID == "" { // an automation may name a connection by its id
		d.Private, err = c.service.Store.HoldsAnyConsent(ctx, c.caller.ID)
		return err
	}
	personal, err := c.service.Tools.Connections.Of(ctx, c.caller.WorkspaceID, personID)
	d.Private = len(personal) > 0
	return err
}

// offerTools lets a script, or a function that has `uses`, call tools.
func (c *call) offerTools() {
	definition := c.prepared.Definition
	if definition.Kind != tool.KindScript && len(definition.Uses) == 0 {
		return
	}
	c.inner = &innerCalls{
		underWay: map[*call]bool{}, answered: make(chan struct{}, 1), waits: map[store.Serial]store.Serial{},
	}
	c.run.BeforeWrite, c.inner.forRunner = c.beforeWrite, tool.Inner{Call: c.callInner, Reread: c.reread}
	c.record.detail.Source = c.found.OwnerID()
	if c.waiting != nil {
		c.inner.forRunner.Resumed = c.waiting.Suspension
	}
	for _, id := range c.record.detail.Waits {
		c.inner.waits[id] = id
	}
}

// callInner runs one tool for the code, as a call of its own by the same caller.
func (c *call) callInner(ctx context.Context, name string, input jsontext.Value) tool.Answer {
	request, err := c.innerRequest(ctx, name, input)
	if err == nil {
		err = c.service.Access.Admit(c.caller)
	}
	if err != nil {
		return c.refusalFor(err)
	}
	// The code has its place already, so its calls wait for room where a new call would be refused.
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		answer := c.tryInner(ctx, request)
		if answer.ExecutionID != "" || answer.Code != tool.CodeUnavailable {
			return answer
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return answer
		}
	}
}

func (c *call) innerRequest(ctx context.Context, name string, input jsontext.Value) (request Request, err error) {
	d := &c.record.detail // these fields never change while the code runs
	request = Request{
		Tool:  toolset.Ref{Name: name, Environment: c.found.Environment, Draft: d.Draft},
		Input: input, Reason: d.Reason, Route: d.Route, Queue: c.request.Queue, Reading: schema.NullIsAbsent,
		Downloads: c.innerDownloads(),
	}
	// A row's number is often another tool's string. But a "" in a script is a value that went missing, such as an
	// empty cell, and a refund without its amount is a full one.
	if d.Kind == tool.KindScript {
		request.Reading = schema.Converted
	}
	uses := c.prepared.Definition.Uses
	switch {
	case d.Depth >= maxDepth:
		err = tool.Errorf(tool.CodeForbidden, "Inner calls may lie at most %d deep.", maxDepth)
	case d.Kind == tool.KindScript && !strings.Contains(name, "."):
		request.Tool.Name, err = c.fullName(ctx, name)
	case d.Kind == tool.KindScript:
	case !slices.Contains(uses, name):
		err = tool.Errorf(tool.CodeForbidden, "The function may call only %s. Add this tool to its uses in errand.yaml.",
			strings.Join(uses, ", "))
	case c.run.Mask.Finds(input): // the other tool's record, approvers and hosts know nothing of that secret
		err = tool.Errorf(tool.CodeDestinationBlocked, "The input holds one of the function's secrets. "+
			"Bind the secret to the tool that needs it.")
	default:
		request.Tool.UsedBy = c.found.OwnerID()
	}
	return request, err
}

// fullName lets a script name a tool as /mcp lists it.
func (c *call) fullName(ctx context.Context, listed string) (string, error) {
	tools, err := c.service.Tools.List(ctx, c.caller, toolset.Query{Environment: c.found.Environment})
	for _, t := range tools {
		if c.service.ListedName(t.Name) == listed {
			return t.Name, nil
		}
	}
	return listed, err
}

func (c *call) tryInner(ctx context.Context, request Request) tool.Answer {
	s := c.service
	request.Patience = c.patienceWithInner(ctx)
	caller, err := s.Access.Current(ctx, c.caller)
	if err != nil {
		return c.refusalFor(err)
	}
	inner := s.newCall(caller, request)
	inner.parent, inner.record.ParentID = c, c.record.ID
	d := &inner.record.detail
	d.Depth, d.UsedBy, d.Draft = c.record.detail.Depth+1, request.Tool.UsedBy, request.Tool.Draft
	if !c.begin(inner) {
		return c.refusalFor(errCodeEnded)
	}
	// A write may outlast its code, and the server must not stop before it is recorded.
	defer s.retries.Done()
	execution, err := inner.start(ctx)
	borrowed := execution != nil && d.Lacked && len(fileIDsIn(execution.Output)) > 0

	c.intent.Lock()
	defer c.intent.Unlock()
	delete(c.inner.underWay, inner)
	select {
	case c.inner.answered <- struct{}{}:
	default:
	}
	if !c.inner.closed && c.record.detail.Kind == tool.KindScript && namesNoOwner(request.Tool.Name, err) {
		c.record.detail.Private = true // it may be meant for a personal connection that is not there yet
	}
	if execution == nil {
		return c.refusalFor(err)
	}
	if execution.Status == tool.StatusRunning {
		return c.awaitLong(inner, execution)
	}
	if borrowed && !c.inner.closed {
		c.inner.borrowed = true
	}
	c.noteInner(&inner.record)
	return answerOf(execution, &inner.record)
}

// namesNoOwner reports whether a tool was refused since its name leads to no project or connection.
func namesNoOwner(name string, err error) bool {
	refusal, ok := errors.AsType[*tool.Error](err)
	return ok && (refusal.Reason == tool.ReasonNoOwner || !strings.Contains(name, "."))
}

func (c *call) begin(inner *call) bool {
	c.intent.Lock()
	defer c.intent.Unlock()
	if !c.inner.closed {
		c.inner.underWay[inner] = false
		inner.holdsDataOf = slices.Concat(c.holdsDataOf, c.record.detail.Used)
		c.service.retries.Add(1)
	}
	return !c.inner.closed
}

// noteInner takes in how an inner call stands. It needs the intent lock.
func (c *call) noteInner(r *record) {
	if c.inner.closed { // the call's own record is ended, and counted this one as a write if it could be one
		return
	}
	d := &c.record.detail
	d.Private = d.Private || r.OwnerID != ""
	if unfinished(r.Status) {
		c.inner.waits[r.ID] = r.toDecide()
		return
	}
	delete(c.inner.waits, r.ID)
	d.notePersonalUses(r)
	d.Wrote = d.Wrote || r.mayHaveWritten()
	if r.wasRun() {
		d.Used = slices.Compact(slices.Sorted(slices.Values(slices.Concat(d.Used, r.sources()))))
	}
	if r.Status == tool.StatusUnknown {
		c.inner.unknown = r.Tool + ", execution " + r.ID.String()
	}
}

// mayHaveWritten reports whether a write of the call was or may have been sent.
func (r *record) mayHaveWritten() bool {
	switch r.Status {
	case tool.StatusUnknown:
		return true
	case tool.StatusSucceeded:
		return r.detail.Write
	case tool.StatusFailed:
		return r.detail.Write && r.detail.HTTPStatus != 0
	case tool.StatusRunning, tool.StatusPending:
		return r.detail.Write || r.detail.Kind == tool.KindFunction
	}
	return false
}

func answerOf(e *Execution, r *record) tool.Answer {
	answer := tool.Answer{ExecutionID: e.ID, Status: e.Status, Output: e.Output}
	switch {
	case !e.Finished():
		answer.Status = tool.StatusPending
	case e.OutputExpired && e.Error == nil:
		answer.Code, answer.Message = tool.CodeExpired, "The call succeeded, and its output is no longer stored."
	case e.Error != nil && r.detail.Lacked: // an error that nobody catches goes to the caller
		answer.Code, answer.Message = e.Error.Code, "Its status is "+string(e.Status)+"."
	case e.Error != nil:
		answer.Code, answer.Message = e.Error.Code, e.Error.Message
	}
	return answer
}

// refusalFor words an error that left no record.
func (c *call) refusalFor(err error) tool.Answer {
	refusal, isRefusal := errors.AsType[*tool.Error](err)
	if !isRefusal {
		refusal = tool.Errorf(tool.CodeUnavailable, "The server could not make this call just now, and sent nothing.")
		if !errors.Is(err, budget.ErrExhausted) &&
			!errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, context.Canceled) {
			c.service.Log.Error("an inner call failed", "execution", c.run.ID, "error", err)
		}
	}
	return tool.Answer{Status: tool.StatusRefused, Code: refusal.Code, Message: refusal.Message}
}
