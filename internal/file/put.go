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
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

const (
	mostFiles    = 1000
	maxNameBytes = 255
)

// New is a file to store. Its name and type are made up if they are empty.
type New struct {
	Name, ContentType string
	// Tool is the full name of the one that downloads it, if any does.
	Tool string
	// For is the function's call that it is downloaded for, if the caller may not run that tool.
	For     store.Serial
	Content io.Reader
}

// SourceError wraps an error of a new file's Content.
type SourceError struct{ Err error }

func (e *SourceError) Error() string { return e.Err.Error() }
func (e *SourceError) Unwrap() error { return e.Err }

// Put stores a file for the caller. If it fails, nothing of the file stays.
func (s *Service) Put(ctx context.Context, caller *access.Caller, given New) (tool.FileInfo, error) {
	memory := budget.From(ctx)
	if err := MakeRoom(memory); err != nil {
		return tool.FileInfo{}, err
	}
	defer memory.Shrink(workingBytes)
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

// receive stores each piece in a commit of its own, and with the last one makes the file whole.
func (s *Service) receive(ctx context.Context, row *store.File, given New) error {
	described, hash := description{Tool: given.Tool, For: given.For}, sha256.New()
	piece := bytes.NewBuffer(make([]byte, 0, pieceBytes+bytes.MinRead))
	for number := 0; row.Content == nil; number++ {
		piece.Reset()
		size, err := piece.ReadFrom(io.LimitReader(given.Content, pieceBytes))
		if err != nil {
			return &SourceError{err}
		}
		if row.Size += size; row.Size > tool.MaxFileBytes {
			return tool.ErrFileTooLarge
		}
		hash.Write(piece.Bytes())
		if number == 0 {
			described.Name, described.ContentType = given.describe(piece.Bytes())
		}
		if size < pieceBytes {
			described.SHA256, row.ExpiresAt = hex.EncodeToString(hash.Sum(nil)), store.Now().Add(life)
			if row.Content, err = json.Marshal(described); err != nil {
				return err
			}
		}
		if err := s.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
			if err := tx.UpdateFile(ctx, *row); err != nil {
				return access.OrNotFound(err, "The file was removed while it arrived.")
			}
			if err := s.checkQuota(ctx, tx, row.Quota); err != nil {
				return err
			}
			return tx.PutFilePiece(ctx, row.ID, number, piece.Bytes())
		}); err != nil {
			return err
		}
	}
	return nil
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
