package access

import (
	"cmp"
	"context"
	"time"

	"github.com/errand-run/errand/internal/paging"
	"github.com/errand-run/errand/internal/store"
)

// AuditEntry says who changed what, and never holds a secret value.
type AuditEntry struct {
	ID      string    `json:"id"`
	At      time.Time `json:"at" doc:"When it happened."`
	Actor   string    `json:"actor" doc:"Who did it."`
	Action  string    `json:"action" doc:"What they did."`
	Subject string    `json:"subject" doc:"What they did it to."`
	Detail  string    `json:"detail" doc:"More about it, in words."`
}

// Audit records a change by the caller, in the transaction that makes it.
func (c *Caller) Audit(ctx context.Context, tx *store.Tx, action, subject, detail string) error {
	return tx.Audit(ctx, store.AuditEntry{
		WorkspaceID: c.WorkspaceID, Actor: c.actor(), Action: action, Subject: subject, Detail: detail,
	})
}

func (c *Caller) actor() string {
	switch {
	case c.UserClaimed:
		return c.Name + " claiming to act for " + c.UserName
	case c.UserName != "":
		return c.Name + " for " + c.UserName
	case c.IsPerson() && c.Email == "": // an application chooses the name, which could be a person's email
		return "guest " + c.Name + " of " + cmp.Or(c.Application, "a former admin")
	}
	return c.Name
}

// ActionSignIn is the action of the entries that record a sign-in.
const ActionSignIn = "person.sign-in"

// auditSignIn tells each of the person's workspaces, since a session opens them all.
func auditSignIn(ctx context.Context, tx *store.Tx, personID string) error {
	memberships, err := tx.Memberships(ctx, personID)
	for _, member := range memberships {
		if err == nil {
			err = personCaller(member).Audit(ctx, tx, ActionSignIn, member.Email, "")
		}
	}
	return err
}

// MustAudit refuses a caller who may not read the audit trail and the event feed.
func (c *Caller) MustAudit() error {
	if !c.IsAdmin() && !c.Rights.Audit {
		return forbidden("Only an admin or owner, or a token with audit, may read the audit trail and the events.")
	}
	return nil
}

// AuditEntryOf describes a stored entry.
func AuditEntryOf(row store.AuditEntry) AuditEntry {
	return AuditEntry{row.ID.String(), row.ID.Time().UTC(), row.Actor, row.Action, row.Subject, row.Detail}
}

// AuditTrail lists the workspace's changes, newest first. since may be zero.
func (s *Service) AuditTrail(
	ctx context.Context, caller *Caller, since time.Time, page paging.Page,
) (paging.List[AuditEntry], error) {
	if err := caller.MustAudit(); err != nil {
		return paging.List[AuditEntry]{}, err
	}
	before, err := store.SerialBefore(page.Cursor)
	if err != nil {
		return paging.List[AuditEntry]{}, err
	}
	rows, err := s.store.AuditEntries(ctx, caller.WorkspaceID, store.SerialAt(store.TimeOf(since)), before, page.Limit+1)
	entries := make([]AuditEntry, len(rows))
	for i, row := range rows {
		entries[i] = AuditEntryOf(row)
	}
	return paging.Trim(entries, page, func(entry AuditEntry) string { return entry.ID }), err
}
