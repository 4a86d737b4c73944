package rig

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the drivers that OpenStore names
	_ "modernc.org/sqlite"

	"github.com/errand-run/errand/internal/keyring"
	"github.com/errand-run/errand/internal/testserver"
)

// OnPostgreSQL is the environment of servers that share a new database and master key.
func OnPostgreSQL(t *testing.T) []string {
	t.Helper()
	return OnDatabase(testserver.SharedPostgreSQL(t).NewDatabase(t))
}

// OnDatabase is OnPostgreSQL for a database that the test has made.
func OnDatabase(url string) []string {
	return []string{"ERRAND_DATABASE=" + url, "ERRAND_MASTER_KEY=" + keyring.Generate()}
}

// OnBothStores runs a test on SQLite and on PostgreSQL, side by side. env is for its server.
func OnBothStores(t *testing.T, test func(t *testing.T, env []string)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, nil)
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(t, OnPostgreSQL(t))
	})
}

// OpenStore opens the server's own database beside it.
func (s *Server) OpenStore() *sql.DB {
	driver, address := "sqlite", filepath.Join(s.DataDir, "errand.db")+"?_pragma=busy_timeout(60000)"
	for _, entry := range s.Options.Env {
		if url, ok := strings.CutPrefix(entry, "ERRAND_DATABASE="); ok {
			driver, address = "pgx", url
		}
	}
	db, err := sql.Open(driver, address)
	Must(s.t, err)
	s.t.Cleanup(func() { db.Close() })
	return db
}
