package store

import (
	"context"
	"maps"
	"slices"
)

// A call's count is committed with its record, so that no crash can part them. It goes into a table
// to which rows are only added, where nodes never wait for each other, and is summed later.

// HourOf is the hour in which a call began.
func HourOf(id Serial) Time { return id.Time() / hourSpan * hourSpan }

// Count adds to the sums of calls. Failures is negative when a call that had not succeeded turns out to have.
func (tx *Tx) Count(ctx context.Context, c CallCount) error {
	return tx.run(ctx, `INSERT INTO recent_counts (workspace_id, hour, tool, calls, failures, total_ms, max_ms)
		VALUES (?, ?, ?, ?, ?, ?, ?)`, c.WorkspaceID, int64(c.Hour), c.Tool, c.Calls, c.Failures, c.TotalMs, c.MaxMs)
}

// summed gives one count for each tool and hour.
func summed(counts []CallCount) []CallCount {
	sums := map[CallCount]CallCount{}
	for _, count := range counts {
		key := CallCount{WorkspaceID: count.WorkspaceID, Hour: count.Hour, Tool: count.Tool}
		sums[key] = count.plus(sums[key])
	}
	return slices.Collect(maps.Values(sums))
}

func (c CallCount) plus(other CallCount) CallCount {
	c.Calls += other.Calls
	c.Failures += other.Failures
	c.TotalMs += other.TotalMs
	c.MaxMs = max(c.MaxMs, other.MaxMs)
	return c
}

// SumCounts moves the recent counts into the sums that charts read.
func (s *Store) SumCounts(ctx context.Context) error {
	if recent, err := all[int64](ctx, &s.Queries, "SELECT 1 FROM recent_counts LIMIT 1"); len(recent) == 0 {
		return err
	}
	return s.Exclusively([]string{"counts"}, func(ctx context.Context, tx *Tx) error {
		rows, err := tx.takeRecentCounts(ctx)
		if err != nil {
			return err
		}
		return tx.AddCallCounts(ctx, rows)
	})
}

func (tx *Tx) takeRecentCounts(ctx context.Context) ([]CallCount, error) {
	const sums = `SELECT workspace_id, hour, tool, CAST(sum(calls) AS BIGINT) AS calls,
		CAST(sum(failures) AS BIGINT) AS failures, CAST(sum(total_ms) AS BIGINT) AS total_ms, max(max_ms) AS max_ms FROM `
	const grouped = " GROUP BY workspace_id, hour, tool"
	if tx.postgres { // other nodes add rows meanwhile, so it takes one statement
		return all[CallCount](ctx, &tx.Queries, "WITH taken AS (DELETE FROM recent_counts RETURNING *) "+sums+"taken"+grouped)
	}
	rows, err := all[CallCount](ctx, &tx.Queries, sums+"recent_counts"+grouped)
	if err != nil {
		return nil, err
	}
	return rows, tx.run(ctx, "DELETE FROM recent_counts")
}
