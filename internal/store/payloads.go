package store

import (
	"context"
	"strconv"
)

// PayloadKind says what a payload holds.
type PayloadKind string

// An execution has at most one payload at a time.
const (
	PayloadRequest PayloadKind = "request"
	PayloadReplay  PayloadKind = "replay"
	PayloadOutput  PayloadKind = "output"
)

// Payload is a whole request or output, which is sealed.
type Payload struct {
	ID        Serial      `db:"id"`
	Kind      PayloadKind `db:"kind"`
	Caller    string      `db:"caller"`
	Size      int64       `db:"size"`
	ExpiresAt Time        `db:"expires_at"`
	Content   []byte      `db:"content"`
}

func (p *Payload) sealed() (string, *[]byte) {
	return "payloads/" + strconv.FormatInt(int64(p.ID), 10), &p.Content
}

// PutPayload stores an execution's payload in place of any earlier one.
func (tx *Tx) PutPayload(ctx context.Context, p Payload) error {
	p.Size = int64(len(p.Content))
	return put(ctx, tx, "payloads", "id", p)
}

// DeletePayload removes an execution's payload.
func (tx *Tx) DeletePayload(ctx context.Context, id Serial) error {
	return tx.run(ctx, "DELETE FROM payloads WHERE id = ?", id)
}

// Payload reads a payload that has not expired.
func (q *Queries) Payload(ctx context.Context, id Serial, kind PayloadKind) (Payload, error) {
	return one[Payload](ctx, q, selectFrom[Payload]("payloads")+
		"WHERE id = ? AND kind = ? AND expires_at > ?", id, string(kind), Now())
}

// Usage is what one caller has stored of one kind.
type Usage struct {
	Count int64 `db:"count"`
	Bytes int64 `db:"bytes"`
}

// PayloadUsage sums a caller's payloads.
func (q *Queries) PayloadUsage(ctx context.Context, caller string, kind PayloadKind) (usage Usage, err error) {
	const query = "SELECT count(*), CAST(coalesce(sum(size), 0) AS BIGINT) FROM payloads WHERE caller = ? AND kind = ?"
	err = q.scan(ctx, query, []any{caller, string(kind)}, &usage.Count, &usage.Bytes)
	return usage, err
}

// AddRequest stores a call's request if its caller then has no more than most waiting. The change must hold a lock for
// that caller, so one read serves every call of the commit.
func (tx *Tx) AddRequest(ctx context.Context, p Payload, most Usage) (added bool, err error) {
	usage, known := tx.waiting[p.Caller]
	if !known {
		if usage, err = tx.PayloadUsage(ctx, p.Caller, p.Kind); err != nil {
			return false, err
		}
	}
	usage.Count++
	usage.Bytes += int64(len(p.Content))
	if usage.Count > most.Count || usage.Bytes > most.Bytes {
		return false, nil
	}
	if tx.waiting == nil {
		tx.waiting = map[string]Usage{}
	}
	tx.waiting[p.Caller] = usage
	return true, tx.PutPayload(ctx, p)
}

// TrimOutputs drops a caller's oldest outputs until the rest fit in so many bytes.
func (tx *Tx) TrimOutputs(ctx context.Context, caller string, bytes int64) error {
	return tx.run(ctx, `DELETE FROM payloads WHERE id IN (SELECT id FROM (SELECT id, sum(size) OVER (ORDER BY id DESC) AS kept
		FROM payloads WHERE caller = ? AND kind = 'output') AS newest WHERE kept > ?)`, caller, bytes)
}

// PayloadSize is the size of what Payload would read.
func (q *Queries) PayloadSize(ctx context.Context, id Serial, kind PayloadKind) (int64, error) {
	return one[int64](ctx, q, "SELECT size FROM payloads WHERE id = ? AND kind = ? AND expires_at > ?", id, string(kind), Now())
}
