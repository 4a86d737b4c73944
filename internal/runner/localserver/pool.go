// Package localserver runs the programs that connector files name as MCP servers.
//
// Each is started through two more runs of this executable. The first, the keeper, stays: it ends the program
// and all its children when Errand stops or dies, or when they outgrow their memory. The second confines itself
// and then becomes the program.
package localserver

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/errand-run/errand/internal/tool"
)

// Command is a program as its connector file describes it.
type Command struct {
	Args []string
	// Read and Write are the paths that it may use besides the system's programs and its own folder.
	Read, Write []string
	Unconfined  bool
	MemoryBytes int64
	// IdleFor is how long it keeps running without a call.
	IdleFor time.Duration
}

// Options are the operator's.
type Options struct {
	// Dir holds a folder for each connection.
	Dir string
	// Private paths can be neither read nor written, and Fixed ones cannot be written, whatever a file says.
	Private, Fixed []string
	// Max is how many programs may run at once.
	Max int
}

// Pool holds a node's running programs. It is safe for concurrent use.
type Pool struct {
	options Options

	mu      sync.Mutex
	running map[Owner]*Process
	closed  bool
}

// Owner says by ids whose process and folder it is. Environment is empty for main.
type Owner struct{ Connection, Environment string }

// mainFolder stands in a connection's folder beside one for each other environment, which is named by its id.
const mainFolder = "main"

// NewPool starts nothing.
func NewPool(options Options) *Pool { return &Pool{options: options, running: map[Owner]*Process{}} }

var errClosed = tool.Errorf(tool.CodeUnavailable, "The server is stopping. Try again.")

// Start runs the command for an owner, in place of any process that the owner has. The caller holds the new process.
// variables gives its environment, once its folder is known.
func (p *Pool) Start(ctx context.Context, owner Owner, command *Command, variables func(folder string) []string) (*Process, error) {
	launch, err := p.prepare(owner, command, variables)
	if err != nil {
		return nil, err
	}
	for {
		started, inTheWay, err := p.tryStart(owner, command, launch)
		if inTheWay == nil {
			return started, err
		}
		select {
		case <-inTheWay.done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// tryStart starts the program, or else retires a process that must end first.
func (p *Pool) tryStart(owner Owner, command *Command, launch *launch) (started, inTheWay *Process, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, nil, errClosed
	}
	inTheWay = p.running[owner]
	if inTheWay == nil && len(p.running) >= p.options.Max {
		if inTheWay = p.longestIdle(); inTheWay == nil {
			full := tool.Errorf(tool.CodeUnavailable,
				"%d local MCP servers are busy, which is all that --max-local-servers allows. Try again.", p.options.Max)
			full.RetryAfter = time.Second
			return nil, nil, full
		}
	}
	if inTheWay != nil {
		inTheWay.retire()
		return nil, inTheWay, nil
	}
	if started, err = p.launch(owner, launch, command.IdleFor); err == nil {
		p.running[owner] = started
	}
	return started, nil, err
}

func (p *Pool) longestIdle() (found *Process) {
	for _, process := range p.running {
		if process.holds == 0 && (found == nil || process.idleSince.Before(found.idleSince)) {
			found = process
		}
	}
	return found
}

// stop ends the processes that match, and waits for them.
func (p *Pool) stop(matches func(Owner) bool) {
	p.mu.Lock()
	running := maps.Clone(p.running)
	p.mu.Unlock()
	maps.DeleteFunc(running, func(owner Owner, _ *Process) bool { return !matches(owner) })
	for _, process := range running {
		process.Stop()
	}
	for _, process := range running {
		<-process.done
	}
}

// Close ends every program.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.stop(func(Owner) bool { return true })
}

// prepare makes the owner's folder, and works out what the program may use.
func (p *Pool) prepare(owner Owner, command *Command, variables func(folder string) []string) (*launch, error) {
	folder, err := filepath.Abs(filepath.Join(p.options.Dir, owner.Connection, cmp.Or(owner.Environment, mainFolder)))
	if err != nil {
		return nil, err
	}
	temporary := filepath.Join(folder, ".tmp")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	// The program may have put anything there, so no link is followed and a failure is its own affair.
	_ = os.Mkdir(temporary, 0o700)
	program, err := findProgram(command.Args[0])
	if err != nil {
		return nil, err
	}
	next := &launch{Program: program, Args: command.Args, Dir: folder, Env: variables(folder), MemoryBytes: command.MemoryBytes}
	for name, value := range map[string]string{"PATH": os.Getenv("PATH"), "HOME": folder, "TMPDIR": temporary} {
		if !slices.ContainsFunc(next.Env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") }) {
			next.Env = append(next.Env, name+"="+value)
		}
	}
	if !command.Unconfined {
		next.Access, err = p.access(command, program, folder)
	}
	return next, err
}
