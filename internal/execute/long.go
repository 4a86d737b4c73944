package execute

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/file"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// UsualPatience is how long a caller stays with a long call unless it says otherwise.
const UsualPatience = tool.ConnectionTimeout

var (
	errNoMoreLongCalls = &tool.Error{Code: tool.CodeUnavailable, RetryAfter: 5 * time.Second,
		Message: "This server is stopping, and starts no more long calls. Try again shortly."}
	errWriteStopped = tool.Errorf(tool.CodeCancelled, "The requester cancelled this call while it ran, and it may "+
		"still have taken effect. Check the service before trying again.")
	errStopped = tool.Errorf(tool.CodeCancelled, "The requester cancelled this call while it ran.")
)

// timeout is how long the tool may take. Only a caller that can be told "running" gets more than 30 seconds.
func (c *call) timeout() time.Duration {
	definition := c.prepared.Definition
	if c.found.Connection != nil {
		definition = c.found.Definition // with what the connection says of it
	}
	if c.request.Patience == nil {
		return definition.Timeout()
	}
	return definition.LongTimeout()
}

func (c *call) isLong() bool { return c.timeout() > tool.ConnectionTimeout }

// longCall joins a call that runs by itself to the request that waits for it.
type longCall struct {
	// began gets the call as it stands once it is on disk.
	began chan *Execution
	// claimed is set by whichever comes first: the tool's end, or its caller's leaving.
	claimed atomic.Bool
	// outlasted says that the caller left first. Only the call's own goroutine uses it.
	outlasted bool
}

// longCalls counts the long calls under way on this node.
type longCalls struct {
	mu       sync.Mutex
	stopping bool
	count    int
	ended    broadcast
}

func (l *longCalls) begin() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.stopping {
		l.count++
	}
	return !l.stopping
}

func (l *longCalls) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count--
	l.ended.send()
}

func (l *longCalls) refused() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stopping
}

// stop lets no more begin, and says how many are left.
func (l *longCalls) stop() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopping = true
	return l.count
}

// FinishLongCalls refuses new long calls, and returns once those under way have ended.
func (s *Service) FinishLongCalls() {
	for {
		ended := s.long.ended.next()
		left := s.long.stop()
		if left == 0 {
			return
		}
		s.Log.Info("waiting for long calls before stopping; a second signal stops at once", "calls", left)
		<-ended
	}
}

type outcome struct {
	execution *Execution
	err       error
}

// sender records a call's intent and performs it.
type sender func(context.Context) (*Execution, error)

// carryOut runs send. A long call runs by itself, and is answered as running if it outlasts its caller's patience.
func (c *call) carryOut(ctx context.Context, send sender) (*Execution, error) {
	if !c.isLong() {
		return send(ctx)
	}
	patience := time.NewTimer(*c.request.Patience)
	defer patience.Stop()
	ended, err := c.detach(ctx, send)
	if err != nil {
		return nil, err
	}
	var running *Execution
	select {
	case early := <-ended:
		return early.execution, early.err
	case running = <-c.long.began:
	}
	select {
	case last := <-ended:
		return last.execution, last.err
	case <-patience.C:
	case <-ctx.Done():
	}
	if c.long.claimed.CompareAndSwap(false, true) {
		return running, nil
	}
	last := <-ended
	return last.execution, last.err
}

// detach starts send with memory of its own, since the request's is given back when that is answered.
func (c *call) detach(ctx context.Context, send sender) (<-chan outcome, error) {
	s, requests, own := c.service, c.run.Memory, c.run.Memory.Sibling()
	err := own.Grow(int64(len(c.run.Input)))
	if err == nil && len(c.run.Files.Named) > 0 {
		err = file.MakeRoom(own)
	}
	if err == nil && !s.long.begin() {
		err = errNoMoreLongCalls
	}
	if err != nil {
		own.Release()
		return nil, err
	}
	c.run.Memory, c.run.Input = own, bytes.Clone(c.run.Input)
	c.long, c.record.detail.Long = &longCall{began: make(chan *Execution, 1)}, true
	ctx = budget.NewContext(context.WithoutCancel(ctx), own)
	ended := make(chan outcome, 1)
	go func() {
		defer s.long.end()
		started := time.Now()
		execution, err := c.sendGuarded(ctx, send)
		if c.long.outlasted && c.waiting == nil { // an approved call tells of its own end
			c.observe(ctx, started, execution)
		} else if !c.long.outlasted && execution != nil {
			execution.Output = bytes.Clone(execution.Output) // it may lie in a buffer that the lease lent
			_ = requests.Grow(int64(len(execution.Output)))  // it is counted if it fits, and given either way
		}
		own.Release()
		ended <- outcome{execution, err}
	}()
	return ended, nil
}

// sendGuarded does for a long call what the HTTP server does for others. The sweep ends its record.
func (c *call) sendGuarded(ctx context.Context, send sender) (e *Execution, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.service.Log.Error("a long call panicked", "execution", c.run.ID,
				"panic", c.run.Mask.Text(fmt.Sprint(cause)), "stack", string(debug.Stack()))
			e, err = nil, errors.New("a long call panicked")
		}
	}()
	return send(ctx)
}

// attemptsUntilCancelled is attempts for a call that its requester may cancel, on any node.
func (c *call) attemptsUntilCancelled(ctx context.Context) (tool.Result, error) {
	if c.long == nil {
		return c.attempts(ctx)
	}
	running := c.service.answer(&c.record)
	if c.waiting != nil {
		running.History = c.record.history()
	}
	c.long.began <- running

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go c.service.watchForCancel(ctx, c.record.ID, cancel)
	result, err := c.attempts(ctx)
	c.long.outlasted = !c.long.claimed.CompareAndSwap(false, true)
	if cancelled := errors.Is(context.Cause(ctx), errStopped); cancelled && result.Status == tool.StatusUnknown {
		result.Error = errWriteStopped
	} else if cancelled && result.Status == tool.StatusFailed {
		result.Error = errStopped
	}
	return result, err
}

func (s *Service) watchForCancel(ctx context.Context, id store.Serial, cancel context.CancelCauseFunc) {
	var otherNodes <-chan time.Time
	if s.Store.Shared() {
		otherNodes = time.Tick(time.Second)
	}
	for ctx.Err() == nil {
		changed := s.changed.of(id).next()
		r, err := openRecord(s.Store.Execution(context.WithoutCancel(ctx), id))
		if err == nil && r.detail.Error != nil && r.detail.Error.Code == tool.CodeCancelled {
			cancel(errStopped)
		}
		select {
		case <-changed:
		case <-otherNodes:
		case <-ctx.Done():
		}
	}
}

func (r *record) runsLong() bool { return r.Status == tool.StatusRunning && r.detail.Long }

// stopRunning ends the record of a long call. Its node then hangs up, and if it learnt more by then, says so.
func (s *Service) stopRunning(ctx context.Context, caller *access.Caller, r *record) (*Execution, error) {
	if r.detail.Write {
		r.end(tool.StatusUnknown, errWriteStopped, true)
	} else {
		r.end(tool.StatusFailed, errStopped, false)
	}
	moved, err := s.transition(r, tool.StatusRunning)
	if err != nil {
		return nil, err
	}
	execution, err := s.Get(ctx, caller, r.ID.String(), Reading{})
	if err == nil && !moved {
		return nil, tool.Errorf(tool.CodeConflict, "This call has ended: its status is %s.", execution.Status)
	}
	return execution, err
}
