package mcpcall

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/errand-run/errand/internal/mcpwire"
	"github.com/errand-run/errand/internal/runner/localserver"
	"github.com/errand-run/errand/internal/tool"
)

const (
	// startTimeout is how long a program has to answer the handshake. It may first have to install itself.
	startTimeout = 80 * time.Second
	// restartPause keeps a program that cannot start from being started for every call.
	restartPause = time.Second
	// shownErrorBytes is how much of a program's error output goes into a message.
	shownErrorBytes = 1200
)

// Local describes one connection's server, which is a program on this machine.
type Local struct {
	Pool    *localserver.Pool
	Owner   localserver.Owner
	Command *localserver.Command
	// Variables gives the program's environment. accessToken is empty unless the connection uses OAuth.
	Variables func(folder, accessToken string) []string
	// Secrets are the credentials among the variables.
	Secrets []string
	// Parallel says that the program is safe when writes overlap with other calls.
	Parallel bool
}

// OpenLocal starts nothing: the program runs from the first request on.
func OpenLocal(local Local) *tool.Session {
	over := &localTransport{Local: local, starting: make(chan struct{}, 1), turns: newTurns()}
	session := newSession(over, nil, strings.Join(local.Command.Args, " "), local.Secrets)
	session.Busy = over.running
	return session
}

// localTransport keeps a program running for as long as it is used, and starts it again after it has ended.
type localTransport struct {
	Local
	current atomic.Pointer[pipe]
	// starting is a lock that a caller can stop waiting for.
	starting chan struct{}
	turns    turns
}

func (t *localTransport) ask(ctx context.Context, from asker, question request) (answer, error) {
	if question.method == mcpwire.MethodCallTool && !t.Parallel {
		release, err := t.turns.await(ctx, question.write)
		if err != nil {
			return answer{}, unsentError{err}
		}
		defer release()
	}
	running, err := t.hold(ctx, from.accessToken)
	if err != nil {
		return answer{}, unsentError{withErrorOutput(err, running, from)}
	}
	defer running.process.Release()
	select {
	case <-running.ready:
		err = running.startErr
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return answer{}, unsentError{withErrorOutput(err, running, from)}
	}
	if question.method == mcpwire.MethodCallTool {
		running.serve(from.caller)
	}
	got, err := running.exchange(ctx, running.version, question)
	if err == nil {
		err = from.memory.Grow(int64(len(got.result)))
	}
	if _, refused := errors.AsType[*refusal](err); err == nil || refused {
		return got, err
	}
	if unsent, ok := errors.AsType[unsentError](err); ok {
		return got, unsentError{withErrorOutput(unsent.error, running, from)}
	}
	return got, withErrorOutput(err, running, from)
}

// hold gives a running program, which the caller must release. With an error it gives the program that failed, if any.
func (t *localTransport) hold(ctx context.Context, accessToken string) (*pipe, error) {
	select {
	case t.starting <- struct{}{}:
		defer func() { <-t.starting }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if last := t.current.Load(); last != nil && last.accessToken == accessToken {
		if last.failedJustNow() {
			return last, last.startErr
		}
		if last.process.Hold() {
			return last, nil
		}
	}
	process, err := t.Pool.Start(ctx, t.Owner, t.Command, func(folder string) []string { return t.Variables(folder, accessToken) })
	if err != nil {
		return nil, err
	}
	started := openPipe(process, accessToken)
	t.current.Store(started)
	return started, nil
}

func (t *localTransport) running() bool {
	last := t.current.Load()
	if last == nil {
		return false
	}
	select {
	case <-last.ended:
		return false
	default:
		return true
	}
}

func (t *localTransport) close() {
	if last := t.current.Swap(nil); last != nil {
		last.process.Retire()
	}
}

// shakeHands agrees on a revision. No caller's deadline ends it, so a slow start still serves the next call.
// The handshake comes before the stateless probe, since some older programs end at a request that they do not know.
func (p *pipe) shakeHands() {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	got, err := p.exchange(ctx, "", initialize())
	if err == nil {
		if p.version, err = agreedVersion(got); err == nil {
			err = p.write(ctx, mcpwire.Message{Method: mcpwire.MethodInitialized})
		}
	} else if _, refused := errors.AsType[*refusal](err); refused {
		found, _ := p.exchange(ctx, mcpwire.Stateless, request{method: mcpwire.MethodDiscover})
		if offersStateless(found.result, "supportedVersions") {
			p.version, err = mcpwire.Stateless, nil
		}
	}
	if err != nil {
		p.process.Stop()
		<-p.process.Done()
	}
	p.startErr, p.readyAt = err, time.Now()
	close(p.ready)
}

func (p *pipe) failedJustNow() bool {
	select {
	case <-p.ready:
		return p.startErr != nil && time.Since(p.readyAt) < restartPause
	default:
		return false
	}
}

// programError is a failure of a local program.
type programError struct {
	cause error
	// said is the end of its error output, masked.
	said string
}

func (e *programError) Unwrap() error { return e.cause }

func (e *programError) Error() string {
	if e.said == "" {
		return e.cause.Error()
	}
	return e.cause.Error() + ". Its error output ends: " + e.said
}

// fault is the error as a caller reads it.
func (e *programError) fault(unsent bool) *tool.Error {
	switch {
	case unsent:
		return tool.Errorf(tool.CodeConnectionFailed, "The local MCP server is not running: %s", e)
	case errors.Is(e.cause, context.DeadlineExceeded):
		return tool.Errorf(tool.CodeTimeout, "The local MCP server did not answer in time: %s", e)
	}
	return tool.Errorf(tool.CodeNoAnswer, "The local MCP server gave no answer: %s", e)
}

func withErrorOutput(err error, of *pipe, from asker) error {
	if _, worded := errors.AsType[*tool.Error](err); worded {
		return err
	}
	failure := &programError{cause: err}
	if of != nil {
		said := strings.TrimSpace(from.mask.Text(of.errorOutputFor(from.caller)))
		failure.said = strings.ToValidUTF8(said[max(0, len(said)-shownErrorBytes):], "")
	}
	return failure
}
