package functions_test

import (
	"sync"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

// Such calls make a worker start threads, which a binary built with cgo does through the C library.
func TestAThousandFunctionsThatFetchAndAllocate(t *testing.T) {
	t.Parallel()
	const callers, callsEach = 20, 50
	base, requests := startCounter(t)
	files := newProject("")
	files.addBody("busy", "timeout: 18s", `
		const {status} = await fetch(base);
		const bytes = new TextEncoder().encode("x".repeat(200_000));
		return {outputVars: {status, size: bytes.length}}`)
	s := rig.Dev(t, rig.Options{Files: files, Args: rig.AllowLoopback("--rate-limit", "100000")})

	var running sync.WaitGroup
	for range callers {
		running.Go(func() {
			for range callsEach {
				answer := s.Run("p.busy", rig.Object{"base": base})
				if answer.Text("data.output.outputVars") != `{"status":200,"size":200000}` {
					t.Error(answer.Body)
					return
				}
			}
		})
	}
	running.Wait()
	if got := requests.Load(); got != callers*callsEach {
		t.Errorf("the service got %d requests", got)
	}
	s.CLI("doctor").Want(0, "sandbox")
}
