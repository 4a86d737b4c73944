package store

import "context"

// AuditEntry says who changed what. Its id holds the time.
type AuditEntry struct {
	ID          Serial `db:"id"`
	WorkspaceID string `db:"workspace_id"`
	Actor       string `db:"actor"`
	Action      string `db:"action"`
	Subject     string `db:"subject"`
	Detail      string `db:"detail"`
}

// Audit adds an entry, in the transaction of the change that it describes.
func (tx *Tx) Audit(ctx context.Context, entry AuditEntry) error {
	entry.ID = tx.node.nextSerial()
	entry.Subject, entry.Detail = Text(entry.Subject), Text(entry.Detail)
	tx.noteEvent(entry.WorkspaceID, entry.ID, "")
	return put(ctx, tx, "audit", "id", entry)
}

// AuditEntries lists a workspace's entries from one id up to another, newest first.
func (q *Queries) AuditEntries(ctx context.Context, workspaceID string, from, before Serial, limit int) ([]AuditEntry, error) {
	return all[AuditEntry](ctx, q, selectFrom[AuditEntry]("audit")+
		"WHERE workspace_id = ? AND id >= ? AND id < ? ORDER BY id DESC LIMIT ?", workspaceID, from, before, limit)
}
