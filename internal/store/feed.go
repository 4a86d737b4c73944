package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/errand-run/errand/internal/tool"
)

// Ids cannot order the feed: a transaction may commit after one that took a later id, and a reader would skip it.
// So writers only add rows, and take no lock. A reader gives the rows that are committed by then the workspace's
// next turn, under a lock, and reads by turn. A row that commits later gets a later turn.

// FeedEvent is an ended call or an audit entry.
type FeedEvent struct {
	// Subject is the id of the execution or the entry. Status is how the call ended, and empty for an entry.
	Subject Serial
	Status  tool.Status
	// ID is the event's own, At when it was committed, and Next where the feed goes on after it.
	ID   string
	At   Time
	Next FeedPlace
}

// FeedPlace is a place between two events. Its zero value is the start.
type FeedPlace struct {
	turn int64
	row  Serial
	item int
}

func (p FeedPlace) String() string { return fmt.Sprintf("%012x-%s-%04x", p.turn, p.row, p.item) }

// ParseFeedPlace reads what String wrote, or the empty text for the start.
func ParseFeedPlace(cursor string) (p FeedPlace, ok bool) {
	if cursor == "" {
		return p, true
	}
	_, err := fmt.Sscanf(cursor, "%x-%x-%x", &p.turn, &p.row, &p.item)
	return p, err == nil && p.String() == cursor && p.turn > 0 && p.row > 0 && p.item >= 0
}

type eventsRow struct {
	ID          Serial `db:"id"`
	WorkspaceID string `db:"workspace_id"`
	Turn        int64  `db:"turn"`
	// Items are each ID:STATUS and a space.
	Items string `db:"items"`
}

// noteEvent has the transaction's commit add an event to the workspace's feed.
func (tx *Tx) noteEvent(workspaceID string, subject Serial, status tool.Status) {
	if tx.events == nil {
		tx.events = map[string][]byte{}
	}
	items := strconv.AppendInt(tx.events[workspaceID], int64(subject), 16)
	tx.events[workspaceID] = append(append(append(items, ':'), status...), ' ')
}

// noteEnd is noteEvent for a record that was just written, if that ended its call or changed how it ended.
func (tx *Tx) noteEnd(e *Execution, from tool.Status) {
	if e.Status != from && e.Status != tool.StatusRunning && e.Status != tool.StatusPending {
		tx.noteEvent(e.WorkspaceID, e.ID, e.Status)
	}
}

// commit stores the noted events and commits. On PostgreSQL those share a round trip with what is still queued.
func (tx *Tx) commit(ctx context.Context) error {
	if tx.postgres && tx.pipeline == nil {
		tx.pipeline = &pipeline{writer: tx.writer}
	}
	for workspaceID, items := range tx.events {
		const insert = "INSERT INTO events (id, workspace_id, turn, items) VALUES (?, ?, 0, ?)"
		if err := tx.run(ctx, insert, int64(tx.node.nextSerial()), workspaceID, string(items)); err != nil {
			return err
		}
	}
	if err := tx.run(ctx, "COMMIT"); err != nil {
		return err
	}
	return tx.pipeline.send(ctx)
}

// feedRows is how many rows one read takes, and one turn is given to.
const feedRows = 250

// ErrFeedPruned means that events after a place were removed for their age.
var ErrFeedPruned = errors.New("the feed was pruned past this place")

// Feed lists up to limit events after a place, oldest first. more is false if it reached the end.
func (s *Store) Feed(
	ctx context.Context, workspaceID string, after FeedPlace, limit int,
) (events []FeedEvent, more bool, err error) {
	if more, err = s.giveTurn(ctx, workspaceID); err != nil {
		return nil, false, err
	}
	rows, err := all[eventsRow](ctx, &s.Queries, selectFrom[eventsRow]("events")+
		"WHERE workspace_id = ? AND (turn, id) >= (?, ?) ORDER BY turn, id LIMIT ?",
		workspaceID, max(after.turn, 1), after.row, feedRows)
	if err == nil && after != (FeedPlace{}) {
		err = s.checkPruned(ctx, workspaceID, after)
	}
	if err != nil {
		return nil, false, err
	}
	for _, row := range rows {
		listed := row.events()
		if row.ID == after.row {
			listed = listed[min(after.item, len(listed)):]
		}
		events = append(events, listed...)
		if len(events) > limit {
			return events[:limit], true, nil
		}
	}
	return events, more || len(rows) == feedRows, nil
}

func (row eventsRow) events() []FeedEvent {
	items := strings.Fields(row.Items)
	events := make([]FeedEvent, len(items))
	for i, item := range items {
		subject, status, _ := strings.Cut(item, ":")
		events[i] = FeedEvent{
			Subject: ParseSerial(subject), Status: tool.Status(status),
			ID: fmt.Sprintf("%s-%04x", row.ID, i), At: row.ID.Time(), Next: FeedPlace{row.Turn, row.ID, i + 1},
		}
	}
	events[len(events)-1].Next = FeedPlace{row.Turn, row.ID + 1, 0}
	return events
}

// giveTurn gives the oldest rows without a turn the next one. more is true if it may have left some.
func (s *Store) giveTurn(ctx context.Context, workspaceID string) (more bool, err error) {
	const withoutTurn = "SELECT id FROM events WHERE workspace_id = ? AND turn = 0 ORDER BY id LIMIT ?"
	if waiting, err := all[Serial](ctx, &s.Queries, withoutTurn, workspaceID, 1); len(waiting) == 0 {
		return false, err
	}
	err = s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		// Turns keep up with the clock, so that a reader's cursor is not ahead of a store restored from a backup.
		turn, err := one[int64](ctx, &tx.Queries, `INSERT INTO feeds (workspace_id, turn, pruned_turn, pruned_id)
			VALUES (?, `+tx.clock()+`, 0, 0) ON CONFLICT (workspace_id) DO UPDATE
			SET turn = CASE WHEN excluded.turn > feeds.turn THEN excluded.turn ELSE feeds.turn + 1 END
			RETURNING turn`, workspaceID)
		if err != nil {
			return err
		}
		given, err := tx.exec(ctx, "UPDATE events SET turn = ? WHERE id IN ("+withoutTurn+")", turn, workspaceID, feedRows)
		more = given == feedRows
		return err
	})
	return more, err
}

func (q *Queries) checkPruned(ctx context.Context, workspaceID string, after FeedPlace) error {
	const query = "SELECT count(*) FROM feeds WHERE workspace_id = ? AND (pruned_turn, pruned_id) > (?, ?)"
	pruned, err := one[int64](ctx, q, query, workspaceID, after.turn, after.row)
	if pruned > 0 {
		return ErrFeedPruned
	}
	return err
}

// pruneEvents removes the events from before cutoff, and notes how far each feed now lacks them.
func (s *Store) pruneEvents(ctx context.Context, cutoff Time) error {
	const (
		remove = "DELETE FROM events WHERE id IN (SELECT id FROM events WHERE id < ? ORDER BY id LIMIT " + pruneBatch +
			") RETURNING id, workspace_id, turn"
		// A row without a turn would have come after all that have one.
		markUnread = "UPDATE feeds SET pruned_turn = turn + 1, pruned_id = 0 WHERE workspace_id = ?"
		markRead   = `UPDATE feeds SET pruned_turn = ?, pruned_id = ?
			WHERE workspace_id = ? AND (pruned_turn, pruned_id) < (?, ?)`
	)
	for removed := true; removed && ctx.Err() == nil; {
		if err := s.Write(ctx, func(ctx context.Context, tx *Tx) error {
			rows, err := all[eventsRow](ctx, &tx.Queries, remove, SerialAt(cutoff))
			removed = len(rows) > 0
			type turnIn struct {
				workspaceID string
				turn        int64
			}
			ends := map[turnIn]Serial{}
			for _, row := range rows {
				key := turnIn{row.WorkspaceID, row.Turn}
				ends[key] = max(ends[key], row.ID+1)
			}
			for key, end := range ends {
				if err == nil && key.turn == 0 {
					err = tx.run(ctx, markUnread, key.workspaceID)
				} else if err == nil {
					err = tx.run(ctx, markRead, key.turn, end, key.workspaceID, key.turn, end)
				}
			}
			return err
		}); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// FeedSubjects reads the records and the audit entries that the events tell of. A record may have been pruned.
func (q *Queries) FeedSubjects(ctx context.Context, events []FeedEvent) ([]Execution, []AuditEntry, error) {
	var callIDs, entryIDs []any
	for _, event := range events {
		if event.Status == "" {
			entryIDs = append(entryIDs, event.Subject)
		} else {
			callIDs = append(callIDs, event.Subject)
		}
	}
	calls, err := withIDs[Execution](ctx, q, "executions", callIDs)
	if err != nil {
		return nil, nil, err
	}
	entries, err := withIDs[AuditEntry](ctx, q, "audit", entryIDs)
	return calls, entries, err
}

func withIDs[Row any](ctx context.Context, q *Queries, table string, ids []any) ([]Row, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return all[Row](ctx, q, selectFrom[Row](table)+"WHERE id IN ("+marks(len(ids))+")", ids...)
}
