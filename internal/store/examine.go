package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/errand-run/errand/internal/keyring"
)

// Examine proves that the database is sound and takes a write, and describes it.
func (s *Store) Examine(ctx context.Context) (string, error) {
	if err := s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		return errors.Join(tx.run(ctx, "INSERT INTO leases (name, holder, expires_at) VALUES (?, ?, 0)", s.node.instance, s.node.instance),
			tx.run(ctx, "DELETE FROM leases WHERE name = ?", s.node.instance))
	}); err != nil {
		return "", err
	}
	if err := s.Writable(); err != nil {
		return "", err
	}
	if !s.postgres {
		return "SQLite passes its integrity check and takes writes", s.checkIntegrity(ctx)
	}
	version, versionErr := one[string](ctx, &s.Queries, "SHOW server_version")
	nodes, err := one[int](ctx, &s.Queries, "SELECT count(*) FROM nodes WHERE seen_at > "+s.clock()+" - ?", deadAfter.Milliseconds())
	return fmt.Sprintf("PostgreSQL %s takes writes; live nodes: %d", version, nodes), errors.Join(versionErr, err)
}

func (q *Queries) checkIntegrity(ctx context.Context) error {
	faults, err := all[string](ctx, q, "PRAGMA integrity_check(3)")
	if said := strings.Join(faults, "; "); err == nil && said != "ok" {
		return fmt.Errorf("SQLite finds the file damaged: %s", said)
	}
	return err
}

// OpenEverySealedValue proves that nothing sealed is lost, and counts the values by the id of their key.
func (s *Store) OpenEverySealedValue(ctx context.Context) (map[string]int, error) {
	byKey := map[string]int{}
	for _, column := range sealedColumns {
		if err := s.eachRow(ctx, fmt.Sprintf("SELECT id, %s FROM %s", column[1], column[0]), func(row []any) error {
			sealed, _ := row[1].([]byte)
			byKey[keyring.KeyID(sealed)]++
			_, err := s.keys.Open(fmt.Sprint(column[0], "/", row[0]), sealed)
			return err
		}); err != nil {
			return nil, err
		}
	}
	return byKey, nil
}
