// Package store keeps all state in SQLite or PostgreSQL, with one set of queries for both.
// Rows come in and go out in clear; what is secret is sealed on the way.
package store

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/jmoiron/sqlx"
	_ "modernc.org/sqlite" // the embedded store's driver

	"github.com/errand-run/errand/internal/egress"
	"github.com/errand-run/errand/internal/keyring"
)

// FileName is the SQLite database in the data folder.
const FileName = "errand.db"

// Options say which database to open.
type Options struct {
	// Dir is the data folder. It must exist.
	Dir string
	// URL names a PostgreSQL database to use instead of SQLite.
	URL string
	// MasterKey is the key list; without it, SQLite takes the data folder's key file.
	MasterKey string
	// Visitor opens the store of a server that may be running, as no node and without migrating it.
	Visitor bool
}

// Store is an open database. Its Queries read what is committed.
type Store struct {
	Queries
	readers *sqlx.DB
	writers *sqlx.DB
	// lone is SQLite's one writing connection, lent to one transaction at a time.
	lone        chan *writer
	folderLock  *flock.Flock
	visitor     bool
	generations generations
	journal     *journal
	staged      staged
	node        node
	room        room
	rotating    sync.Mutex
}

// Open opens and migrates the database, and checks the master key.
func Open(ctx context.Context, options Options) (*Store, error) {
	s := new(Store)
	if err := s.open(ctx, options); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Store) open(ctx context.Context, options Options) (err error) {
	if options.URL == "" && !options.Visitor {
		s.folderLock = flock.New(filepath.Join(options.Dir, "lock"))
		if locked, err := s.folderLock.TryLock(); err != nil {
			return err
		} else if !locked {
			return fmt.Errorf("the data folder %s is in use by another Errand; stop that one first. "+
				"A second server needs its own --data", options.Dir)
		}
	}
	if s.keys, err = openKeys(options); err != nil {
		return err
	}
	if err := s.connect(ctx, options); err != nil {
		return err
	}
	if err := s.checkKeys(ctx); err != nil {
		return err
	}
	if err := s.startGenerations(ctx); err != nil {
		return err
	}
	s.journal = startJournal(s)
	if err := s.joinNodes(ctx); err != nil || s.visitor { // a running server places its own
		return err
	}
	return s.placeLeftovers(ctx)
}

// connect is enough to read and write rows as they are stored.
func (s *Store) connect(ctx context.Context, options Options) error {
	s.visitor = options.Visitor
	if s.postgres = options.URL != ""; s.postgres {
		return s.openPostgres(ctx, options.URL)
	}
	if err := refuseMoved(options.Dir); err != nil {
		return err
	}
	s.room.dir, s.spools = options.Dir, filepath.Join(options.Dir, spoolFolder)
	file := filepath.Join(options.Dir, FileName)
	if err := s.openSQLite(ctx, file); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

func openKeys(options Options) (*keyring.Keyring, error) {
	switch {
	case options.MasterKey != "":
		return keyring.Parse(options.MasterKey)
	case options.URL != "":
		return nil, errors.New("--database needs ERRAND_MASTER_KEY, the same on every node; make one with `openssl rand -base64 32`")
	}
	_, err := os.Stat(filepath.Join(options.Dir, FileName))
	return keyring.FromFolder(options.Dir, err != nil && !options.Visitor)
}

func (s *Store) openPostgres(ctx context.Context, address string) error {
	config, err := pgx.ParseConfig(address)
	if err != nil {
		return errors.New("--database is not a PostgreSQL URL such as postgres://user:password@host/database")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 5 * time.Second
	}
	config.AfterNetConnect = clearTextRule(address)
	// Two pools, so that slow reads never keep a call from being recorded.
	pool := func(size int) *sqlx.DB {
		db := sqlx.NewDb(stdlib.OpenDB(*config), "pgx")
		db.SetMaxOpenConns(size)
		db.SetMaxIdleConns(size)
		db.SetConnMaxIdleTime(5 * time.Minute)
		return db
	}
	s.readers, s.writers = pool(8), pool(6+asideWriters)
	s.db = s.readers
	if err := s.writers.PingContext(ctx); err != nil {
		return fmt.Errorf("--database: %s", whyNotConnected(err))
	}
	return s.migrate(ctx)
}

// clearTextRule keeps pgx from falling back to clear text on a public address, unless sslmode asks for that.
func clearTextRule(address string) func(context.Context, *pgconn.Config, net.Conn) (net.Conn, error) {
	if strings.Contains(address, "sslmode") || os.Getenv("PGSSLMODE") != "" {
		return nil
	}
	return func(_ context.Context, _ *pgconn.Config, conn net.Conn) (net.Conn, error) {
		return conn, egress.RefusePublicClearText(conn)
	}
}

// whyNotConnected gives what counts of pgx's attempts, which are made with TLS and without.
func whyNotConnected(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		if refusal.Code == "3D000" {
			return refusal.Message + "; make it with CREATE DATABASE, or correct its name in the URL"
		}
		if strings.HasPrefix(refusal.Code, "28") {
			return refusal.Message + "; check the user and password in the URL, and the server's pg_hba.conf"
		}
		return refusal.Message
	}
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" {
		return dial.Error() + "; check that PostgreSQL runs, and the host and port in the URL"
	}
	return strings.Join(strings.Fields(err.Error()), " ")
}

func dialSQLite(file, query string) (*sqlx.DB, error) {
	path, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query}
	return sqlx.Open("sqlite", address.String())
}

func (s *Store) openSQLite(ctx context.Context, file string) (err error) {
	// SQLite would make the file readable by all, and gives its side files the same mode.
	// It is never opened again here: closing any descriptor drops the process's locks on it.
	if made, err := os.OpenFile(file, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		_ = made.Close()
	}
	open := func(pragmas ...string) (*sqlx.DB, error) {
		return dialSQLite(file, url.Values{"_pragma": append(pragmas, "busy_timeout(2000)")}.Encode())
	}
	if s.writers, err = open("journal_mode(WAL)", "synchronous(FULL)", "foreign_keys(1)", "secure_delete(FAST)",
		"wal_autocheckpoint(4000)", "journal_size_limit(33554432)"); err != nil {
		return err
	}
	if s.readers, err = open("query_only(1)"); err != nil {
		return err
	}
	s.readers.SetMaxOpenConns(4)
	s.readers.SetMaxIdleConns(4)
	s.db, s.showStaged = s.readers, s.tryPlacingStaged
	if err := (&Queries{db: s.writers}).refuseBackup(ctx); err != nil {
		return err
	}
	if err := s.migrate(ctx); err != nil {
		return err
	}
	conn, err := s.writers.Connx(ctx)
	if err != nil {
		return err
	}
	// Or else each large statement would keep its way back in a new file. A migration may need more than fits in memory.
	if _, err := conn.ExecContext(ctx, "PRAGMA temp_store = MEMORY"); err != nil {
		return errors.Join(err, conn.Close())
	}
	s.lone = make(chan *writer, 1)
	s.lone <- &writer{Conn: conn, prepared: map[string]*sqlx.Stmt{}}
	return nil
}

// Shared reports whether other nodes may use the same database.
func (s *Store) Shared() bool { return s.postgres }

// Close flushes the queued records and closes the database.
func (s *Store) Close() error {
	var errs []error
	if s.journal != nil {
		s.journal.stop()
		s.tryPlacingStaged(context.Background())
		errs = append(errs, s.leaveNodes())
	}
	if s.lone != nil {
		last := <-s.lone
		errs = append(errs, last.close())
		s.lone <- last // a late transaction then fails instead of waiting
	}
	for _, db := range []*sqlx.DB{s.readers, s.writers} {
		if db != nil {
			errs = append(errs, db.Close())
		}
	}
	if s.folderLock != nil {
		errs = append(errs, s.folderLock.Unlock())
	}
	return errors.Join(errs...)
}
