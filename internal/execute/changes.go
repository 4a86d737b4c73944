package execute

import (
	"sync"

	"github.com/errand-run/errand/internal/store"
)

// changes wakes those who wait on this node. Executions share a fixed number of
// channels, so a busy server wakes few of the waiters and a waiter leaves nothing behind.
type changes struct {
	executions [251]broadcast
	approvals  broadcast
}

func (c *changes) of(id store.Serial) *broadcast {
	return &c.executions[int64(id)%int64(len(c.executions))]
}

func (c *changes) tell(r *record) {
	c.of(r.ID).send()
	if r.asked() || r.detail.Waited {
		c.approvals.send()
	}
}

// Changed returns a channel that closes when this node next adds, runs or ends a call that needs approval.
func (s *Service) Changed() <-chan struct{} { return s.changed.approvals.next() }

type broadcast struct {
	mu      sync.Mutex
	channel chan struct{}
}

func (b *broadcast) next() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.channel == nil {
		b.channel = make(chan struct{})
	}
	return b.channel
}

func (b *broadcast) send() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.channel != nil {
		close(b.channel)
		b.channel = nil
	}
}
