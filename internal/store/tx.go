package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"math/big"
	"time"

	"github.com/jmoiron/sqlx"
)

// txTimeout bounds a transaction, so that a stuck database gives an answer and not a hang.
const txTimeout = 30 * time.Second

// Tx is a transaction. Everything in it is on disk when it commits.
type Tx struct {
	Queries
	writer *writer
	node   *node
	// scopes are those whose caches a Change drops.
	scopes []string
	// events are the items that the commit adds to the feed of each workspace.
	events map[string][]byte
	// locks says of each lock that was tried whether it is held.
	locks map[string]bool
	// tallies holds what is used of each tally that was read under its lock.
	tallies map[string]*big.Rat
	// waiting holds the same for the requests that each caller has waiting.
	waiting map[string]Usage
}

type writer struct {
	*sqlx.Conn
	// prepared is nil for PostgreSQL, whose driver keeps statements by itself.
	prepared map[string]*sqlx.Stmt
}

func (w *writer) exec(ctx context.Context, query string, args []any) (sql.Result, error) {
	if w.prepared == nil {
		return w.ExecContext(ctx, query, args...)
	}
	// A context that can end costs SQLite's driver a goroutine for each statement.
	ctx = context.WithoutCancel(ctx)
	statement := w.prepared[query]
	if statement == nil {
		var err error
		if statement, err = w.PreparexContext(ctx, query); err != nil {
			return nil, err
		}
		w.prepared[query] = statement
	}
	return statement.ExecContext(ctx, args...)
}

func (w *writer) close() error {
	var errs []error
	for _, statement := range w.prepared {
		errs = append(errs, statement.Close())
	}
	return errors.Join(append(errs, w.Close())...)
}

// Write runs change in a transaction that drops no cache. A caller that leaves does not cut it short.
func (s *Store) Write(ctx context.Context, change func(context.Context, *Tx) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), txTimeout)
	defer cancel()
	return s.write(ctx, change)
}

func (s *Store) write(ctx context.Context, change func(context.Context, *Tx) error) error {
	return s.withWriter(ctx, func(w *writer) error {
		if err := s.placeStaged(ctx, w); err != nil {
			return err
		}
		return s.transact(ctx, w, change)
	})
}

// withWriter lends a connection for writing. One to PostgreSQL has its transaction open.
func (s *Store) withWriter(ctx context.Context, use func(*writer) error) (err error) {
	defer func() { s.room.noteWrite(err) }()
	if s.postgres {
		w, err := s.beginPostgres(ctx)
		if err != nil {
			return failure(err)
		}
		defer w.Close()
		return use(w)
	}
	select {
	case w := <-s.lone:
		defer func() { s.lone <- w }()
		return use(w)
	case <-ctx.Done():
		return failure(ctx.Err())
	}
}

func (s *Store) transact(ctx context.Context, w *writer, change func(context.Context, *Tx) error) error {
	if !s.postgres {
		if _, err := w.exec(ctx, "BEGIN IMMEDIATE", nil); err != nil {
			return failure(err)
		}
	}
	committed := false
	defer func() {
		if !committed {
			s.rollBack(ctx, w)
		}
	}()
	tx := &Tx{Queries: Queries{db: w, keys: s.keys, postgres: s.postgres}, writer: w, node: &s.node}
	if err := change(ctx, tx); err != nil {
		return err
	}
	err := tx.commit(ctx)
	committed = err == nil
	return err
}

func (s *Store) beginPostgres(ctx context.Context) (*writer, error) {
	// After a restart of the database, each pooled connection fails once.
	for stale := s.writers.Stats().Idle; ; stale-- {
		conn, err := s.writers.Connx(ctx)
		if err != nil {
			return nil, err
		}
		w := &writer{Conn: conn}
		// The timeouts keep a locked table from holding calls, and a frozen node from holding locks.
		_, err = w.exec(ctx, "BEGIN; SET LOCAL synchronous_commit = on; SET LOCAL lock_timeout = '5s'; SET LOCAL idle_in_transaction_session_timeout = '30s'", nil)
		if err == nil {
			return w, nil
		}
		s.rollBack(ctx, w)
		_ = w.Close()
		if stale <= 0 {
			return nil, err
		}
	}
}

func (s *Store) rollBack(ctx context.Context, w *writer) {
	// SQLite has already rolled back after some errors, and says so.
	if _, err := w.exec(ctx, "ROLLBACK", nil); err != nil && s.postgres {
		_ = w.Raw(func(any) error { return driver.ErrBadConn })
	}
}
