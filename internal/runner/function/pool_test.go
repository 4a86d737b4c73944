package function_test

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/runner/function"
	"github.com/errand-run/errand/internal/tool"
)

func newPool(t *testing.T, memory *budget.Budget) *function.Pool {
	pool := function.NewPool(function.Options{Budget: memory})
	t.Cleanup(pool.Close)
	return pool
}

func TestWaitingCallsGrowThePoolAndIdlenessShrinksIt(t *testing.T) {
	t.Parallel()
	const calls = 100
	pool, base := newPool(t, nil), startBarrier(t, calls)
	waits := prepare(t, pool, withBase(`await fetch(base)`))
	call := callAt(t, base)
	var running sync.WaitGroup
	for range calls {
		running.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			if result, err := waits.Run(ctx, call); err != nil || result.Error != nil {
				t.Error(err, result.Error)
			}
		})
	}
	running.Wait()
	for deadline := time.Now().Add(time.Minute); pool.Workers() > 1; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d workers are left", pool.Workers())
		}
	}
}

func TestEndlessLoopsDoNotHoldUpAQuickCall(t *testing.T) {
	t.Parallel()
	pool := newPool(t, nil)
	spins, call := prepare(t, pool, `export default () => { for (;;); }`), newCall(t, `{}`)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	// This many may compute at once before calls queue.
	hogs := 2 * runtime.GOMAXPROCS(0)
	for range hogs {
		running.Go(func() { _, _ = spins.Run(ctx, call) })
	}
	for pool.Workers() < hogs {
		time.Sleep(time.Millisecond)
	}
	outputVars(t, run(t, prepare(t, pool, `export default () => {}`), call))
}

func TestAWorkerThatOutgrowsItsCallersShareIsEnded(t *testing.T) {
	t.Parallel()
	memory := budget.New(64 << 20)
	pool, call := newPool(t, memory), newCall(t, `{}`)
	call.Memory = memory.Lease()
	hoards := prepare(t, pool, `export default async () => {
		globalThis.hoard = new Uint8Array(100 << 20).fill(1);
		await new Promise((resolve) => setTimeout(resolve, 60_000));
	}`)
	if result, err := hoards.Run(t.Context(), call); !tool.HasCode(err, tool.CodeUnavailable) {
		t.Errorf("got %v, %v", result, err)
	}
	if err := pool.Check(t.Context()); err != nil {
		t.Errorf("afterwards: %v", err)
	}
}

func TestNothingCarriesOver(t *testing.T) {
	t.Parallel()
	pool := newPool(t, nil)
	taints := prepare(t, pool, `let calls = 0;
		export default () => {
			const seen = [++calls, globalThis.left, {}.left, URL.left, typeof JSON.parse, new Uint8Array(1 << 20).some(Boolean)];
			globalThis.left = Object.prototype.left = URL.left = JSON.parse = 1;
			new Uint8Array(1 << 20).fill(1);
			setInterval(() => { throw new Error("left running") }, 1);
			return {outputVars: {seen}};
		}`)
	for range 3 {
		if got := outputVars(t, run(t, taints, newCall(t, `{}`))); got != `{"seen":[1,null,null,null,"function",false]}` {
			t.Error(got)
		}
	}
	for _, varying := range []string{"Math.random()", "crypto.randomUUID()", "Date.now()", "new Date().getTime()", "performance.timeOrigin"} {
		for _, code := range []string{
			`const value = ` + varying + `; export default () => ({outputVars: {value}})`,
			`export default () => ({outputVars: {value: ` + varying + `}})`,
		} {
			runner, seen := prepare(t, pool, code), map[string]bool{}
			for range 3 {
				seen[outputVars(t, run(t, runner, newCall(t, `{}`)))] = true
				time.Sleep(2 * time.Millisecond)
			}
			if len(seen) != 3 {
				t.Errorf("%s repeats itself: %v", code, seen)
			}
		}
	}
}

func TestWorkspacesShareNoWorker(t *testing.T) {
	t.Parallel()
	pool := newPool(t, nil)
	runner, call := prepare(t, pool, `export default () => {}`), newCall(t, `{}`)
	for _, call.Workspace = range []string{"a", "b", "a", "b"} {
		outputVars(t, run(t, runner, call))
	}
	if pool.Workers() != 2 {
		t.Errorf("%d workers", pool.Workers())
	}
}
