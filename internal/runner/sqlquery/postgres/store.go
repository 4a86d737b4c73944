package postgres

import (
	"context"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/runner/sqlquery/engine"
	"github.com/errand-run/errand/internal/tool"
)

// Store recognises Errand's own database by what is in it, so under any host name,
// through any pooler, and on a replica. With no URL, the store is not PostgreSQL.
type Store struct {
	URL string

	mu    sync.Mutex
	known string
}

// A table's and a database's object ids never change, and every login can read them.
const fingerprintSQL = `
SELECT concat_ws('/', d.datname, d.oid, c.relnamespace, c.oid, c.reltype, c.relowner) AS fingerprint
FROM pg_catalog.pg_database d, pg_catalog.pg_class c
WHERE d.datname = current_database() AND c.relname = 'executions'`

func (s *Store) refuse(ctx context.Context, database engine.Database) error {
	if s.URL == "" {
		return nil
	}
	own, err := s.fingerprint(ctx)
	if err != nil {
		return err
	}
	same, _, err := engine.Rows[struct{}](ctx, database, engine.Query{
		SQL: "SELECT FROM (" + fingerprintSQL + ") f WHERE fingerprint = $1", Params: []jsontext.Value{rawjson.Quote(own)},
	})
	if len(same) > 0 {
		return engine.ErrOwnStore
	}
	return err
}

func (s *Store) fingerprint(ctx context.Context) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known == "" {
		s.known = s.ask(ctx)
	}
	if s.known == "" { // the cause would show a caller where the store is
		return "", tool.Errorf(tool.CodeUnavailable, "Errand could not reach its own store to rule out that this database is the same one. Try again.")
	}
	return s.known, nil
}

func (s *Store) ask(ctx context.Context) string {
	config, err := pgxpool.ParseConfig(s.URL)
	if err != nil {
		return ""
	}
	store, err := pgconn.ConnectConfig(ctx, &config.ConnConfig.Config)
	if err != nil {
		return ""
	}
	defer func() { _ = store.Close(ctx) }()
	result := store.ExecParams(ctx, fingerprintSQL+" AND c.oid = to_regclass('executions')", nil, nil, nil, nil).Read()
	if len(result.Rows) != 1 {
		return ""
	}
	return string(result.Rows[0][0])
}
