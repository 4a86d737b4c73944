// Package pool keeps the worker processes that functions run in.
//
// A workspace gets about as many workers as can compute at once, and further calls
// queue for them. A worker that waits for a service, or stays busy while the queue stands
// still, does not count, so slow calls make the pool grow and never hold up quick ones.
package pool

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/errand-run/errand/internal/budget"
)

const (
	// A queue stands still if this many checks in a row find that it has not moved. A clock would
	// also blame the workers for a pause of the whole machine, and start more when it can least afford them.
	stillAfterChecks = 4
	checkEvery       = 15 * time.Millisecond
	// assumedBytes stands for a worker's memory until it is measured.
	assumedBytes = 8 << 20
	// ordinaryBytes is what any worker may use. Its own inner calls may have taken the rest of its caller's share.
	ordinaryBytes = 2 * assumedBytes
	maxWorkers    = 1024
)

// Pool is safe for concurrent use.
type Pool struct {
	budget *budget.Budget
	// quickWorkers is how many workers of one workspace may be computing before calls queue.
	quickWorkers int
	background   sync.WaitGroup

	mu       sync.Mutex
	groups   map[string]*group
	workers  int
	watching bool
	closed   chan struct{}
}

// group is one workspace's part of the pool.
type group struct {
	idle, busy []*Worker
	queue      []chan grant
	starting   int
	// recheck is set while a timer will look at the queue again.
	recheck bool
	// unmoved counts the checks since a call last got a worker.
	unmoved int
}

type grant struct {
	worker *Worker
	err    error
}

// New starts nothing.
func New(memory *budget.Budget) *Pool {
	return &Pool{budget: memory, quickWorkers: 2 * runtime.GOMAXPROCS(0), groups: map[string]*group{}, closed: make(chan struct{})}
}

// Workers counts the processes, those that are starting included.
func (p *Pool) Workers() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.workers
}

// Acquire waits for a worker, which must go back through Release or Discard.
// Until then its memory counts against the holder of the lease.
func (p *Pool) Acquire(ctx context.Context, workspace string, memory *budget.Lease) (*Worker, error) {
	room := memory.Sibling()
	err := room.Await(ctx, assumedBytes)
	var w *Worker
	if err == nil {
		w, err = p.await(ctx, workspace)
	}
	if err != nil {
		room.Release()
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	w.room, w.charged = room, assumedBytes
	return w, nil
}

func (p *Pool) await(ctx context.Context, workspace string) (*Worker, error) {
	p.mu.Lock()
	if p.isClosed() {
		p.mu.Unlock()
		return nil, ErrClosed
	}
	g := p.groups[workspace]
	if g == nil {
		g = &group{}
		p.groups[workspace] = g
	}
	if last := len(g.idle) - 1; last >= 0 {
		w := g.idle[last]
		g.idle = slices.Delete(g.idle, last, last+1)
		g.employ(w)
		p.mu.Unlock()
		return w, nil
	}
	turn := make(chan grant, 1)
	g.queue = append(g.queue, turn)
	p.grow(g)
	p.mu.Unlock()

	select {
	case granted := <-turn:
		return granted.worker, granted.err
	case <-ctx.Done():
		p.leave(g, turn)
		return nil, ctx.Err()
	}
}

func (p *Pool) leave(g *group, turn chan grant) {
	p.mu.Lock()
	g.queue = remove(g.queue, turn)
	p.mu.Unlock()
	if len(turn) > 0 {
		if late := <-turn; late.worker != nil {
			p.Release(late.worker)
		}
	}
}

// Waiting notes that the worker's call waits for a service or a timer.
func (p *Pool) Waiting(w *Worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w.slow = true
	p.grow(w.group)
}

// Release takes back a worker that is fit for another call.
func (p *Pool) Release(w *Worker) {
	if w.reason.Load() != nil {
		p.Discard(w)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	w.dismiss()
	p.offer(w)
}

// Discard ends a worker.
func (p *Pool) Discard(w *Worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w.dismiss()
	p.retire(w)
	p.grow(w.group)
}

// Close ends every worker. Calls that are still running fail.
func (p *Pool) Close() {
	p.mu.Lock()
	if !p.isClosed() {
		close(p.closed)
	}
	for _, g := range p.groups {
		for len(g.queue) > 0 {
			g.answer(grant{err: ErrClosed})
		}
		p.retireIdle(g, len(g.idle))
		for _, w := range g.busy {
			w.Kill(ErrClosed)
		}
	}
	p.mu.Unlock()
	p.background.Wait()
}

func (p *Pool) isClosed() bool {
	select {
	case <-p.closed:
		return true
	default:
		return false
	}
}

func (p *Pool) check(g *group) {
	p.mu.Lock()
	defer p.mu.Unlock()
	g.recheck = false
	if g.unmoved++; g.unmoved >= stillAfterChecks {
		for _, w := range g.busy {
			w.slow = true
		}
	}
	p.grow(g)
}

// The methods below need the lock.

func (g *group) employ(w *Worker) {
	w.slow, g.unmoved = false, 0
	g.busy = append(g.busy, w)
}

func (w *Worker) dismiss() {
	w.group.busy = remove(w.group.busy, w)
	w.room.Release()
	w.room = nil
}

func (g *group) answer(granted grant) {
	g.queue[0] <- granted
	g.queue = g.queue[1:]
}

func (p *Pool) offer(w *Worker) {
	switch g := w.group; {
	case p.isClosed():
		p.retire(w)
	case len(g.queue) > 0:
		g.employ(w)
		g.answer(grant{worker: w})
	default:
		w.since = time.Now()
		g.idle = append(g.idle, w)
	}
}

// grow starts workers for queued calls that no worker will soon be free for.
func (p *Pool) grow(g *group) {
	if len(g.queue) <= g.starting {
		return
	}
	quick := g.starting
	for _, w := range g.busy {
		if !w.slow {
			quick++
		}
	}
	for ; quick < p.quickWorkers && len(g.queue) > g.starting && p.makeRoom(); quick++ {
		p.start(g)
	}
	for quick == 0 && len(g.queue) > 0 {
		g.answer(grant{err: budget.ErrExhausted})
	}
	if len(g.queue) > g.starting && !g.recheck {
		g.recheck = true
		time.AfterFunc(checkEvery, func() { p.check(g) })
	}
}

// makeRoom ends idle workers until one more fits.
func (p *Pool) makeRoom() bool {
	fits := func() bool { return p.workers < maxWorkers }
	for _, g := range p.groups {
		for !fits() && len(g.idle) > 0 {
			p.retireIdle(g, 1)
		}
	}
	return fits()
}

func (p *Pool) start(g *group) {
	g.starting++
	p.workers++
	if !p.watching {
		p.watching = true
		p.background.Go(p.watch)
	}
	p.background.Go(func() {
		w, err := startWorker()
		p.mu.Lock()
		defer p.mu.Unlock()
		g.starting--
		if err == nil {
			w.group = g
			p.offer(w)
		} else {
			p.workers--
			if len(g.queue) > 0 {
				g.answer(grant{err: fmt.Errorf("a function worker did not start: %w", err)})
			}
		}
		p.grow(g)
	})
}

// retireIdle ends the workers that have been idle longest.
func (p *Pool) retireIdle(g *group, count int) {
	for _, w := range g.idle[:count] {
		p.retire(w)
	}
	g.idle = slices.Delete(g.idle, 0, count)
}

func (p *Pool) retire(w *Worker) {
	p.workers--
	if p.isClosed() {
		_ = w.End()
		return
	}
	p.background.Go(func() { _ = w.End() })
}

func remove[T comparable](list []T, item T) []T {
	if index := slices.Index(list, item); index >= 0 {
		return slices.Delete(list, index, index+1)
	}
	return list
}
