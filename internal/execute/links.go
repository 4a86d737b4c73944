package execute

import (
	"context"
	"strings"
	"time"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// An approval link acts as the person who made it. It carries the execution's id and, after a space, a guest's Host.
var approvalLinks = access.Purpose[string]{Name: "approval", Life: 24 * time.Hour}

// ApprovalLink makes a single-use page that decides one call without a sign-in.
func (s *Service) ApprovalLink(ctx context.Context, caller *access.Caller, id string) (link access.IssuedLink, err error) {
	r, err := s.decidable(ctx, caller, id)
	if err != nil {
		return link, err
	} else if r.Status != tool.StatusPending {
		return link, errNotWaiting(r)
	} else if r.suspended() {
		return link, errDecideInner(r)
	}
	err = s.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		code, err := approvalLinks.Issue(ctx, tx, caller.WorkspaceID, caller.ID, r.ID.String()+" "+caller.Host)
		link = approvalLinks.Issued(s.Access, "/approve", code)
		return err
	})
	return link, err
}

// behindLink finds the call of a link, and the person as whom the link acts.
func (s *Service) behindLink(ctx context.Context, code string) (*access.Caller, *record, error) {
	link, err := approvalLinks.Peek(ctx, &s.Store.Queries, code)
	if err != nil {
		return nil, nil, err
	}
	id, host, _ := strings.Cut(link.Content, " ")
	caller, err := s.Access.HostedPerson(ctx, link.WorkspaceID, link.PersonID, host)
	if err != nil {
		return nil, nil, err
	}
	r, err := s.decidable(ctx, caller, id)
	return caller, r, err
}

// ByLink returns the call behind an approval link, and changes nothing. The link is for deciding: once the call
// no longer waits, it shows how that ended, and neither input nor output.
func (s *Service) ByLink(ctx context.Context, code string) (*Execution, error) {
	caller, r, err := s.behindLink(ctx, code)
	if err != nil {
		return nil, err
	} else if r.Status == tool.StatusPending && !r.suspended() {
		return s.Get(ctx, caller, r.ID.String(), Reading{})
	}
	e, decided := s.answer(r), r.detail.Approval
	e.Error, e.HTTPStatus = nil, nil
	e.History = &History{Caller: r.detail.Caller, CallerID: r.CallerID}
	e.Approval = &Approval{DecidedBy: decided.DecidedBy, DecidedAt: decided.DecidedAt, Approved: decided.Approved}
	return e, nil
}

// DecideByLink approves the call behind a link, or denies it if denial is set. That uses the link up, since the
// call no longer waits.
func (s *Service) DecideByLink(ctx context.Context, code string, denial *Denial) (*Execution, error) {
	caller, r, err := s.behindLink(ctx, code)
	switch {
	case err != nil:
		return nil, err
	case r.Status != tool.StatusPending || r.suspended():
		return nil, errNotWaiting(r)
	case denial != nil:
		return s.Deny(ctx, caller, r.ID.String(), *denial)
	}
	return s.Approve(ctx, caller, r.ID.String())
}
