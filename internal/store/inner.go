package store

import "context"

// A function or script that waits for inner calls is pending, and each of those has a row in awaited_calls.

const isEnded = "NOT IN ('running', 'pending_approval')"

// AwaitCalls notes the inner calls that an execution waits for.
func (tx *Tx) AwaitCalls(ctx context.Context, parent Serial, inner []Serial) error {
	for _, id := range inner {
		if err := tx.run(ctx, "INSERT INTO awaited_calls (id, parent_id) VALUES (?, ?)", id, parent); err != nil {
			return err
		}
	}
	return nil
}

// StopAwaiting undoes AwaitCalls.
func (tx *Tx) StopAwaiting(ctx context.Context, parent Serial) error {
	return tx.run(ctx, "DELETE FROM awaited_calls WHERE parent_id = ?", parent)
}

// ExecutionsToResume lists the waiting functions and scripts of which an awaited call has ended.
func (q *Queries) ExecutionsToResume(ctx context.Context, limit int) ([]Execution, error) {
	return all[Execution](ctx, q, selectFrom[Execution]("executions")+`WHERE status || '' = 'pending_approval' AND id IN (
		SELECT a.parent_id FROM awaited_calls a LEFT JOIN executions e ON e.id = a.id
		WHERE coalesce(e.status, '') `+isEnded+`) LIMIT ?`, limit)
}

// StrandedExecutions lists the inner calls that still wait though the call that made them has ended.
func (q *Queries) StrandedExecutions(ctx context.Context, limit int) ([]Execution, error) {
	return all[Execution](ctx, q, selectFrom[Execution]("executions")+
		`WHERE status = 'pending_approval' AND `+notSucceeded+`
		AND parent_id + 0 <> 0 AND coalesce((SELECT p.status FROM executions p WHERE p.id = executions.parent_id), '') `+
		isEnded+` LIMIT ?`, limit)
}

// HasUnknownInner reports whether an inner call of an execution has an unknown outcome.
func (q *Queries) HasUnknownInner(ctx context.Context, parent Serial) (bool, error) {
	count, err := one[int64](ctx, q,
		"SELECT count(*) FROM executions WHERE parent_id = ? AND parent_id <> 0 AND status || '' = 'unknown'", parent)
	return count > 0, err
}
