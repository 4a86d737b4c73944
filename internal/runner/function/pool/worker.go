package pool

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/runner/function/confine"
	"github.com/errand-run/errand/internal/runner/function/wire"
)

// Argument is what tells the executable that it is a worker.
const Argument = "function-worker"

const startTimeout = 30 * time.Second

// Why a worker ended, if not by a fault of its own.
var (
	ErrMemory = errors.New("the worker ran out of memory")
	ErrClosed = errors.New("the server is shutting down")
)

// Worker is one process. It serves one workspace, and one call at a time.
type Worker struct {
	*wire.Conn
	child   *confine.Child
	pipes   []*os.File
	stderr  *os.File
	group   *group
	reason  atomic.Pointer[error]
	collect sync.Once

	// The pool's lock guards these.
	since  time.Time // when it last became idle
	slow   bool      // not about to be free
	memory int64
	// room counts a busy worker against its caller's share, and charged is how much it holds.
	room    *budget.Lease
	charged int64
}

func startWorker() (*Worker, error) {
	w := &Worker{memory: assumedBytes}
	var readers, writers [3]*os.File
	for i := range readers {
		var err error
		if readers[i], writers[i], err = os.Pipe(); err != nil {
			closeAll(w.pipes...)
			return nil, err
		}
		w.pipes = append(w.pipes, readers[i], writers[i])
	}
	// With a second processor idle, the Go scheduler leaves a worker's thread alone while it waits for a call.
	env := []string{"GOMAXPROCS=2", "GOTRACEBACK=none", "GODEBUG=containermaxprocs=0,updatemaxprocs=0", "TZ=UTC"}
	child, err := confine.Start(Argument, env, readers[0], writers[1], writers[2])
	if err != nil {
		closeAll(w.pipes...)
		return nil, err
	}
	closeAll(readers[0], writers[1], writers[2])
	w.child, w.stderr, w.Conn = child, readers[2], wire.NewConn(readers[1], writers[0])

	defer time.AfterFunc(startTimeout, func() { w.Kill(errors.New("it was not ready in time")) }).Stop()
	frame, err := w.Read()
	if err != nil || frame.Kind != wire.Ready {
		return nil, w.End()
	} else if len(frame.Head) > 0 {
		w.Kill(errors.New(string(frame.Head)))
		return nil, w.End()
	}
	return w, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// Kill ends the process, so that reading and writing fail. The first reason is the one that End gives.
func (w *Worker) Kill(reason error) {
	w.reason.CompareAndSwap(nil, &reason)
	w.child.Kill()
}

// End kills and collects the process, and says why it ended.
func (w *Worker) End() error {
	w.collect.Do(func() {
		w.child.Kill()
		state := w.child.Wait()
		said, _ := io.ReadAll(io.LimitReader(w.stderr, 4<<10))
		closeAll(w.pipes...)
		reason := explain(state, string(said))
		w.reason.CompareAndSwap(nil, &reason)
	})
	return *w.reason.Load()
}

// explain reads the last words of the Go runtime, which has no other way to tell that the system refused it memory.
func explain(state, said string) error {
	if strings.Contains(said, "out of memory") || strings.Contains(said, "cannot allocate memory") {
		return ErrMemory
	}
	line, _, _ := strings.Cut(said, "\n")
	return fmt.Errorf("the worker stopped (%s)", strings.TrimSuffix(state+": "+line, ": "))
}
