package function

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/runner/function/wire"
	"github.com/errand-run/errand/internal/tool"
)

// callsAtOnce is how many of one call's tools run side by side. The others queue.
const callsAtOnce = 10

// steps leads a replayable call. It hands the worker one frame at a time and keeps each, so that a second run on
// the same frames reaches the same point. Only the session's own goroutine touches it, except for its channels.
type steps struct {
	*journal
	calls uint32
	// underWay counts the requests and tools that will send an arrival.
	underWay int
	arrivals chan arrival
	// queued holds the calls that no goroutine has taken yet. callers counts those goroutines, which take one call after
	// another, since a new one spends long on growing its stack.
	queued  chan func()
	callers int
	// over is closed when nobody takes arrivals any more.
	over chan struct{}
	// waits maps the calls that wait for a person to their executions.
	waits     map[uint32]string
	suspended bool
}

// arrival is a frame for the worker, or else the news that a call waits. Its memory lasts until taken is closed.
type arrival struct {
	frame    wire.Frame
	waitsFor string
	taken    chan struct{}
}

// startSteps returns the frame that starts the call.
func (s *session) startSteps(inputVars []byte) (wire.Frame, error) {
	var earlier []byte
	if resumed := s.inner.Resumed; resumed != nil {
		earlier = slices.Clip(resumed.Journal)
	}
	j, first, err := openJournal(earlier, s.call.Memory.Inner())
	s.steps = &steps{
		journal: j, arrivals: make(chan arrival), queued: make(chan func(), wire.MaxToolCalls),
		over: make(chan struct{}), waits: map[uint32]string{},
	}
	first.Head, first.Body = slices.Concat(first.Head, s.key), inputVars
	return first, err
}

// step handles a frame of a replayable call. In a replay, nothing that it asks for is done again.
func (s *session) step(ctx context.Context, frame wire.Frame) error {
	st := s.steps
	if frame.Kind == wire.Idle {
		return s.answerIdle(ctx, frame.ID)
	}
	st.note(frame)
	switch {
	case frame.Kind == wire.Abort:
		s.requests.abort(frame.ID)
	case frame.Kind == wire.Fetch && st.replaying():
		s.requests.cancels = append(s.requests.cancels, func() {})
	case frame.Kind == wire.Fetch:
		st.underWay++
		return s.startFetch(ctx, frame)
	case frame.Kind != wire.Call || frame.ID != st.calls+1 || frame.ID > wire.MaxToolCalls:
		return errProtocol
	case st.replaying():
		st.calls++
	default:
		st.calls++
		s.requests.sent.Store(true)
		return s.startCall(ctx, frame)
	}
	return nil
}

func (s *session) startCall(ctx context.Context, frame wire.Frame) error {
	// The worker has its input no longer, so it counts here while the call queues.
	memory := s.call.Memory.Inner()
	if err := memory.Grow(int64(len(frame.Head) + len(frame.Body))); err != nil {
		memory.Release()
		return err
	}
	s.steps.await(ctx, frame.ID, memory, func(ctx context.Context) tool.Answer {
		return s.inner.Call(ctx, string(frame.Head), frame.Body)
	})
	return nil
}

// await gets the answer to one call in the background. A call that still queues when the code ends is never made.
func (st *steps) await(ctx context.Context, id uint32, memory *budget.Lease, get func(context.Context) tool.Answer) {
	st.underWay++
	if st.callers < callsAtOnce {
		st.callers++
		go func() {
			for call := range st.queued {
				call()
			}
		}()
	}
	st.queued <- func() {
		defer memory.Release()
		select {
		case <-st.over:
			return
		default:
		}
		answer := get(budget.NewContext(ctx, memory))
		if answer.Status == tool.StatusPending {
			st.hand(arrival{frame: wire.Frame{ID: id}, waitsFor: answer.ExecutionID})
			return
		}
		head, _ := json.Marshal(&answer, jsontext.AllowInvalidUTF8(true)) // nothing else can fail
		st.hand(arrival{frame: wire.Frame{Kind: wire.Answer, ID: id, Head: head, Body: answer.Output}})
	}
}

// hand returns once the arrival is used, or never will be.
func (st *steps) hand(a arrival) {
	a.taken = make(chan struct{})
	select {
	case st.arrivals <- a:
		<-a.taken
	case <-st.over:
	}
}

// answerIdle gives the worker its next frame. timer is the Idle's ID.
func (s *session) answerIdle(ctx context.Context, timer uint32) error {
	st := s.steps
	wasReplaying := st.replaying()
	if earlier, err := st.idle(); err != nil {
		return err
	} else if earlier != nil {
		return s.worker.Write(*earlier)
	}
	if inner := s.inner; wasReplaying {
		for _, id := range slices.Sorted(maps.Keys(inner.Resumed.Waits)) {
			st.await(ctx, id, s.call.Memory.Inner(), func(ctx context.Context) tool.Answer {
				return inner.Reread(ctx, inner.Resumed.Waits[id])
			})
		}
		timer = 0 // the decision comes before the timers that fell due during the wait
	}
	s.noteWaiting()
	var due <-chan time.Time
	if timer > 0 {
		due = time.After(time.Duration(timer-1) * time.Millisecond)
	}
	for st.underWay > 0 || len(st.waits) == 0 {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-due:
			return s.tell(wire.Frame{Kind: wire.Wake})
		case a := <-st.arrivals:
			st.underWay--
			if a.waitsFor == "" {
				defer close(a.taken)
				return s.tell(a.frame)
			}
			st.waits[a.frame.ID] = a.waitsFor
			close(a.taken)
		}
	}
	if st.writer == nil {
		return errNotKept
	}
	st.suspended = true
	return s.worker.Write(wire.Frame{Kind: wire.Stop})
}

func (s *session) tell(frame wire.Frame) error {
	frame.Clock = time.Now().UnixMilli()
	s.steps.keep(frame)
	return s.worker.Write(frame)
}

func (s *session) suspension() tool.Result {
	return tool.Result{Status: tool.StatusPending, Suspension: &tool.Suspension{
		Journal: s.steps.content.Bytes(), Waits: s.steps.waits, Wrote: s.requests.wrote.Load(),
	}}
}
