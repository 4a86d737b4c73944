package server

import (
	"os"
	"runtime"
)

// tuneRuntime fits Go's runtime to many short calls. The caller must keep the result alive.
func tuneRuntime() (headroom []byte) {
	// A thread that waits for the disk or the network keeps its place in the scheduler for a while, which
	// leaves a core idle. Two spare places let other calls use that core.
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.SetDefaultGOMAXPROCS()
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 2)
	}
	// The live heap is a few MiB, so the collector would run every few dozen calls. It counts
	// this too and waits longer, while the pages are never touched and so take no memory.
	return make([]byte, 12<<20)
}
