package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/errand-run/errand/internal/keyring"
	"github.com/errand-run/errand/internal/tool"
)

// A file's content comes and goes in pieces that its own key has sealed. They are rows of a table, or they follow
// one another in a spool: a plain file beside SQLite, which would write them twice. A copy of the store has rows only.

const (
	// PieceBytes is the content of each piece but the last.
	PieceBytes       = 512 << 10
	sealedPieceBytes = PieceBytes + keyring.Overhead

	piecesTable = "file_pieces"
	spoolFolder = "files"
)

// PieceID names a piece of a file. The first has the number 0.
func PieceID(fileID string, number int) string { return fileID + "." + strconv.Itoa(number) }

// PutPiece writes a piece as a row.
func (tx *Tx) PutPiece(ctx context.Context, fileID string, number int, sealed []byte) error {
	return tx.run(ctx, "INSERT INTO file_pieces (id, file_id, content) VALUES (?, ?, ?)",
		PieceID(fileID, number), fileID, sealed)
}

// Piece reads a piece, wherever it is. It may use buffer for it.
func (s *Store) Piece(ctx context.Context, fileID string, number int, buffer []byte) ([]byte, error) {
	spool, err := s.openSpool(fileID)
	if errors.Is(err, fs.ErrNotExist) {
		return one[[]byte](ctx, &s.Queries, "SELECT content FROM file_pieces WHERE id = ?", PieceID(fileID, number))
	} else if err != nil {
		return nil, failure(err)
	}
	defer spool.Close()
	return readPiece(spool, number, buffer)
}

func (q *Queries) openSpool(fileID string) (*os.File, error) {
	if q.postgres {
		return nil, fs.ErrNotExist
	}
	return os.Open(filepath.Join(q.spools, fileID))
}

func readPiece(spool *os.File, number int, buffer []byte) ([]byte, error) {
	buffer = slices.Grow(buffer[:0], sealedPieceBytes)[:sealedPieceBytes]
	size, err := spool.ReadAt(buffer, int64(number)*sealedPieceBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, failure(err)
	} else if size == 0 {
		return nil, ErrNotFound
	}
	return buffer[:size], nil
}

// Spool takes the pieces of one arriving file, in order.
type Spool struct{ file *os.File }

// NewSpool starts the spool of a file that has its row. A Shared store has no spools.
func (s *Store) NewSpool(fileID string) (*Spool, error) {
	if err := os.MkdirAll(s.spools, 0o700); err != nil {
		return nil, failure(err)
	}
	file, err := os.OpenFile(filepath.Join(s.spools, fileID), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, failure(err)
	}
	keyring.SyncFolder(s.spools)
	keyring.SyncFolder(filepath.Dir(s.spools))
	return &Spool{file}, nil
}

// Append adds a piece.
func (s *Spool) Append(sealed []byte) error {
	_, err := s.file.Write(sealed)
	return failure(err)
}

// Sync puts the pieces so far on disk. More may be appended meanwhile.
func (s *Spool) Sync() error { return failure(s.file.Sync()) }

// Close leaves the spool where it is.
func (s *Spool) Close() { _ = s.file.Close() } // Sync tells of any error that matters

// Discard frees a closed spool's room. That needs no commit, which the spool may have left no room for.
func (s *Spool) Discard() { _ = os.Remove(s.file.Name()) } // or else pruning does

func (s *Store) removeSpool(fileID string) error {
	if s.postgres {
		return nil
	}
	return os.RemoveAll(filepath.Join(s.spools, fileID))
}

// pruneSpools removes those that have no row, as after a crash. A spool is made after its row, so it is safe to list.
func (s *Store) pruneSpools(ctx context.Context) error {
	entries, err := os.ReadDir(s.spools)
	if s.postgres || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		_, rowErr := one[string](ctx, &s.Queries, "SELECT id FROM files WHERE id = ?", entry.Name())
		if errors.Is(rowErr, ErrNotFound) && tool.IsFileID(entry.Name()) {
			err = errors.Join(err, s.removeSpool(entry.Name()))
		}
	}
	return err
}

// eachSpooledPiece gives the pieces in spools as the rows that they would be.
func (q *Queries) eachSpooledPiece(ctx context.Context, visit func(row []any) error) error {
	ids, err := all[string](ctx, q, "SELECT id FROM files WHERE expires_at > 0")
	for _, id := range ids {
		if err := q.eachPieceOf(id, visit); err != nil {
			return err
		}
	}
	return err
}

func (q *Queries) eachPieceOf(fileID string, visit func(row []any) error) error {
	spool, err := q.openSpool(fileID)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer spool.Close()
	for number := 0; ; number++ {
		piece, err := readPiece(spool, number, nil)
		if errors.Is(err, ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		if err := visit([]any{PieceID(fileID, number), fileID, piece}); err != nil {
			return err
		}
	}
}

// lacksPieces is true of a file in a copy of the store, if its pieces do not add up to its size.
var lacksPieces = "size <> (SELECT coalesce(sum(length(p.content) - " + strconv.Itoa(keyring.Overhead) +
	"), 0) FROM file_pieces p WHERE p.file_id = files.id)"

// damagedFiles lists the files that a copy lacks pieces of. It passes over those that were still arriving,
// and those that have left the original since.
func (q *Queries) damagedFiles(ctx context.Context, original *Queries) (damaged []string, err error) {
	ids, err := all[string](ctx, q,
		"SELECT id FROM files WHERE length(content) > ? AND "+lacksPieces+" ORDER BY id", keyring.Overhead)
	for _, id := range ids {
		_, err := one[string](ctx, original, "SELECT id FROM files WHERE id = ? AND "+fileLasts, id, Now())
		if err == nil {
			damaged = append(damaged, id)
		} else if !errors.Is(err, ErrNotFound) {
			return nil, err
		}
	}
	return damaged, err
}

// EndIncompleteFiles is for a restored backup, in which a file may have been damaged, arriving or half deleted.
func (s *Store) EndIncompleteFiles(ctx context.Context) error {
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		return tx.run(ctx, "UPDATE files SET expires_at = 0 WHERE "+lacksPieces)
	})
}
