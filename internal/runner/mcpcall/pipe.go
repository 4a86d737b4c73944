package mcpcall

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/errand-run/errand/internal/egress"
	"github.com/errand-run/errand/internal/mcpwire"
	"github.com/errand-run/errand/internal/runner/localserver"
)

// pingTimeout is how long a program that left a call unanswered has to show that it still lives.
const pingTimeout = 10 * time.Second

var errProgramEnded = errors.New("it has ended")

// pipe is the conversation with one run of a program: a message on each line of its standard input and output.
type pipe struct {
	process     *localserver.Process
	accessToken string

	// ready is closed when the handshake is over, and the three fields below it are set.
	ready    chan struct{}
	readyAt  time.Time
	startErr error
	version  string

	// writing is a lock that a caller can stop waiting for.
	writing chan struct{}
	// ended is closed when no more answers can come, and endErr says why.
	ended  chan struct{}
	endErr error

	mu      sync.Mutex
	lastID  int64
	waiting map[int64]chan mcpwire.Message
	// callers are the first two whose tool calls the program got, which is enough to tell whether it is shared.
	callers []string
}

func openPipe(process *localserver.Process, accessToken string) *pipe {
	p := &pipe{
		process: process, accessToken: accessToken, waiting: map[int64]chan mcpwire.Message{},
		ready: make(chan struct{}), writing: make(chan struct{}, 1), ended: make(chan struct{}),
	}
	go p.read()
	held := process.Hold()
	go func() {
		if p.shakeHands(); held {
			process.Release()
		}
	}()
	return p
}

// serve notes that the program is about to get a tool call of this caller.
func (p *pipe) serve(caller string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.callers) < 2 && !slices.Contains(p.callers, caller) {
		p.callers = append(p.callers, caller)
	}
}

// errorOutputFor is what a caller may read of the program's error output. Programs log their inputs and results,
// so once it has served anyone else, that is only how it ended.
func (p *pipe) errorOutputFor(caller string) string {
	output := p.process.ErrorOutput() // read first, so that everyone who caused it is already noted
	p.mu.Lock()
	defer p.mu.Unlock()
	if slices.ContainsFunc(p.callers, func(served string) bool { return served != caller }) {
		return localserver.Ending(output)
	}
	return output
}

// read hands each answer to the call that waits for it. Lines that are no messages, such as a banner, are passed over.
func (p *pipe) read() {
	lines := bufio.NewScanner(p.process.Output)
	lines.Buffer(nil, egress.MaxReplyBytes)
	for lines.Scan() {
		for _, message := range parseMessages(bytes.Clone(lines.Bytes())) {
			p.receive(message)
		}
	}
	p.endErr = errProgramEnded
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		p.endErr = egress.ErrTooLarge
	}
	p.process.Stop()
	_ = p.process.Output.Close()
	<-p.process.Done() // its error output is then whole
	close(p.ended)
}

func (p *pipe) receive(message mcpwire.Message) {
	if message.Method != "" {
		if message.ID != nil {
			p.tell(replyTo(message))
		}
		return
	}
	id, _ := strconv.ParseInt(string(message.ID), 10, 64) // no request has the id 0
	p.mu.Lock()
	defer p.mu.Unlock()
	if waiter := p.waiting[id]; waiter != nil {
		delete(p.waiting, id)
		waiter <- message
	}
}

// tell sends a message that no call waits for, and that may be lost.
func (p *pipe) tell(message mcpwire.Message) {
	ctx, cancel := context.WithTimeout(context.Background(), courtesyTimeout)
	defer cancel()
	_ = p.write(ctx, message)
}

// write sends a message. After an error the program has not seen the end of its line, and so has not acted on it.
func (p *pipe) write(ctx context.Context, message mcpwire.Message) error {
	line := message.JSON()
	// JSON has line breaks only between values, where a space does as well.
	for i, char := range line {
		if char == '\n' || char == '\r' {
			line[i] = ' '
		}
	}
	select {
	case p.writing <- struct{}{}:
		defer func() { <-p.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := cmp.Or(ctx.Err(), egress.Permitted(ctx)); err != nil {
		return err
	}
	deadline, _ := ctx.Deadline()
	_ = p.process.Input.SetWriteDeadline(deadline) // a closed pipe fails the write too
	written, err := p.process.Input.Write(append(line, '\n'))
	if err == nil {
		return nil
	}
	// Half a line would spoil the next, and a program that takes no input is of no use.
	p.process.Stop()
	if written >= len(line) {
		return nil // some programs take the end of their input for the end of a line
	}
	return errProgramEnded
}

func (p *pipe) exchange(ctx context.Context, version string, question request) (answer, error) {
	arrived := make(chan mcpwire.Message, 1)
	p.mu.Lock()
	p.lastID++
	id := p.lastID
	p.waiting[id] = arrived
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.waiting, id)
	}()
	message := mcpwire.Message{ID: strconv.AppendInt(nil, id, 10), Method: question.method, Params: question.paramsIn(version)}
	if err := p.write(ctx, message); err != nil {
		return answer{}, unsentError{err}
	}
	select {
	case response := <-arrived:
		return answer{}.from(response)
	case <-p.ended:
		if len(arrived) > 0 {
			return answer{}.from(<-arrived)
		}
		return answer{}, p.endErr
	case <-ctx.Done():
		if question.method == mcpwire.MethodCallTool || question.method == mcpwire.MethodListTools {
			go p.giveUp(message, version)
		}
		return answer{}, ctx.Err()
	}
}

// giveUp cancels a request, and stops a program that hangs. One that may be working on an earlier call is left alone.
func (p *pipe) giveUp(unanswered mcpwire.Message, version string) {
	p.tell(cancellation(unanswered.ID))
	p.mu.Lock()
	lastBefore := p.lastID
	p.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), pingTimeout)
	defer cancel()
	if _, err := p.exchange(ctx, version, request{method: mcpwire.MethodPing}); !errors.Is(err, context.DeadlineExceeded) {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for id := range p.waiting {
		if id <= lastBefore {
			return
		}
	}
	p.process.Stop()
}
