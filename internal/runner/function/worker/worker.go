// Package worker is the process that runs functions. It confines itself, and then
// knows the world only through the frames that the server sends it.
package worker

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/errand-run/errand/internal/runner/function/confine"
	"github.com/errand-run/errand/internal/runner/function/engine"
	"github.com/errand-run/errand/internal/runner/function/globals"
	"github.com/errand-run/errand/internal/runner/function/wire"
)

// MemoryMessage is the error of a call that passed the memory limit.
const MemoryMessage = "The function passed its memory limit of 128 MiB. Work on less data at a time."

type worker struct {
	server   *wire.Conn
	engine   *engine.Engine
	programs programs
	// blank is the world before any program; ready is the image that the engine holds untouched, if any.
	blank, ready *engine.Image
	call         call
}

// Main serves calls until the server goes away. It does not return.
func Main() {
	w := &worker{server: wire.NewConn(pipes{}, pipes{})}
	if err := w.start(); err != nil {
		w.send(wire.Frame{Kind: wire.Ready, Head: []byte(err.Error())})
		os.Exit(1)
	}
	w.send(wire.Frame{Kind: wire.Ready})
	for {
		// Any other frame comes late for a call that has ended.
		switch frame := w.receive(); frame.Kind {
		case wire.Run:
			w.serve(string(frame.Head), frame.Body, nil)
		case wire.RunReplayable:
			seed, key := [wire.SeedBytes]byte(frame.Head), frame.Head[wire.SeedBytes:]
			w.serve(string(key), frame.Body, newReplayable(seed, frame.Clock))
		}
	}
}

func (w *worker) start() (err error) {
	time.Local = time.UTC
	debug.SetMemoryLimit(64 << 20)
	if err := confine.Self(); err != nil {
		return err
	}
	if w.engine, err = engine.Open(); err != nil {
		return err
	}
	w.blank, err = globals.Install(w.engine, w.natives(), &w.call, func() { w.call.varies = true })
	return err
}

func (w *worker) send(frame wire.Frame) {
	if w.server.Write(frame) != nil {
		os.Exit(0)
	}
}

func (w *worker) receive() wire.Frame {
	frame, err := w.server.Read()
	if err != nil {
		os.Exit(0)
	}
	return frame
}

func (w *worker) serve(key string, input []byte, replayable *replayable) {
	w.call = call{replayable: replayable}
	spent := w.runGuarded(key, input)
	outcome, output := w.call.result()
	outcome.Spent = spent
	var head []byte
	if outcome != (wire.Outcome{}) {
		head, _ = json.Marshal(&outcome) // its strings are valid UTF-8
	}
	w.send(wire.Frame{Kind: wire.Done, Head: head, Body: output})
	if spent {
		os.Exit(0)
	}
	// This wipes the call's data, and readies the likeliest next call while the server answers this one.
	w.call = call{}
	w.ready = w.blank
	if last := w.programs.find(key); last != nil && last.image != nil {
		w.ready = last.image
	}
	w.engine.Restore(w.ready)
}

// runGuarded reports whether the engine broke.
func (w *worker) runGuarded(key string, input []byte) (spent bool) {
	defer func() {
		cause := recover()
		if spent = cause != nil; !spent {
			return
		}
		w.call.failure = fmt.Sprintf("The JavaScript engine stopped: %v", cause)
		// The C library panics with a text that ends in "OOM" when the system refuses it more stack.
		if err, _ := cause.(error); errors.Is(err, engine.ErrMemory) || strings.HasSuffix(strings.TrimSpace(w.call.failure), "OOM") {
			w.call.failure = MemoryMessage
		}
	}()
	if err := w.run(key, input); err != nil {
		w.call.fail(err.Error())
	}
	return false
}

func (w *worker) run(key string, input []byte) error {
	if err := w.load(key); err != nil {
		return err
	}
	inputVars, exact := engine.JSON(input), globals.HasInexactNumber(input)
	if exact {
		inputVars = engine.Text(input)
	}
	if err := w.engine.Call("run", inputVars, engine.Flag(exact), engine.Flag(w.call.replayable != nil)); err != nil {
		return err
	}
	return w.loop()
}
