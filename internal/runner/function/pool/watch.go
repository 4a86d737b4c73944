package pool

import (
	"slices"
	"time"

	"github.com/errand-run/errand/internal/runner/function/confine"
)

const (
	watchEvery = 50 * time.Millisecond
	// A spare worker goes soon; a workspace's last one stays longer, since it holds the compiled programs.
	spareIdleFor = 5 * time.Second
	lastIdleFor  = 2 * time.Minute
	// maxIdleBytes is more than an idle worker may keep of what a large call took.
	maxIdleBytes = 96 << 20
)

// watch measures the workers and ends those that are too many or too large, for as long as there are any.
func (p *Pool) watch() {
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	for previous := time.Now(); ; {
		select {
		case <-p.closed:
			return
		case <-ticker.C:
		}
		// An idle worker does not grow, but it tidies up just after a call.
		p.measure(previous.Add(-watchEvery))
		previous = time.Now()
		if !p.shrink() {
			return
		}
	}
}

func (p *Pool) measure(activeSince time.Time) {
	var active []*Worker
	p.mu.Lock()
	for _, g := range p.groups {
		active = append(active, g.busy...)
		for _, w := range g.idle {
			if w.since.After(activeSince) {
				active = append(active, w)
			}
		}
	}
	p.mu.Unlock()
	for _, w := range active {
		bytes, err := w.child.Memory()
		if err != nil || bytes <= 0 {
			continue
		}
		if bytes > confine.MemoryLimit {
			w.Kill(ErrMemory)
		}
		p.mu.Lock()
		w.weigh(bytes)
		p.mu.Unlock()
	}
}

// weigh notes a worker's size, and ends a busy one that has outgrown its caller's share.
func (w *Worker) weigh(bytes int64) {
	w.memory = bytes
	if bytes <= w.charged {
		return
	}
	if err := w.room.Grow(bytes - w.charged); err == nil {
		w.charged = bytes
	} else if bytes > ordinaryBytes {
		w.Kill(err)
	}
}

// shrink ends idle workers: those that have waited long, and those whose memory calls need. It reports
// whether any worker is left.
func (p *Pool) shrink() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	free := p.budget.Free()
	for workspace, g := range p.groups {
		last := len(g.idle) - 1
		for index := last; index >= 0; index-- {
			w, limit := g.idle[index], spareIdleFor
			if index == last {
				limit = lastIdleFor
			}
			idle := time.Since(w.since)
			if idle > limit || idle > 2*watchEvery && w.memory > maxIdleBytes || w.memory > free {
				g.idle = slices.Delete(g.idle, index, index+1)
				p.retire(w)
			} else {
				free -= w.memory
			}
		}
		if len(g.idle)+len(g.busy)+len(g.queue)+g.starting == 0 {
			delete(p.groups, workspace)
		}
	}
	p.watching = p.workers > 0
	return p.watching
}
