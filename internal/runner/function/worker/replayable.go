package worker

import (
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"strconv"
	"time"

	"github.com/errand-run/errand/internal/runner/function/engine"
	"github.com/errand-run/errand/internal/runner/function/wire"
)

// readsPerMillisecond lets a loop that waits for the clock end, and the same way each time.
const readsPerMillisecond = 1000

// replayable is the clock and the chance of a call that may be run again, and the tools that it called.
type replayable struct {
	clock      int64
	clockReads int
	random     *mathrand.ChaCha8
	mathSeed   uint64

	calls      int
	unanswered int
}

func newReplayable(seed [wire.SeedBytes]byte, clock int64) *replayable {
	random := mathrand.NewChaCha8(seed)
	return &replayable{clock: clock, random: random, mathSeed: random.Uint64()}
}

func (c *call) now() time.Time {
	if c.replayable == nil {
		return time.Now()
	}
	return time.UnixMilli(c.replayable.clock)
}

// Read gives the call its random bytes.
func (c *call) Read(p []byte) (int, error) {
	if c.replayable == nil {
		return rand.Read(p)
	}
	return c.replayable.random.Read(p)
}

func (w *worker) readClock(engine.Args) (engine.Value, error) {
	r := w.call.replayable
	if r == nil {
		return engine.Value{}, nil
	}
	r.clockReads++
	if r.clockReads%readsPerMillisecond == 0 {
		r.clock++
	}
	return engine.JSON(strconv.AppendInt(nil, r.clock, 10)), nil
}

func (w *worker) callTool(args engine.Args) (engine.Value, error) {
	r := w.call.replayable
	name, input := args.AppendText(nil, 0), args.AppendText(nil, 1)
	switch {
	case w.call.failure != "":
		return engine.Value{}, errors.New("no tool is called, since the code has failed already")
	case r.calls >= wire.MaxToolCalls:
		return engine.Value{}, fmt.Errorf("the code passed its limit of %d calls of tools", wire.MaxToolCalls)
	case len(name) > wire.MaxHeadBytes || len(input) > wire.MaxBodyBytes:
		return engine.Value{}, errors.New("the input is larger than the limit of 10 MiB")
	}
	r.calls++
	r.unanswered++
	w.send(wire.Frame{Kind: wire.Call, ID: uint32(r.calls), Head: name, Body: input})
	return engine.Int(r.calls), nil
}

// awaitsTools reports a tool that has not answered. Code that succeeds sees even one that it did not await through.
func (c *call) awaitsTools() bool {
	return c.replayable != nil && c.replayable.unanswered > 0 && c.failure == ""
}
