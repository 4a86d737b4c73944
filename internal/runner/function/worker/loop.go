package worker

import (
	"errors"
	"slices"
	"sort"
	"time"

	"github.com/errand-run/errand/internal/runner/function/engine"
	"github.com/errand-run/errand/internal/runner/function/wire"
)

const maxTimers = 10_000

type timer struct {
	id  int
	due time.Time
}

func (c *call) addTimer(id int, delay time.Duration) error {
	if len(c.timers) >= maxTimers {
		return engine.RangeError("The function passed its limit of 10,000 pending timers.")
	}
	due := c.now().Add(delay)
	index := sort.Search(len(c.timers), func(i int) bool { return c.timers[i].due.After(due) })
	c.timers = slices.Insert(c.timers, index, timer{id, due})
	return nil
}

// writing reports an unanswered write. Even one that nobody awaits is seen through.
func (c *call) writing() bool {
	for _, writes := range c.pending {
		if writes {
			return true
		}
	}
	return false
}

func (c *call) goesOn() bool { return !c.settled || c.writing() || c.awaitsTools() }

// loop feeds replies and timers to the script until the function has settled.
func (w *worker) loop() error {
	c := &w.call
	for c.goesOn() {
		if len(c.timers) == 0 && len(c.pending) == 0 && !c.awaitsTools() {
			return errors.New("The function awaits a promise that nothing can settle: no request or timer is pending.")
		}
		frame := w.nextFrame()
		if frame.Kind == wire.Stop {
			return errors.New("The code waits for a decision.")
		}
		if err := w.deliver(frame); err != nil {
			return err
		}
		for now := c.now(); len(c.timers) > 0 && !c.timers[0].due.After(now) && c.goesOn(); {
			id := c.timers[0].id
			c.timers = c.timers[1:]
			if err := w.engine.Call("fire", engine.Int(id)); err != nil {
				return err
			}
		}
	}
	return w.engine.Call("finish")
}

// nextFrame has the server keep the time, so that the worker has only its pipe to wait on.
func (w *worker) nextFrame() wire.Frame {
	c := &w.call
	var wait uint32
	if len(c.timers) > 0 {
		wait = uint32(max(c.timers[0].due.Sub(c.now())+time.Millisecond-1, 0).Milliseconds())
	}
	switch {
	case c.replayable != nil && len(c.timers) > 0:
		w.send(wire.Frame{Kind: wire.Idle, ID: wait + 1})
	case c.replayable != nil:
		w.send(wire.Frame{Kind: wire.Idle})
	case len(c.timers) > 0:
		w.send(wire.Frame{Kind: wire.Sleep, ID: wait})
	}
	return w.receive()
}

func (w *worker) deliver(frame wire.Frame) error {
	if r := w.call.replayable; r != nil {
		r.clock = max(r.clock, frame.Clock)
	}
	method := "reply"
	switch _, awaited := w.call.pending[frame.ID]; {
	case frame.Kind == wire.Answer:
		method = "answer"
		w.call.replayable.unanswered--
	case frame.Kind == wire.Reply && awaited:
		delete(w.call.pending, frame.ID)
	default:
		return nil
	}
	return w.engine.Call(method, engine.Int(int(frame.ID)), engine.JSON(frame.Head), engine.Binary(frame.Body))
}
