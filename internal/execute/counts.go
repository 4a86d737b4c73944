package execute

import (
	"context"
	"strings"
	"time"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// count is what a record adds to the charts by leaving the status from, which is empty for a new record.
// A call counts once it has ended, in the hour in which it began, as in History.
func (r *record) count(from tool.Status) store.CallCount {
	if unfinished(r.Status) {
		return store.CallCount{}
	}
	count := store.CallCount{WorkspaceID: r.WorkspaceID, Tool: r.Tool, Hour: store.HourOf(r.ID)}
	if r.detail.Kind == "" {
		count.Tool = "(not found)"
	} else if r.OwnerID != "" { // people name their connections as they like, so these count by connector
		count.Tool = strings.TrimSpace(r.detail.Connector + " (personal)")
	}
	if from == "" || unfinished(from) {
		count.Calls, count.TotalMs, count.MaxMs = 1, r.detail.DurationMs, r.detail.DurationMs
	} else if from != tool.StatusSucceeded {
		count.Failures--
	}
	if r.Status != tool.StatusSucceeded {
		count.Failures++
	}
	return count
}

// Stats sum a workspace's calls.
type Stats struct {
	Hours []Count `json:"hours" doc:"Each hour's sums."`
	Tools []Count `json:"tools" doc:"The sums of the 50 busiest tools."`
}

// Count sums the calls of one hour or of one tool. Failures are all that did not succeed.
type Count struct {
	Hour     time.Time `json:"hour,omitzero" doc:"The hour's start."`
	Tool     string    `json:"tool,omitzero" doc:"The tool's full name."`
	Calls    int64     `json:"calls" doc:"How many calls ended."`
	Failures int64     `json:"failures" doc:"How many did not succeed."`
	MeanMs   int64     `json:"meanMs" doc:"The mean duration."`
	MaxMs    int64     `json:"maxMs" doc:"The longest duration."`
}

// Stats sums the calls since a time. name, if given, keeps the hours to one tool.
func (s *Service) Stats(ctx context.Context, caller *access.Caller, since time.Time, name string) (stats Stats, err error) {
	if err := caller.MustBeAdmin("see its statistics"); err != nil {
		return stats, err
	}
	if err := s.Store.SumCounts(ctx); err != nil {
		return stats, err
	}
	from := store.TimeOf(since.Truncate(time.Hour))
	if stats.Hours, err = countsOf(s.Store.CallsByHour(ctx, caller.WorkspaceID, from, name)); err == nil {
		stats.Tools, err = countsOf(s.Store.CallsByTool(ctx, caller.WorkspaceID, from, 50))
	}
	return stats, err
}

func countsOf(rows []store.CallCount, err error) ([]Count, error) {
	counts := make([]Count, len(rows))
	for i, row := range rows {
		counts[i] = Count{row.Hour.UTC(), row.Tool, row.Calls, max(row.Failures, 0), row.TotalMs / max(row.Calls, 1), row.MaxMs}
	}
	return counts, err
}
