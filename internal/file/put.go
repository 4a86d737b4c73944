package file

import (
	"cmp"
	"context"
	"io"
	"mime"
	"net/http"
	"path"
	"strings"
	"unicode"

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
		ID: store.NewID(tool.FileIDPrefix), WorkspaceID: caller.WorkspaceID, Owner: caller.FileKey(),
		Quota: caller.Holder().Caller, PersonID: caller.PersonID(), ExpiresAt: store.Now().Add(TransferTime),
	}
	given.Origin.Hosted = caller.IsHosting()
	arriving := arrival{service: s, row: row}
	err := s.withinQuota(ctx, row, func(ctx context.Context, tx *store.Tx) error { return tx.AddFile(ctx, row) })
	if err == nil {
		err = arriving.receive(ctx, given)
	}
	if err != nil {
		_ = s.Store.DeleteFile(ctx, row.ID) // or else pruning does
		return tool.FileInfo{}, err
	}
	stored, err := s.open(ctx, arriving.row)
	if err != nil {
		return tool.FileInfo{}, err
	}
	return stored.FileInfo, nil
}

// withinQuota commits a change to a file. If its caller then has too much, the same commit ends the file,
// so that others which are arriving find the room that it took.
func (s *Service) withinQuota(
	ctx context.Context, row store.File, change func(context.Context, *store.Tx) error,
) error {
	var refusal error
	err := s.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := change(ctx, tx); err != nil {
			return err
		}
		usage, err := tx.FileUsage(ctx, row.Quota)
		if err != nil || usage.Count <= mostFiles && usage.Bytes <= s.QuotaBytes {
			return err
		}
		refusal = tool.Errorf(tool.CodeTooLarge, "One caller may have %d files, and %d MiB, at a time. "+
			"Delete some, or raise the server's --file-quota.", mostFiles, s.QuotaBytes>>20)
		return tx.EndFile(ctx, row.ID)
	})
	return cmp.Or(err, refusal)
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
