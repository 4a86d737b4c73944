package confine

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// laterThreads is how many more threads the Go runtime starts in a busy worker, at most.
const laterThreads = 4

// roomForThreads is the address space that those threads' stacks take. In a binary built with cgo each is
// as large as `ulimit -s` says. It stays almost untouched, yet counts against the limit on memory.
func roomForThreads() uint64 {
	const usualStack = 8 << 20
	var stack unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_STACK, &stack); err != nil || stack.Cur == unix.RLIM_INFINITY {
		stack.Cur = usualStack
	}
	return laterThreads * stack.Cur
}

// startThread makes the Go runtime start one more thread. It stays, idle, for the runtime to use.
func startThread() {
	release := make(chan struct{})
	defer close(release)
	// Each goroutine occupies one thread, so the runtime soon has no idle one left.
	for before := countThreads(); countThreads() == before; {
		occupied := make(chan struct{})
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			close(occupied)
			<-release
		}()
		<-occupied
	}
}

func countThreads() int {
	count, _ := runtime.ThreadCreateProfile(nil)
	return count
}
