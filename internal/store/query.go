package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/errand-run/errand/internal/keyring"
)

// ErrNotFound reports that no row matched.
var ErrNotFound = sql.ErrNoRows

// Queries are the reads, inside or outside a transaction.
type Queries struct {
	db       sqlx.QueryerContext
	keys     *keyring.Keyring
	postgres bool
	pipeline *pipeline
	// showStaged is set for the reads of SQLite outside a transaction.
	showStaged func(context.Context)
	// spools is the folder of large files, which PostgreSQL has none of.
	spools string
}

// NewID makes an id that cannot be guessed, such as con_f3k….
func NewID(prefix string) string { return prefix + "_" + strings.ToLower(rand.Text()[:20]) }

// Digest is a hash of parts that tells ("ab", "c") from ("a", "bc").
func Digest[Part ~string | ~[]byte](parts ...Part) string {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(binary.AppendUvarint(nil, uint64(len(part))))
		hash.Write([]byte(part))
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// Time is a moment, stored as milliseconds since 1970. Zero means never.
type Time int64

// Now is the present.
func Now() Time { return TimeOf(time.Now()) }

// TimeOf converts a time.Time.
func TimeOf(t time.Time) Time { return Time(t.UnixMilli()) }

// Add is t plus d.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// UTC converts to a time.Time, which is zero for never.
func (t Time) UTC() time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(t)).UTC()
}

// Value implements driver.Valuer.
func (t Time) Value() (driver.Value, error) { return int64(t), nil }

func (q *Queries) bind(query string) string {
	if q.postgres {
		return sqlx.Rebind(sqlx.DOLLAR, query)
	}
	return query
}

// catchUp finishes the writes that a read must see.
func (q *Queries) catchUp(ctx context.Context, query string) error {
	if q.showStaged != nil && readsCalls(query) {
		q.showStaged(ctx)
	}
	return q.pipeline.send(ctx)
}

// one reads a single row or value.
func one[Row any](ctx context.Context, q *Queries, query string, args ...any) (Row, error) {
	var row Row
	if !storable(args) {
		return row, ErrNotFound
	}
	if err := q.catchUp(ctx, query); err != nil {
		return row, err
	}
	if err := sqlx.GetContext(ctx, q.db, &row, q.bind(query), args...); err != nil {
		return row, failure(err)
	}
	return row, q.unseal(&row)
}

func all[Row any](ctx context.Context, q *Queries, query string, args ...any) ([]Row, error) {
	var rows []Row
	if !storable(args) {
		return nil, nil
	}
	if err := q.catchUp(ctx, query); err != nil {
		return nil, err
	}
	if err := sqlx.SelectContext(ctx, q.db, &rows, q.bind(query), args...); err != nil {
		return nil, failure(err)
	}
	for i := range rows {
		if err := q.unseal(&rows[i]); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// Text makes any bytes fit a text column: PostgreSQL takes neither NUL nor invalid UTF-8.
func Text(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// storable is false if an argument is text that no row can hold, and so none can match.
func storable(args []any) bool {
	for _, arg := range args {
		if text, ok := arg.(string); ok && Text(text) != text {
			return false
		}
	}
	return true
}

// UnavailableError reports that the database did not do what it was asked.
type UnavailableError struct{ Err error }

func (e *UnavailableError) Error() string { return "store: " + e.Err.Error() }
func (e *UnavailableError) Unwrap() error { return e.Err }

func failure(err error) error {
	if err == nil || errors.Is(err, ErrNotFound) {
		return err
	}
	return &UnavailableError{err}
}

// exec returns the number of rows changed.
func (tx *Tx) exec(ctx context.Context, query string, args ...any) (int64, error) {
	if tx.pipeline != nil {
		return tx.pipeline.exec(ctx, tx.bind(query), args)
	}
	result, err := tx.writer.exec(ctx, tx.bind(query), args)
	if err != nil {
		return 0, failure(err)
	}
	return result.RowsAffected()
}

func (tx *Tx) run(ctx context.Context, query string, args ...any) error {
	if tx.pipeline != nil {
		return tx.pipeline.queue(ctx, tx.bind(query), args, func(int64) {})
	}
	_, err := tx.exec(ctx, query, args...)
	return err
}

// put inserts a row, or replaces the one with the same key columns. It writes each field with a db tag.
func put[Row any](ctx context.Context, tx *Tx, table, key string, row Row) error {
	if sealed, ok := any(&row).(sealedRow); ok {
		place, content := sealed.sealed()
		*content = tx.keys.Seal(place, *content)
	}
	var columns, updates []string
	var values []any
	for field, value := range reflect.ValueOf(row).Fields() {
		if column := field.Tag.Get("db"); column != "" {
			columns = append(columns, column)
			updates = append(updates, column+" = excluded."+column)
			values = append(values, value.Interface())
		}
	}
	return tx.run(ctx, fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s) ON CONFLICT (%s) DO UPDATE SET %s",
		table, strings.Join(columns, ", "), marks(len(columns)), key, strings.Join(updates, ", ")), values...)
}

func marks(n int) string { return strings.Repeat("?, ", n-1) + "?" }
