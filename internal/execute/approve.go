package execute

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
	"github.com/errand-run/errand/internal/toolset"
)

const maxNoteBytes = 2 << 10

// Denial may say why. The requester reads the reason.
type Denial struct {
	Reason string `json:"reason,omitzero"`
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
		if err := s.giveUp([]store.Execution{r.Execution}, nil); err != nil {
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
	c := &call{Service: s, record: *r, Request: Request{Memory: s.Budget.Lease()}}
	defer c.Memory.Release()
	defer func() { *r = c.record }()
	c.decided(approver, true)
	err := c.recheck(ctx)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	if refusal, ok := errors.AsType[*tool.Error](err); ok && refusal.Code != tool.CodeUnavailable {
		c.end(tool.StatusRefused, tool.Errorf(refusal.Code, "Approved, but nothing was sent. %s", c.run.Mask.Text(refusal.Message)), false)
		if moved, err := s.transition(&c.record, tool.StatusPending); !moved {
			return nil, err
		}
		return s.answer(&c.record), nil
	} else if err != nil { // this node's trouble leaves the call waiting
		return nil, err
	}
	release, err := s.slots.take(c.CallerID, c.target())
	if err != nil {
		return nil, err
	}
	defer release()
	c.Status, c.DueAt, c.detail.Write = tool.StatusRunning, store.Now().Add(c.prepared.Definition.Timeout()+overdueAfter), c.run.Write
	c.detail.Attempt = s.Store.NewSerial()
	if moved, err := s.transition(&c.record, tool.StatusPending); err != nil {
		s.putBack(*r, c.Detail)
		return nil, s.cannotRecord(&c.record, err)
	} else if !moved {
		return nil, nil
	}
	c.onDisk = true
	started := time.Now()
	execution, err := c.perform(ctx)
	c.observe(ctx, started, execution)
	if execution != nil { // a runner's refusal is this call's outcome, and no fault of the approval
		execution.Output = execution.Output.Clone() // it outlives the lease
		return execution, nil
	}
	return nil, err
}

// putBack has a call wait again if its start was committed after all, though the store reported an error.
func (s *Service) putBack(waiting record, startedDetail string) {
	s.storeLater(&waiting, func(int) error {
		defer s.changed.tell(&waiting)
		return s.Store.Journal(func(ctx context.Context, tx *store.Tx) error {
			return tx.UndoStart(ctx, &waiting.Execution, startedDetail)
		})
	})
}

// recheck takes a waiting call through the pipeline's checks again, as its requester.
func (c *call) recheck(ctx context.Context) error {
	waiting, err := c.waitingCall(ctx, &c.record)
	if err != nil {
		return err
	}
	if waiting.TokenID != "" {
		c.caller, err = c.Access.Automation(ctx, waiting.TokenID, c.UserID)
	} else {
		c.caller, err = c.Access.Person(ctx, c.WorkspaceID, c.CallerID)
	}
	if err != nil {
		return err
	}
	if c.found, err = c.Tools.Find(ctx, c.caller, toolset.Ref{Name: waiting.ToolID, Environment: c.detail.Environment, Draft: c.detail.Draft}); err != nil {
		return err
	}
	if c.prepared, err = c.Tools.Prepare(c.found.Tool); err != nil {
		return err
	}
	switch on := c.found.Connection; {
	case on == nil && c.prepared.Revision == c.detail.Revision && maps.Equal(c.prepared.Variables, waiting.Variables):
		// What is live is what was shown.
	case on == nil:
		if c.prepared, err = c.Tools.PrepareAs(c.found.Tool, waiting.Definition, waiting.Variables); err != nil {
			return err
		}
	case !waiting.Connection.Holds(on.Fingerprint(c.prepared.Session)):
		return tool.Errorf(tool.CodeConflict, "The connection %s now points at another target or account than the one shown. Make the call again.", on.Name)
	case c.prepared.Revision != c.detail.Revision:
		return tool.Errorf(tool.CodeConflict, "The tool %s has changed since this call was made. Make the call again.", c.found.Name)
	}
	if c.prepared.MissingSecret != nil {
		return c.prepared.MissingSecret
	}
	c.Request.Input = waiting.Input
	err = c.load()
	c.run.Write = c.run.Write || c.detail.Write // the tool as it was shown, whatever it is now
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

// Settle notes what a person found out about a call whose outcome was unknown. Its key stays taken either way.
func (s *Service) Settle(ctx context.Context, caller *access.Caller, id string, said Settlement) (*Execution, error) {
	if said.Outcome != "done" && said.Outcome != "not_done" {
		return nil, tool.InvalidField("outcome", "must be done or not_done")
	} else if len(said.Note) > maxNoteBytes {
		return nil, tool.InvalidField("note", "may have at most %d bytes", maxNoteBytes)
	}
	r, view, err := s.visible(ctx, caller, id)
	if err != nil {
		return nil, err
	} else if !view.settles(caller) {
		return nil, tool.Errorf(tool.CodeForbidden, "Only a person who made the call, or who could have approved it, may settle it.")
	}
	moved := false
	if r.Status == tool.StatusUnknown {
		r.Status, r.detail.Settlement = tool.StatusSucceeded, &Settlement{said.Outcome, said.Note, caller.Name, store.Now().UTC()}
		if r.detail.Error = nil; said.Outcome == "not_done" {
			r.Status, r.detail.Error = tool.StatusFailed, tool.Errorf(tool.CodeNoAnswer, "A person found that the call did not take effect. Make it again with a new key.")
		}
		if moved, err = s.transition(r, tool.StatusUnknown); err != nil {
			return nil, err
		}
	}
	if !moved {
		return nil, tool.Errorf(tool.CodeConflict, "Only a call whose status is unknown can be settled.")
	}
	return s.Get(ctx, caller, id, Reading{})
}
