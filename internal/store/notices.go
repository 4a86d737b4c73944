package store

import "context"

// Notifier is a place that is told of a workspace's approvals.
type Notifier struct {
	ID          string `db:"id"`
	WorkspaceID string `db:"workspace_id"`
	// OwnerID, if set, is the one person whose connections it covers.
	OwnerID   string `db:"owner_id"`
	CreatedAt Time   `db:"created_at"`
	Content   []byte `db:"content"`
}

func (n *Notifier) sealed() (string, *[]byte) { return "notifiers/" + n.ID, &n.Content }

// PutNotifier writes a notifier.
func (tx *Tx) PutNotifier(ctx context.Context, n Notifier) error {
	return put(ctx, tx, "notifiers", "id", n)
}

// Notifier reads one by its id.
func (q *Queries) Notifier(ctx context.Context, id string) (Notifier, error) {
	return one[Notifier](ctx, q, selectFrom[Notifier]("notifiers")+"WHERE id = ?", id)
}

// Notifiers lists one person's notifiers, or the workspace's if ownerID is empty, oldest first.
func (q *Queries) Notifiers(ctx context.Context, workspaceID, ownerID string) ([]Notifier, error) {
	return all[Notifier](ctx, q, selectFrom[Notifier]("notifiers")+
		"WHERE workspace_id = ? AND owner_id = ? ORDER BY created_at, id", workspaceID, ownerID)
}

// DeleteNotifier removes a notifier with its notices.
func (tx *Tx) DeleteNotifier(ctx context.Context, id string) error {
	return tx.run(ctx, "DELETE FROM notifiers WHERE id = ?", id)
}

// Event is what a notice tells of.
type Event string

// The events.
const (
	EventRequested Event = "approval.requested"
	EventEnded     Event = "approval.ended"
	// EventCorrected tells that a call's own outcome came late, and contradicts how a person settled it.
	EventCorrected Event = "execution.corrected"
)

// Notice is a message that has yet to be delivered.
type Notice struct {
	NotifierID  string `db:"notifier_id"`
	ExecutionID Serial `db:"execution_id"`
	Event       Event  `db:"event"`
	Attempts    int64  `db:"attempts"`
	DueAt       Time   `db:"due_at"`
	LastError   string `db:"last_error"`
}

// QueueNotices queues an event for each notifier that covers the execution.
func (tx *Tx) QueueNotices(ctx context.Context, e *Execution, event Event) error {
	return tx.run(ctx, `INSERT INTO notices (notifier_id, execution_id, event, attempts, due_at, last_error)
		SELECT id, ?, ?, 0, ?, '' FROM notifiers WHERE workspace_id = ? AND owner_id IN ('', ?) ON CONFLICT DO NOTHING`,
		e.ID, string(event), Now(), e.WorkspaceID, e.OwnerID)
}

// DueNotifiers lists the ids of the notifiers that have a notice to try now.
func (q *Queries) DueNotifiers(ctx context.Context) ([]string, error) {
	return all[string](ctx, q, "SELECT DISTINCT notifier_id FROM notices WHERE due_at <= ?", Now())
}

// DueNotices lists the notices to try now at one notifier, oldest first.
func (q *Queries) DueNotices(ctx context.Context, notifierID string, limit int) ([]Notice, error) {
	return all[Notice](ctx, q, selectFrom[Notice]("notices")+
		"WHERE notifier_id = ? AND due_at <= ? ORDER BY attempts, due_at, event DESC LIMIT ?", notifierID, Now(), limit)
}

// FailingNotice reads the notice of a notifier that has failed most often.
func (q *Queries) FailingNotice(ctx context.Context, notifierID string) (Notice, error) {
	return one[Notice](ctx, q, selectFrom[Notice]("notices")+
		"WHERE notifier_id = ? AND last_error <> '' ORDER BY attempts DESC LIMIT 1", notifierID)
}

// PostponeNotice writes a notice's attempts, due time and last error.
func (tx *Tx) PostponeNotice(ctx context.Context, n Notice) error {
	return tx.run(ctx, "UPDATE notices SET attempts = ?, due_at = ?, last_error = ? WHERE notifier_id = ? AND execution_id = ? AND event = ?",
		n.Attempts, n.DueAt, Text(n.LastError), n.NotifierID, n.ExecutionID, string(n.Event))
}

// DeleteNotice removes a notice.
func (tx *Tx) DeleteNotice(ctx context.Context, n Notice) error {
	return tx.run(ctx, "DELETE FROM notices WHERE notifier_id = ? AND execution_id = ? AND event = ?", n.NotifierID, n.ExecutionID, string(n.Event))
}
