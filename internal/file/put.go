package file

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

const (
	mostFiles    = 1000
	maxNameBytes = 255

	// A larger batch would need fewer syncs, but calls wait behind its commit.
	batchPieces = 3
	batchBytes  = batchPieces * pieceBytes
	// receivingBytes is what an arriving file holds: two batches with their buffers' slack, and a piece on its way.
	receivingBytes = 2*(batchBytes+pieceBytes) + workingBytes
)

// New is a file to store. Its name and type are made up if they are empty.
type New struct {
	Name, ContentType string
	// Tool is the full name of the one that downloads it, if any does.
	Tool string
	// For is the function's call that it is downloaded for, if the caller may not run that tool.
	For     store.Serial
	Origin  Origin
	Content io.Reader
}

// SourceError wraps an error of a new file's Content.
type SourceError struct{ Err error }

func (e *SourceError) Error() string { return e.Err.Error() }
func (e *SourceError) Unwrap() error { return e.Err }

// Put stores a file for the caller. If it fails, nothing of the file stays.
func (s *Service) Put(ctx context.Context, caller *access.Caller, given New) (tool.FileInfo, error) {
	memory := budget.From(ctx)
	if err := memory.Grow(receivingBytes); err != nil {
		return tool.FileInfo{}, err
	}
	defer memory.Shrink(receivingBytes)
	// If the node dies meanwhile, what has arrived is pruned once this time is up.
	row := store.File{
		ID: store.NewID(tool.FileIDPrefix), WorkspaceID: caller.WorkspaceID, Owner: caller.Key,
		Quota: caller.Holder().Caller, PersonID: caller.PersonID(), ExpiresAt: store.Now().Add(TransferTime),
	}
	if err := s.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := tx.AddFile(ctx, row); err != nil {
			return err
		}
		return s.checkQuota(ctx, tx, row.Quota)
	}); err != nil {
		return tool.FileInfo{}, err
	}
	if err := s.receive(ctx, &row, given); err != nil {
		_ = s.Store.DeleteFile(ctx, row.ID) // or else pruning does
		return tool.FileInfo{}, err
	}
	stored, err := s.open(ctx, row)
	if err != nil {
		return tool.FileInfo{}, err
	}
	return stored.FileInfo, nil
}

// receive stores the content a few pieces at a time, and with the last ones makes the file whole.
// While one batch is committed, the next is read.
func (s *Service) receive(ctx context.Context, row *store.File, given New) error {
	described, hash := description{Tool: given.Tool, For: given.For, Origin: given.Origin}, sha256.New()
	var batches [2]bytes.Buffer
	var storing errgroup.Group
	defer storing.Wait() //nolint:errcheck // it is still under way only after another error
	for turn := 0; row.Content == nil; turn++ {
		batch := &batches[turn%len(batches)]
		batch.Reset()
		size, err := batch.ReadFrom(io.LimitReader(given.Content, batchBytes))
		if err != nil {
			return &SourceError{err}
		}
		if row.Size += size; row.Size > tool.MaxFileBytes {
			return tool.ErrFileTooLarge
		}
		hash.Write(batch.Bytes())
		if turn == 0 {
			described.Name, described.ContentType = given.describe(batch.Bytes())
		}
		if size < batchBytes {
			described.SHA256, row.ExpiresAt = hex.EncodeToString(hash.Sum(nil)), store.Now().Add(life)
			if row.Content, err = json.Marshal(described); err != nil {
				return err
			}
		}
		if err := storing.Wait(); err != nil {
			return err
		}
		soFar := *row
		storing.Go(func() error { return s.storeBatch(ctx, soFar, turn*batchPieces, batch.Bytes()) })
	}
	return storing.Wait()
}

// storeBatch commits pieces, numbered from first, together with the row that counts them.
func (s *Service) storeBatch(ctx context.Context, row store.File, first int, content []byte) error {
	return s.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := tx.UpdateFile(ctx, row); err != nil {
			return access.OrNotFound(err, "The file was removed while it arrived.")
		}
		if err := s.checkQuota(ctx, tx, row.Quota); err != nil {
			return err
		}
		number := first
		for piece := range slices.Chunk(content, pieceBytes) {
			if err := tx.PutFilePiece(ctx, row.ID, number, piece); err != nil {
				return err
			}
			number++
		}
		return nil
	})
}

func (s *Service) checkQuota(ctx context.Context, tx *store.Tx, quota string) error {
	usage, err := tx.FileUsage(ctx, quota)
	if err == nil && (usage.Count > mostFiles || usage.Bytes > s.QuotaBytes) {
		return tool.Errorf(tool.CodeTooLarge, "One caller may have %d files, and %d MiB, at a time. "+
			"Delete some, or raise the server's --file-quota.", mostFiles, s.QuotaBytes>>20)
	}
	return err
}

// describe gives a name that is safe in a header and as a file's name, and a well-formed type.
func (n New) describe(start []byte) (name, contentType string) {
	name = n.Name[strings.LastIndexAny(n.Name, `/\`)+1:]
	name = strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, tool.Cut(strings.ToValidUTF8(name, "\ufffd"), maxNameBytes)))
	if strings.Trim(name, ".") == "" {
		name = "file"
	}
	mediaType, params, err := mime.ParseMediaType(n.ContentType)
	// curl gives any body the type of a form.
	unstated := mediaType == "application/x-www-form-urlencoded" || mediaType == "application/octet-stream"
	if err != nil || unstated || !strings.Contains(mediaType, "/") || len(n.ContentType) > maxNameBytes {
		return name, cmp.Or(mime.TypeByExtension(path.Ext(name)), guessType(start))
	}
	return name, mime.FormatMediaType(mediaType, params)
}

func guessType(start []byte) string {
	if len(start) == 0 {
		return "application/octet-stream"
	}
	return http.DetectContentType(start)
}
