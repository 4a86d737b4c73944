package store

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// maxBatch bounds one commit, and so the wait of the calls behind it.
const maxBatch = 512

// journal commits whatever is queued in one transaction, so that many calls share one sync.
type journal struct {
	store   *Store
	mu      sync.RWMutex
	stopped bool
	queue   chan *entry
	drained chan struct{}
	// asides holds a place for each change that is being committed outside the journal.
	asides chan struct{}
	// running counts the calls under way, each of which will soon have something to commit. It is nil until PaceBy.
	running atomic.Pointer[func() int]
	// streak counts the latest batches that held nothing but ended calls.
	streak int
}

// entry is a plain insert, or any other change.
type entry struct {
	insert *Execution
	count  CallCount
	change func(context.Context, *Tx) error
	done   chan error
}

var entries = sync.Pool{New: func() any { return &entry{done: make(chan error, 1)} }}

func startJournal(s *Store) *journal {
	j := &journal{store: s, queue: make(chan *entry, maxBatch), drained: make(chan struct{})}
	j.asides = make(chan struct{}, asideWriters)
	go j.run()
	return j
}

// Record puts a new execution that has no key on disk, with its count if it has ended.
func (s *Store) Record(execution *Execution, count CallCount) error {
	return s.journal.submit(execution, count, nil)
}

// PaceBy gives the journal the count of calls under way, by which it decides how many to wait for when busy.
func (s *Store) PaceBy(running func() int) { s.journal.running.Store(&running) }

// Journal is Write for the short changes of calls. change may run more than
// once, and should return no error but the store's own, which slows its whole batch.
// Other changes run while it waits for a count of changed rows, so it must hold no lock then.
func (s *Store) Journal(change func(context.Context, *Tx) error) error {
	err := s.journal.submit(nil, CallCount{}, change)
	if errors.Is(err, errStepAside) {
		return s.journal.aside(change)
	}
	return err
}

func (j *journal) submit(insert *Execution, count CallCount, change func(context.Context, *Tx) error) error {
	e, _ := entries.Get().(*entry)
	e.insert, e.count, e.change = insert, count, change
	j.mu.RLock()
	if j.stopped {
		j.mu.RUnlock()
		return &UnavailableError{errors.New("closed")}
	}
	j.queue <- e
	j.mu.RUnlock()
	err := <-e.done
	e.insert, e.change = nil, nil
	entries.Put(e)
	return err
}

func (j *journal) stop() {
	j.mu.Lock()
	if !j.stopped {
		j.stopped = true
		close(j.queue)
	}
	j.mu.Unlock()
	<-j.drained
}

func (j *journal) run() {
	defer close(j.drained)
	batch := make([]*entry, 0, maxBatch)
	var busyUntil time.Time
	for first := range j.queue {
		batch = append(batch[:0], first)
		if running := j.running.Load(); running != nil && time.Now().Before(busyUntil) {
			batch = j.fill(batch, (*running)())
		}
		j.gather()
		for len(batch) < maxBatch && len(j.queue) > 0 {
			batch = append(batch, <-j.queue)
		}
		began := time.Now()
		j.stageOrCommit(batch)
		// The journal is busy while it commits for over a tenth of the time, and not for one caller alone.
		if len(batch) > 1 {
			busyUntil = time.Now().Add(8 * time.Since(began))
		}
	}
}

// fill waits a moment for half of the calls under way to join a batch. The other half then run while it is synced.
func (j *journal) fill(batch []*entry, running int) []*entry {
	const enough, patience = 16, 2 * time.Millisecond
	timer := time.NewTimer(patience)
	defer timer.Stop()
	for len(batch) < min(running/2, enough) {
		select {
		case e, open := <-j.queue:
			if !open {
				return batch
			}
			batch = append(batch, e)
		case <-timer.C:
			return batch
		}
	}
	return batch
}

// gather lets the calls that are ready to run reach the queue first, since a commit costs
// far more than a row. On an idle server there are none, and it returns at once.
func (j *journal) gather() {
	const rounds = 4
	for range rounds {
		waiting := len(j.queue)
		if runtime.Gosched(); len(j.queue) == waiting {
			return
		}
	}
}

// stageOrCommit stages a batch of ended calls, unless others came just before. Between those it would add a commit.
func (j *journal) stageOrCommit(batch []*entry) {
	const leastStreak = 3
	j.streak++
	if j.store.postgres || slices.ContainsFunc(batch, func(e *entry) bool { return !e.isEndedCall() }) {
		j.streak = 0
	}
	if j.streak < leastStreak {
		j.commit(batch)
		return
	}
	err := j.store.stage(callsOf(batch))
	for _, e := range batch {
		e.done <- err
	}
}

// commit halves a batch that failed in one of its statements, so that one bad entry fails alone.
func (j *journal) commit(batch []*entry) {
	statementFailed := false
	err := j.store.Write(context.Background(), func(ctx context.Context, tx *Tx) error {
		err := tx.apply(ctx, batch)
		statementFailed = err != nil
		return err
	})
	if isLockTimeout(err) && slices.ContainsFunc(batch, (*entry).isChange) {
		j.commitInserts(batch)
		return
	}
	// On PostgreSQL the last statements are sent with the commit.
	if (statementFailed || isRefusal(err)) && len(batch) > 1 && !isBusy(err) {
		j.commit(batch[:len(batch)/2])
		j.commit(batch[len(batch)/2:])
		return
	}
	for _, e := range batch {
		e.done <- err
	}
}

func (e *entry) isChange() bool { return e.change != nil }

func (e *entry) isEndedCall() bool { return e.count.Calls > 0 }

// commitInserts goes on without a batch's changes, one of which met another node's lock. Each is tried by itself.
func (j *journal) commitInserts(batch []*entry) {
	var inserts []*entry
	for _, e := range batch {
		if e.isChange() {
			e.done <- errStepAside
		} else {
			inserts = append(inserts, e)
		}
	}
	if len(inserts) > 0 {
		j.commit(inserts)
	}
}

// isBusy recognises a wait that ran out, which every half would sit through again.
func isBusy(err error) bool { return errors.Is(err, context.DeadlineExceeded) || isLockTimeout(err) }

// callsOf gives the plain inserts of a batch.
func callsOf(batch []*entry) newCalls {
	calls := newCalls{Records: make([]*Execution, 0, len(batch)), Counts: make([]CallCount, 0, len(batch))}
	for _, e := range batch {
		if !e.isChange() {
			calls.Records = append(calls.Records, e.insert)
		}
		if e.isEndedCall() {
			calls.Counts = append(calls.Counts, e.count)
		}
	}
	return calls
}

func (tx *Tx) addCalls(ctx context.Context, calls newCalls, suffix string) error {
	for _, sum := range summed(calls.Counts) {
		if err := tx.Count(ctx, sum); err != nil {
			return err
		}
	}
	// In order, each row lands at the end of its tree, which is far cheaper than the middle.
	slices.SortFunc(calls.Records, func(a, b *Execution) int { return cmp.Compare(a.ID, b.ID) })
	_, err := tx.insertExecutions(ctx, calls.Records, suffix)
	return err
}

func (tx *Tx) apply(ctx context.Context, batch []*entry) error {
	var changes []func(context.Context, *Tx) error
	for _, e := range batch {
		if e.isChange() {
			changes = append(changes, e.change)
		}
	}
	if tx.postgres && len(changes) > 0 {
		changes = slices.Insert(changes, 0, func(ctx context.Context, tx *Tx) error { return tx.run(ctx, briefLockWait) })
	}
	changes = append(changes, func(ctx context.Context, tx *Tx) error { return tx.addCalls(ctx, callsOf(batch), "") })
	if tx.postgres {
		return tx.interleave(ctx, changes)
	}
	for _, change := range changes {
		if err := change(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}
