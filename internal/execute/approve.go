package execute

import (
	"context"
	"errors"
	"time"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

const maxNoteBytes = 2 << 10

// Denial may say why. The requester reads the reason.
type Denial struct {
	Reason string `json:"reason,omitzero" doc:"Why. The requester reads it."`
}

// decidable finds a call that the caller may decide, and expires it if its time is up.
func (s *Service) decidable(ctx context.Context, caller *access.Caller, id string) (*record, error) {
	if err := s.Store.Poll(ctx); err != nil { // a decision is rare enough to wait for other nodes' changes
		return nil, err
	}
	r, view, err := s.visible(ctx, caller, id)
	switch {
	case err != nil:
		return nil, err
	case !caller.IsPerson():
		return nil, tool.Errorf(tool.CodeForbidden, "An automation never approves or denies. Send a person to the call's approvalUrl.")
	case !view.decides:
		return nil, tool.Errorf(tool.CodeForbidden, "A call on a personal connection is its owner's to decide; any other is an admin's, or a person's named under approvers.")
	case r.Status == tool.StatusPending && r.DueAt <= store.Now():
		if err := s.giveUp(ctx, []store.Execution{r.Execution}); err != nil {
			return nil, err
		}
		return openRecord(s.Store.Execution(ctx, r.ID))
	}
	return r, nil
}

func errNotWaiting(r *record) error {
	return tool.Errorf(tool.CodeConflict, "This call no longer waits for approval: its status is %s.", r.Status)
}

func (r *record) decided(by *access.Caller, approved bool) {
	approval := *r.detail.Approval
	approval.DecidedBy, approval.DecidedAt, approval.Approved = by.Name, store.Now().UTC(), approved
	r.detail.Approval = &approval
}

// Approve runs a waiting call, once however many approve it, and returns it as it then stands.
func (s *Service) Approve(ctx context.Context, caller *access.Caller, id string) (*Execution, error) {
	r, err := s.decidable(ctx, caller, id)
	if err != nil {
		return nil, err
	}
	if r.Status == tool.StatusPending {
		if ran, err := s.runApproved(ctx, caller, r); err != nil {
			return nil, err
		} else if ran != nil {
			ran.History = r.history()
			return ran, nil
		}
	}
	// Another was first. If they approved too, this answers as theirs does.
	execution, err := s.Get(ctx, caller, id, Reading{Wait: tool.ConnectionTimeout + 5*time.Second, UntilDecided: true})
	if err == nil && (execution.Approval == nil || !execution.Approval.Approved || execution.Approval.Automatic) {
		r.Status = execution.Status
		return nil, errNotWaiting(r)
	}
	return execution, err
}

// runApproved returns nil if the call was decided meanwhile.
func (s *Service) runApproved(ctx context.Context, approver *access.Caller, r *record) (*Execution, error) {
	c := &call{service: s, record: *r}
	defer func() { *r = c.record }()
	c.record.decided(approver, true)
	err := c.resume(ctx)
	if err == nil {
		_, err = c.admit(ctx)
	}
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	if refusal, ok := errors.AsType[*tool.Error](err); ok && refusal.Code != tool.CodeUnavailable {
		c.record.end(tool.StatusRefused, tool.Errorf(refusal.Code, "Approved, but nothing was sent. %s", c.run.Mask.Text(refusal.Message)), false)
		if moved, err := s.transition(&c.record, tool.StatusPending); !moved {
			return nil, err
		}
		return s.answer(&c.record), nil
	} else if err != nil { // this node's trouble leaves the call waiting
		return nil, err
	}
	release, err := c.makeRoom(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	c.markRunning()
	c.record.detail.Write, c.record.detail.Attempt = c.run.Write, s.Store.NewSerial()
	if moved, err := s.transition(&c.record, tool.StatusPending); err != nil {
		s.undoLater(c.record.Execution, *r)
		return nil, s.cannotRecord(&c.record, err)
	} else if !moved {
		return nil, nil
	}
	c.onDisk = true
	started := time.Now()
	execution, err := c.perform(ctx)
	c.observe(ctx, started, execution)
	if execution != nil { // a runner's refusal is this call's outcome, and no fault of the approval
		return execution, nil
	}
	return nil, err
}

// resume makes the call of a record that waits, with its requester as they stand now.
func (c *call) resume(ctx context.Context) (err error) {
	s, r := c.service, &c.record
	if c.waiting, err = s.waitingCall(ctx, r); err != nil {
		return err
	}
	c.request.Tool = r.ref(c.waiting.ToolID)
	c.request.Input, c.request.Queue = c.waiting.Input, true
	if c.waiting.TokenID != "" {
		c.caller, err = s.Access.Automation(ctx, c.waiting.TokenID, r.UserID)
	} else {
		c.caller, err = s.Access.Person(ctx, r.WorkspaceID, r.CallerID)
	}
	return err
}

// Deny ends a waiting call without sending it.
func (s *Service) Deny(ctx context.Context, caller *access.Caller, id string, denial Denial) (*Execution, error) {
	if len(denial.Reason) > maxNoteBytes {
		return nil, tool.InvalidField("reason", "may have at most %d bytes", maxNoteBytes)
	}
	r, err := s.decidable(ctx, caller, id)
	if err != nil {
		return nil, err
	}
	message := "An approver denied this call, and nothing was sent."
	if denial.Reason != "" {
		message += " Their reason: " + denial.Reason
	}
	return s.stopWaiting(ctx, caller, r, &tool.Error{Code: tool.CodeDenied, Message: message})
}

// Cancel lets the requester take back a waiting call.
func (s *Service) Cancel(ctx context.Context, caller *access.Caller, id string) (*Execution, error) {
	r, view, err := s.visible(ctx, caller, id)
	if err != nil {
		return nil, err
	} else if !view.own {
		return nil, tool.Errorf(tool.CodeForbidden, "Only who made a call may cancel it. An approver denies it.")
	}
	return s.stopWaiting(ctx, caller, r, tool.Errorf(tool.CodeCancelled, "The requester cancelled this call, and nothing was sent."))
}

func (s *Service) stopWaiting(ctx context.Context, caller *access.Caller, r *record, why *tool.Error) (*Execution, error) {
	if r.Status == tool.StatusPending {
		r.decided(caller, false)
		r.end(tool.StatusDenied, why, true)
		if _, err := s.transition(r, tool.StatusPending); err != nil {
			return nil, err
		}
	}
	execution, err := s.Get(ctx, caller, r.ID.String(), Reading{})
	if err == nil && execution.Status != tool.StatusDenied {
		r.Status = execution.Status
		return nil, errNotWaiting(r)
	}
	return execution, err
}
