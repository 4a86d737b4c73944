package access

import (
	"cmp"
	"context"
	"time"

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

// AuditTrail lists the workspace's changes, newest first.
func (s *Service) AuditTrail(ctx context.Context, caller *Caller, page Page) (List[AuditEntry], error) {
	if err := caller.MustBeAdmin("read the audit trail"); err != nil {
		return List[AuditEntry]{}, err
	}
	before, err := store.SerialBefore(page.Cursor)
	if err != nil {
		return List[AuditEntry]{}, err
	}
	rows, err := s.store.AuditEntries(ctx, caller.WorkspaceID, before, page.Limit+1)
	entries := make([]AuditEntry, len(rows))
	for i, row := range rows {
		entries[i] = AuditEntry{row.ID.String(), row.ID.Time().UTC(), row.Actor, row.Action, row.Subject, row.Detail}
	}
	return Paged(entries, page, func(entry AuditEntry) string { return entry.ID }), err
}
