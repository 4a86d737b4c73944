//go:build unix

package localserver

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The arguments that tell this executable which step of a launch it is.
const (
	keeperArgument   = "local-server-keeper"
	confinerArgument = "local-server"
)

const (
	// launchDescriptor is a pipe that brings the launch. It closes when the parent says stop, or dies.
	launchDescriptor = 3
	watchEvery       = 250 * time.Millisecond
	// graceTime is how long a program has to end once its input is closed, and again after SIGTERM.
	graceTime    = time.Second
	maxProcesses = 64
)

// IsLauncher reports whether this process is a step in the launch of a local server.
func IsLauncher() bool {
	return len(os.Args) == 2 && (os.Args[1] == keeperArgument || os.Args[1] == confinerArgument)
}

// RunLauncher is the whole life of such a process.
func RunLauncher() {
	pipe := os.NewFile(launchDescriptor, "launch")
	syscall.CloseOnExec(launchDescriptor)
	var next launch
	err := json.UnmarshalDecode(jsontext.NewDecoder(pipe), &next)
	if err == nil && os.Args[1] == keeperArgument {
		err = keep(&next, pipe)
	} else if err == nil {
		err = become(&next)
	}
	fmt.Fprintf(os.Stderr, "\n%s%s\n", endingPrefix, err)
	os.Exit(1)
}

func startKept(cmd *exec.Cmd, next *launch) (stop func(), err error) {
	return startStep(cmd, keeperArgument, next)
}

// startStep runs this executable in a process group of its own. The program's variables reach it
// only through the pipe, since one such as LD_PRELOAD must not act before the confinement.
func startStep(cmd *exec.Cmd, argument string, next *launch) (closePipe func(), err error) {
	if cmd.Path, err = executable(); err != nil {
		return nil, err
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer closeAll(theirs)
	cmd.Args, cmd.Env, cmd.Dir = []string{"errand", argument}, []string{"GOMAXPROCS=1"}, "/"
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{theirs}, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		closeAll(ours)
		return nil, err
	}
	go func() {
		if json.MarshalWrite(ours, next) != nil {
			closeAll(ours) // the step then says that it got no launch
		}
	}()
	return func() { closeAll(ours) }, nil
}

// become turns this process into the program. It returns only if that fails.
func become(next *launch) error {
	// Confinement holds for one thread, which must be the one that runs the program.
	runtime.LockOSThread()
	// A core file would hold the credentials.
	if err := errors.Join(os.Chdir(next.Dir), syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{})); err != nil {
		return err
	}
	preferForKilling()
	if next.Access != nil {
		if err := confine(next.Access); err != nil {
			return fmt.Errorf("this system cannot confine the program: %w. To run it with all of Errand's rights, "+
				"write confine: false in its connector file", err)
		}
	}
	return fmt.Errorf("%s cannot be run: %w", next.Program, syscall.Exec(next.Program, next.Args, next.Env))
}

// keep runs the program, and returns why it ended once nothing of it is left.
func keep(next *launch, parent *os.File) error {
	// Only Errand says when to stop, since a signal to all its processes must leave running calls to finish.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	if err := adoptOrphans(); err != nil {
		return err
	}
	cmd := &exec.Cmd{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	closePipe, err := startStep(cmd, confinerArgument, next)
	if err != nil {
		return err
	}
	defer closePipe()
	closeAll(os.Stdin, os.Stdout)

	ended, allEnded, told := make(chan error, 1), make(chan struct{}), make(chan struct{})
	go collect(cmd.Process.Pid, ended, allEnded)
	go func() {
		_, _ = parent.Read(make([]byte, 1))
		close(told)
	}()
	reason := watch(next.MemoryBytes, ended, told)
	steps := []syscall.Signal{syscall.SIGKILL}
	if errors.Is(reason, errStopped) {
		steps = []syscall.Signal{0, syscall.SIGTERM, syscall.SIGKILL}
	}
	for ; ; steps = steps[min(1, len(steps)-1):] {
		_ = syscall.Kill(-cmd.Process.Pid, steps[0])
		for _, pid := range descendants(os.Getpid()) {
			_ = syscall.Kill(pid, steps[0])
		}
		select {
		case <-allEnded:
			// Errand also says stop when it sees a program's output end, which may be before its status is known.
			if steps[0] == 0 && len(ended) > 0 {
				return <-ended
			}
			return reason
		case <-time.After(graceTime):
		}
	}
}

var errStopped = errors.New("the program was stopped")

// watch returns when the program has ended, or must end.
func watch(memoryLimit int64, ended <-chan error, told <-chan struct{}) error {
	for {
		select {
		case reason := <-ended:
			return reason
		case <-told:
			return errStopped
		case <-time.After(watchEvery):
		}
		processes := descendants(os.Getpid())
		if len(processes) > maxProcesses {
			return fmt.Errorf("the program was stopped because it started more than %d processes", maxProcesses)
		}
		if memoryOf(processes) > memoryLimit {
			return fmt.Errorf("the program was stopped because it used more than %s; raise memory in its connector file",
				humanize.IBytes(uint64(memoryLimit)))
		}
	}
}

// collect waits for every child, adopted ones included.
func collect(program int, ended chan<- error, allEnded chan<- struct{}) {
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, syscall.ECHILD):
			close(allEnded)
			return
		case pid == program && status.Signaled():
			ended <- fmt.Errorf("the program ended by a signal: %s", status.Signal())
		case pid == program:
			ended <- fmt.Errorf("the program ended with exit status %d", status.ExitStatus())
		}
	}
}
