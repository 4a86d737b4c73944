package store

import (
	"time"

	"github.com/errand-run/errand/internal/tool"
)

// An execution's DueAt is when it next needs attention, and its status says for what: a running call is given up,
// a waiting one expires, and one that has ended frees its key.
const (
	// dueNever is that of an ended call without a key, which may be pruned.
	dueNever Time = 0
	// These lie in the past, so that the next sweep ends the waiting call, and they say why.
	dueErased Time = 1
	dueVoided Time = 2
)

// RunFor makes the call a running one, which is given up after limit.
func (e *Execution) RunFor(limit time.Duration) {
	e.Status, e.DueAt = tool.StatusRunning, Now().Add(limit)
}

// WaitFor makes the call a waiting one, which expires after limit.
func (e *Execution) WaitFor(limit time.Duration) {
	e.Status, e.DueAt = tool.StatusPending, Now().Add(limit)
}

// EndAs gives the call its last status. If it has a key, it holds that for keyLife.
func (e *Execution) EndAs(status tool.Status, keyLife time.Duration) {
	e.Status, e.DueAt = status, dueNever
	if e.Key != "" {
		e.DueAt = Now().Add(keyLife)
	}
}

// WaitedTooLong reports whether the call waits though it may no longer be decided.
func (e *Execution) WaitedTooLong() bool { return e.Status == tool.StatusPending && e.DueAt <= Now() }

// IsErased reports whether the call waits though a person whom it concerns has been removed.
func (e *Execution) IsErased() bool { return e.Status == tool.StatusPending && e.DueAt == dueErased }

// IsVoided reports whether the call waits on a tool that has changed since.
func (e *Execution) IsVoided() bool { return e.Status == tool.StatusPending && e.DueAt == dueVoided }

// KeyLapsed reports whether the call has ended, and its key may be used again.
func (e *Execution) KeyLapsed(now Time) bool {
	return e.Status != tool.StatusRunning && e.Status != tool.StatusPending && e.DueAt <= now
}
