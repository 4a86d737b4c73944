package worker

import (
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/errand-run/errand/internal/runner/function/engine"
	"github.com/errand-run/errand/internal/runner/function/wire"
)

// natives are the host functions that act on the running call. globals/js/host.d.ts describes them.
func (w *worker) natives() []engine.Native {
	return []engine.Native{
		{Name: "succeed", Run: w.succeed},
		{Name: "fail", Run: w.fail},
		{Name: "log", Run: w.log},
		{Name: "setTimer", Run: w.setTimer},
		{Name: "clearTimer", Run: w.clearTimer},
		{Name: "request", Run: w.request},
		{Name: "abort", Run: w.abort},
		{Name: "readClock", Run: w.readClock},
		{Name: "callTool", Run: w.callTool},
	}
}

func (w *worker) succeed(args engine.Args) (engine.Value, error) {
	c := &w.call
	c.settled, c.outputVars, c.traces = true, args.AppendText(nil, 0), args.AppendText(nil, 1)
	if args.Int(2) != 0 {
		c.path = new(args.Text(3))
	}
	if len(c.outputVars)+len(c.traces) > wire.MaxBodyBytes {
		c.fail("The function's outputVars and traces are larger than the limit of 16 MiB. Return less.")
	}
	return engine.Value{}, nil
}

func (w *worker) fail(args engine.Args) (engine.Value, error) {
	w.call.fail(args.Text(0))
	return engine.Value{}, nil
}

func (w *worker) log(args engine.Args) (engine.Value, error) {
	w.call.log(args.AppendText(nil, 0))
	return engine.Value{}, nil
}

func (w *worker) setTimer(args engine.Args) (engine.Value, error) {
	return engine.Value{}, w.call.addTimer(args.Int(0), time.Duration(args.Int(1))*time.Millisecond)
}

func (w *worker) clearTimer(args engine.Args) (engine.Value, error) {
	id := args.Int(0)
	w.call.timers = slices.DeleteFunc(w.call.timers, func(t timer) bool { return t.id == id })
	return engine.Value{}, nil
}

func (w *worker) request(args engine.Args) (engine.Value, error) {
	c := &w.call
	head, body := args.AppendText(nil, 0), args.Bytes(1)
	switch {
	case c.failure != "":
		return engine.Value{}, errors.New("fetch failed: the function has failed already")
	case c.requests >= wire.MaxRequests:
		return engine.Value{}, errors.New("fetch failed: the function passed its limit of 100 requests in one call")
	case len(head) > wire.MaxHeadBytes:
		return engine.Value{}, errors.New("fetch failed: the URL and headers are larger than the limit of 1 MiB")
	case len(body) > wire.MaxBodyBytes:
		return engine.Value{}, errors.New("fetch failed: the body is larger than the limit of 16 MiB")
	}
	var request wire.Request
	if err := json.Unmarshal(head, &request); err != nil {
		return engine.Value{}, err
	}
	if c.pending == nil {
		c.pending = map[uint32]bool{}
	}
	c.requests++
	id := uint32(c.requests)
	c.pending[id] = request.Writes()
	w.send(wire.Frame{Kind: wire.Fetch, ID: id, Head: head, Body: body})
	return engine.Int(c.requests), nil
}

func (w *worker) abort(args engine.Args) (engine.Value, error) {
	id := uint32(args.Int(0))
	if _, pending := w.call.pending[id]; pending {
		delete(w.call.pending, id)
		w.send(wire.Frame{Kind: wire.Abort, ID: id})
	}
	return engine.Value{}, nil
}
