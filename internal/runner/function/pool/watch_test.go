package pool

import (
	"testing"

	"github.com/errand-run/errand/internal/budget"
)

func TestAWorkerOfOrdinarySizeOutlivesAShortage(t *testing.T) {
	const bytes = assumedBytes + 1<<20
	memory := budget.New(64 << 20)
	innerCalls := memory.Lease()
	for innerCalls.Grow(1<<20) == nil {
		continue
	}
	w := &Worker{room: innerCalls.Sibling(), charged: assumedBytes}
	w.weigh(bytes)
	if reason := w.reason.Load(); reason != nil || w.charged != assumedBytes {
		t.Fatalf("it was ended (%v), or charged %d bytes that were not free", reason, w.charged)
	}
	innerCalls.Release()
	w.weigh(bytes)
	if w.charged != bytes {
		t.Errorf("once there was room it was charged %d bytes", w.charged)
	}
}
