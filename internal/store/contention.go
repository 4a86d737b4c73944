package store

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

// Another node may hold a lock for long: it may be frozen. Only the changes that need that lock may wait for it.

const (
	// briefLockWait is all that a change may keep the journal waiting.
	briefLockWait = "SET LOCAL lock_timeout = '25ms'"
	// longestLockWait is how long it then goes on trying by itself.
	longestLockWait = 5 * time.Second
	// asideWriters is how many connections such changes may take.
	asideWriters = 2
)

var (
	errStepAside = errors.New("a change of this commit met a lock")
	errLocked    = &UnavailableError{errors.New("another node has held a lock for too long")}
)

func isLockTimeout(err error) bool {
	const lockNotAvailable = "55P03"
	var coded interface{ SQLState() string }
	return errors.As(err, &coded) && coded.SQLState() == lockNotAvailable
}

// retryLocked repeats an attempt for as long as it reports that it met a lock.
func retryLocked(attempt func() (locked bool, err error)) error {
	const longestPause = 50 * time.Millisecond
	deadline := time.Now().Add(longestLockWait)
	for pause := time.Millisecond; ; pause = min(pause*3/2, longestPause) {
		if locked, err := attempt(); !locked {
			return err
		} else if time.Now().After(deadline) {
			return errLocked
		}
		time.Sleep(rand.N(pause))
	}
}

// aside commits a change by itself, outside the journal.
func (j *journal) aside(change func(context.Context, *Tx) error) error {
	return retryLocked(func() (locked bool, err error) {
		select {
		case j.asides <- struct{}{}:
			defer func() { <-j.asides }()
		case <-time.After(longestLockWait):
			return true, nil
		}
		err = j.store.Write(context.Background(), func(ctx context.Context, tx *Tx) error {
			if err := tx.run(ctx, briefLockWait); err != nil {
				return err
			}
			return change(ctx, tx)
		})
		return isLockTimeout(err), err
	})
}

// Exclusively is Journal while no other node runs a change that names one of the same locks.
// What change reads stays true for as long as it waits for no count of changed rows.
func (s *Store) Exclusively(locks []string, change func(context.Context, *Tx) error) error {
	return retryLocked(func() (locked bool, err error) {
		err = s.Journal(func(ctx context.Context, tx *Tx) error {
			held, err := tx.tryLocks(ctx, locks)
			locked = !held
			if locked {
				return err
			}
			return change(ctx, tx)
		})
		return locked && err == nil, err
	})
}

// tryLocks takes locks that end with the transaction, and never waits. SQLite has one writer, and needs none.
func (tx *Tx) tryLocks(ctx context.Context, names []string) (held bool, err error) {
	if !tx.postgres {
		return true, nil
	}
	if tx.locks == nil {
		tx.locks = map[string]bool{}
	}
	for _, name := range names {
		held, asked := tx.locks[name]
		if !asked {
			err = tx.scan(ctx, "SELECT pg_try_advisory_xact_lock(hashtextextended(?, 0))", []any{name}, &held)
			tx.locks[name] = held
		}
		if !held {
			return false, err
		}
	}
	return true, nil
}
