package execute

import (
	"context"
	"slices"
	"time"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/tool"
)

// Code waits on disk for a long call, as it does for an approval.

// patienceWithInner is how long the code stays in memory for a long call. It keeps half of its time to be stored in.
// It is nil where no call is long: on a route that cannot wait, and on a node that is stopping.
func (c *call) patienceWithInner(ctx context.Context) *time.Duration {
	deadline, _ := ctx.Deadline()
	if !c.request.Queue || c.service.long.refused() {
		return nil
	}
	return new(time.Until(deadline) / 2)
}

// awaitLong is noteInner for a call that goes on by itself, and so still changes its record. It needs the intent lock.
func (c *call) awaitLong(inner *call, running *Execution) tool.Answer {
	if !c.inner.closed {
		c.record.detail.Private = c.record.detail.Private || inner.record.OwnerID != ""
		c.inner.waits[inner.record.ID] = inner.record.ID
	}
	return tool.Answer{ExecutionID: running.ID, Status: tool.StatusPending}
}

// stopLongInside cancels waiting code if it waits for long calls, and hangs up on those.
func (s *Service) stopLongInside(ctx context.Context, caller *access.Caller, r *record) (stopped bool, err error) {
	awaited, err := s.awaitedBy(ctx, r)
	long := slices.DeleteFunc(awaited, func(inner *record) bool { return !inner.runsLong() })
	if err != nil || len(long) == 0 {
		return false, err
	}
	// The code goes first, or it would go on with their errors.
	if err := s.stop(ctx, r, tool.StatusFailed, errStopped); err != nil || unfinished(r.Status) {
		return false, err
	}
	for _, inner := range long {
		if _, err := s.stopRunning(ctx, caller, inner); err != nil && !tool.HasCode(err, tool.CodeConflict) {
			return true, err
		}
	}
	return true, nil
}
