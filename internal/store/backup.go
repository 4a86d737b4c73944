package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand-run/errand/internal/keyring"
)

// Backup describes a backup, which is a SQLite database with one more table that holds this row.
type Backup struct {
	TakenAt Time `db:"taken_at"`
	// KeyIDs name the master keys that it needs, separated by commas.
	KeyIDs string `db:"key_ids"`
	Rows   int    `db:"row_count"`
	Digest string `db:"digest"`
}

// WriteBackup copies one moment of a store, which may be in use, to a new file. It needs no master key.
// damaged lists the stored files whose content is missing or cut short.
func WriteBackup(ctx context.Context, options Options, file string) (backup Backup, damaged []string, err error) {
	options.Visitor = true
	from, to := new(Store), new(Store)
	defer func() { err = errors.Join(err, to.Close(), from.Close()) }()
	if err := from.connect(ctx, options); err != nil {
		return backup, nil, err
	}
	if err := to.openSQLite(ctx, file); err != nil {
		return backup, nil, err
	}
	snapshot, err := from.readers.BeginTxx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return backup, nil, err
	}
	defer snapshot.Rollback() //nolint:errcheck // it only read
	backup.TakenAt = Now()
	err = to.write(ctx, func(ctx context.Context, tx *Tx) error {
		tables, err := tx.tables(ctx)
		if err != nil {
			return err
		}
		contents, err := tx.transfer(ctx, &Queries{db: snapshot, postgres: from.postgres, spools: from.spools}, tables)
		if err != nil {
			return err
		}
		backup.Rows, backup.Digest = contents.Rows, contents.String()
		if damaged, err = tx.damagedFiles(ctx, &from.Queries); err != nil {
			return err
		}
		if backup.KeyIDs, err = tx.keyIDs(ctx); err != nil {
			return err
		}
		if err := tx.run(ctx, "CREATE TABLE backup (taken_at BIGINT PRIMARY KEY, key_ids TEXT, row_count BIGINT, digest TEXT)"); err != nil {
			return err
		}
		return put(ctx, tx, "backup", "taken_at", backup)
	})
	if err == nil {
		// Closing would do this too, and say nothing of a full disk.
		w := <-to.lone
		_, err = w.ExecContext(ctx, "PRAGMA journal_mode = DELETE")
		to.lone <- w
	}
	return backup, damaged, err
}

func (q *Queries) keyIDs(ctx context.Context) (string, error) {
	var ids []string
	for _, column := range sealedColumns {
		headers, err := all[[]byte](ctx, q, fmt.Sprintf("SELECT DISTINCT substr(%s, 1, %d) FROM %s", column[1], keyring.HeaderSize, column[0]))
		if err != nil {
			return "", err
		}
		for _, header := range headers {
			ids = append(ids, keyring.KeyID(header))
		}
	}
	slices.Sort(ids)
	return strings.Join(slices.Compact(ids), ","), nil
}

// ReadBackup describes a backup's file, and changes nothing.
func ReadBackup(ctx context.Context, file string) (Backup, error) {
	if _, err := os.Stat(file); err != nil {
		return Backup{}, err
	}
	db, err := dialSQLite(file, "immutable=1")
	if err != nil {
		return Backup{}, err
	}
	defer db.Close()
	backup, err := one[Backup](ctx, &Queries{db: db}, "SELECT taken_at, key_ids, row_count, digest FROM backup")
	if err != nil {
		return backup, fmt.Errorf("%s was not made by `errand backup`, or is damaged (%w)", file, err)
	}
	return backup, nil
}

// Unpack makes the database of an empty data folder from the backup's file, and compares it with what was backed up.
// It may be of an older format until it is opened.
func (b Backup) Unpack(ctx context.Context, file, dir string) (err error) {
	unpacked := filepath.Join(dir, FileName)
	if err := copyFile(file, unpacked); err != nil {
		return err
	}
	db, err := dialSQLite(unpacked, "")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := (&Queries{db: db}).matches(ctx, b.Digest); err != nil {
		return fmt.Errorf("%s is damaged; restore another backup (%w)", file, err)
	}
	_, err = db.ExecContext(ctx, "DROP TABLE backup")
	return err
}

func (q *Queries) matches(ctx context.Context, digest string) error {
	if err := q.checkIntegrity(ctx); err != nil {
		return err
	}
	tables, err := q.tables(ctx)
	if err != nil {
		return err
	}
	contents, err := q.contents(ctx, tables)
	if err == nil && contents.String() != digest {
		err = errors.New("its rows are not those that were backed up")
	}
	return err
}

// refuseBackup keeps a server from starting on a backup that was only copied into place.
func (q *Queries) refuseBackup(ctx context.Context) error {
	found, err := one[bool](ctx, q, "SELECT count(*) FROM sqlite_schema WHERE name = 'backup'")
	if found {
		return errors.New("this is a backup, whose waiting calls may have run since; make a data folder from it with `errand restore`")
	}
	return err
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Sync(), target.Close())
}
