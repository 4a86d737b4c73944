package store

import "context"

// smallRequestBytes is the most that is read of a request before memory has been set aside for it.
const smallRequestBytes = 16 << 10

// ExecutionToDecide does what Poll, Execution and Payload would, as a rule in one round trip.
// request is nil unless the call has one that is small and opens.
func (s *Store) ExecutionToDecide(ctx context.Context, id Serial) (e Execution, request []byte, err error) {
	type toDecide struct {
		Execution
		Request []byte `db:"request"`
		Behind  bool   `db:"behind"`
	}
	row, err := one[toDecide](ctx, &s.Queries, "SELECT "+columns[Execution]("")+`,
		(SELECT content FROM payloads WHERE payloads.id = executions.id
			AND kind = 'request' AND size <= ? AND expires_at > ?) AS request,
		coalesce((SELECT max(number) FROM generations), 0) > ? AS behind FROM executions WHERE id = ?`,
		smallRequestBytes, Now(), s.generations.polled.Load(), id)
	if err == nil && row.Behind {
		err = s.Poll(ctx)
	}
	if payload := (Payload{ID: id, Content: row.Request}); s.unseal(&payload) == nil {
		request = payload.Content
	}
	return row.Execution, request, err
}
