package execute

import (
	"cmp"
	"context"
	"strings"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// Denial may say why. The requester reads the reason.
type Denial struct {
	Reason string `json:"reason,omitzero" doc:"Why. The requester reads it."`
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

// Cancel lets the requester take back a waiting call, or stop a long one.
func (s *Service) Cancel(ctx context.Context, caller *access.Caller, id string) (*Execution, error) {
	r, view, err := s.visible(ctx, caller, id)
	if err != nil {
		return nil, err
	} else if !view.own {
		return nil, tool.Errorf(tool.CodeForbidden, "Only who made a call may cancel it. An approver denies it.")
	} else if err := s.mustCoverCall(ctx, caller, r); err != nil {
		return nil, err
	} else if r.runsLong() {
		return s.stopRunning(ctx, caller, r)
	}
	if stopped, err := s.stopLongInside(ctx, caller, r); err != nil {
		return nil, err
	} else if stopped {
		return s.Get(ctx, caller, id, Reading{})
	}
	return s.stopWaiting(ctx, caller, r, tool.Errorf(tool.CodeCancelled, "The requester cancelled this call, and nothing was sent."))
}

// mustCoverCall refuses a token that could not have made the call, which another of the automation's tokens did.
// A function answers for the tools that it uses, and a script is judged by the calls that it waits for.
func (s *Service) mustCoverCall(ctx context.Context, caller *access.Caller, r *record) error {
	if caller.IsPerson() {
		return nil
	}
	standIns := r.detail.Waits
	if r.detail.UsedBy != "" {
		standIns = []store.Serial{r.ParentID}
	} else if r.detail.Kind != tool.KindScript {
		owner, name, _ := strings.Cut(r.Tool, ".")
		return s.Tools.MustBeOnToken(ctx, caller, r.ref(cmp.Or(r.detail.Source, owner)+"."+name))
	}
	for _, id := range standIns {
		other, err := openRecord(s.Store.Execution(ctx, id))
		if err == nil {
			err = s.mustCoverCall(ctx, caller, other)
		}
		if err = ignoreNotFound(err); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) stopWaiting(ctx context.Context, caller *access.Caller, r *record, why *tool.Error) (*Execution, error) {
	if r.Status == tool.StatusPending {
		if !r.suspended() {
			r.decided(caller, false)
		}
		if err := s.stop(ctx, r, tool.StatusDenied, why); err != nil {
			return nil, err
		}
	}
	execution, err := s.Get(ctx, caller, r.ID.String(), Reading{})
	// Code that was stopped after a write is unknown.
	if err == nil && execution.Status != tool.StatusDenied && (execution.Error == nil || execution.Error.Code != why.Code) {
		r.Status = execution.Status
		return nil, errNotWaiting(r)
	}
	return execution, err
}
