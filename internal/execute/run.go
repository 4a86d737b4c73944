package execute

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/connection"
	"github.com/errand-run/errand/internal/redact"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
	"github.com/errand-run/errand/internal/toolset"
)

// Request is one call, from any door.
type Request struct {
	Tool toolset.Ref
	// Input is an object; nil stands for an empty one.
	Input          jsontext.Value
	IdempotencyKey string
	// Route names the door for the record: native, project, connection, mcp or console.
	Route string

	// Queue lets a call that requires approval wait for it. Without it such a call is refused, in one of the Languages.
	Queue     bool
	Languages []string
	// JoinPending answers a repeat of a call that still waits or runs with that one.
	JoinPending bool
	// Templated asks for the project routes' reading of the input: {name} is a secret, a
	// function's or API tool's inputs are strings to be converted, and none has a default.
	Templated bool
	// MaxOutputBytes, if set, cuts the output to fit. The rest can then be read with ReadOutput.
	MaxOutputBytes int
	// Memory accounts for the call's buffers. The door releases it once it has answered.
	Memory *budget.Lease
}

// call is one execution on its way through the pipeline.
type call struct {
	*Service
	Request
	record
	caller   *access.Caller
	found    toolset.Found
	prepared *toolset.Prepared
	// run is what the runner gets, and outputMask is for the output of a call that succeeded.
	run        tool.Call
	outputMask *redact.Masker

	// intent guards onDisk, since a function's fetches run side by side.
	intent sync.Mutex
	onDisk bool
}

// Run takes a call through the pipeline. An error is a refusal: nothing was sent, or nothing
// that changes anything. If the refusal was recorded, its execution comes with it.
func (s *Service) Run(ctx context.Context, caller *access.Caller, request Request) (*Execution, error) {
	if err := s.Access.Admit(caller); err != nil {
		return nil, err
	}
	if len(request.Input) == 0 {
		request.Input = jsontext.Value("{}")
	}
	c := &call{Service: s, Request: request, caller: caller}
	c.record.Execution = store.Execution{ID: s.Store.NewSerial(), WorkspaceID: caller.WorkspaceID, CallerID: caller.ID, UserID: caller.UserID}
	c.detail = detail{Caller: caller.Name, User: caller.UserName, Route: request.Route}
	started := time.Now()
	execution, err := c.proceed(ctx)
	if err != nil && execution == nil {
		execution, err = c.refuse(err)
	}
	c.observe(ctx, started, execution)
	return execution, err
}

func (c *call) proceed(ctx context.Context) (_ *Execution, err error) {
	if err := c.find(ctx); err != nil {
		return nil, err
	}
	if err := c.checkRequest(); err != nil {
		return nil, err
	}
	earlier, err := c.holderOfKey(ctx)
	if err != nil {
		return nil, err
	} else if earlier != nil && earlier.detail.Fingerprint == c.detail.Fingerprint {
		return c.replay(ctx, earlier)
	}
	if c.prepared, err = c.Tools.Prepare(c.found.Tool); err != nil {
		return nil, err
	}
	if err := c.load(); err != nil {
		return nil, err
	}
	if earlier != nil {
		return c.replay(ctx, earlier) // a conflict, which bad input comes before
	}
	waits, err := c.needsPerson()
	switch {
	case err != nil:
		return nil, err
	case c.prepared.MissingSecret != nil:
		return nil, c.prepared.MissingSecret
	case waits:
		// Nobody is asked to approve what could never be sent.
		if err := tool.Check(ctx, c.prepared.Runner, &c.run); err != nil {
			return nil, err
		}
		return c.queue(ctx)
	}
	release, err := c.slots.take(c.caller.ID, c.target())
	if err != nil {
		return nil, err
	}
	defer release()
	if c.detail.Write = c.run.Write; c.run.Write || c.Key != "" {
		if earlier, err := c.recordIntent(); err != nil {
			return nil, err
		} else if earlier != nil {
			return c.replay(ctx, earlier)
		}
	}
	return c.perform(ctx)
}

func (c *call) find(ctx context.Context) (err error) {
	c.found, err = c.Tools.Find(ctx, c.caller, c.Request.Tool)
	if c.found.Tool == nil {
		c.record.Tool, c.OwnerID = store.Text(tool.Cut(c.Request.Tool.String(), 200)), c.Tools.PersonBehind(ctx, c.caller, c.Request.Tool)
		return err
	}
	c.record.Tool, c.OwnerID, c.detail.Kind = store.Text(c.found.Name), c.found.PersonID(), c.found.Definition.Kind
	if stage := c.found.Via; stage != nil {
		c.detail.Environment, c.detail.Draft = stage.Environment.Alias, stage.Draft
	}
	return err
}

// target is what a slow service holds the slots of.
func (c *call) target() string {
	if c.found.Connection != nil {
		return c.found.Connection.ID
	}
	return c.found.ID
}

// refuse records a refusal. Those for overload are not recorded, so that nobody can fill the disk with them.
func (c *call) refuse(cause error) (*Execution, error) {
	if _, ok := errors.AsType[*tool.Error](cause); !ok {
		return nil, cause
	}
	refusal := connection.Masked(cause, c.run.Mask)
	refusal.Details = refusal.Details[:min(len(refusal.Details), maxErrorDetails)]
	if overload := refusal.Code == tool.CodeUnavailable || refusal.Code == tool.CodeRateLimited; overload && !c.onDisk {
		return nil, refusal
	}
	// A service that cannot be reached fails the call, also before its tools are known.
	status := tool.StatusRefused
	if refusal.Code == tool.CodeConnectionFailed {
		status = tool.StatusFailed
	}
	c.end(status, refusal, false)
	if c.onDisk {
		if c.storeOutcome(&c.record, nil) != nil {
			c.storeOutcomeLater(new(c.record), nil)
		}
	} else if err := c.Store.Record(c.row()); err != nil {
		return nil, c.cannotRecord(&c.record, err)
	}
	c.count()
	if status == tool.StatusFailed {
		return c.answer(&c.record), nil
	}
	if refusal.Code == tool.CodeApprovalRequired {
		refusal.Message = approvalRefusal(c.found.Name, c.Languages)
	}
	return c.answer(&c.record), refusal
}
