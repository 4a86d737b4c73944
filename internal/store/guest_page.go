package store

import (
	"context"
	"errors"
)

// GuestPage is where a guest's application wants them sent. Both fields are empty for anyone who is no such guest.
type GuestPage struct {
	GuestName string `db:"guest_name"`
	URL       string `db:"guest_page"`
}

// GuestPage reads a member's.
func (q *Queries) GuestPage(ctx context.Context, workspaceID, personID string) (GuestPage, error) {
	page, err := one[GuestPage](ctx, q, `SELECT m.guest_name, coalesce(a.guest_page, '') AS guest_page
		FROM members m LEFT JOIN automations a ON a.id = m.guest_of WHERE m.workspace_id = ? AND m.person_id = ?`,
		workspaceID, personID)
	if errors.Is(err, ErrNotFound) {
		return page, nil
	}
	return page, err
}

// Application is a workspace's automation, with the page for its guests.
type Application struct {
	ID        string `db:"id"`
	Name      string `db:"label"`
	GuestPage string `db:"guest_page"`
}

// Applications lists, by name, the automations that have a page, or a token with guests.
func (q *Queries) Applications(ctx context.Context, workspaceID string) ([]Application, error) {
	return all[Application](ctx, q, selectFrom[Application]("automations")+`WHERE workspace_id = ? AND (guest_page <> ''
		OR EXISTS (SELECT 1 FROM tokens WHERE subject_id = automations.id AND rights LIKE '%"guests":true%'))
		ORDER BY label`, workspaceID)
}

// SetGuestPage writes an application's page.
func (tx *Tx) SetGuestPage(ctx context.Context, automationID, page string) error {
	return tx.run(ctx, "UPDATE automations SET guest_page = ? WHERE id = ?", page, automationID)
}
