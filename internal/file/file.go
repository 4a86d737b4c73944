// Package file keeps the files that callers upload and that tools download, sealed and in pieces.
// A file passes through memory a few pieces at a time.
package file

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/keyring"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

const (
	life = 24 * time.Hour
	// TransferTime is how long a file may take to arrive or to leave.
	TransferTime = 15 * time.Minute

	// workingBytes is what one reader holds: two pieces, a sealed one and the driver's copy of that.
	workingBytes = 4 * store.PieceBytes
)

// Service is safe for concurrent use.
type Service struct {
	Store *store.Store
	// QuotaBytes is how much one caller may have stored.
	QuotaBytes int64
}

// Stored is a whole file.
type Stored struct {
	tool.File
	// Tool is the full name of the one that downloaded it, if any did.
	Tool string
	// For is set if that tool is one which only a function may run. The caller learns the id from that call, or never.
	For    store.Serial
	Origin Origin

	workspaceID, owner string
}

// Origin is what bounds who may read a file, besides whose it is. An upload has at most Hosted.
type Origin struct {
	Environment string `json:"env,omitzero"`
	// OwnerID is set if the tool is of that person's own connection. Write is true if it may change something.
	OwnerID string `json:"owner,omitzero"`
	Write   bool   `json:"write,omitzero"`
	// Hosted says that an application stored it for its own guest.
	Hosted bool `json:"hosted,omitzero"`
}

// description is the sealed part of a file's row.
type description struct {
	Name        string       `json:"name"`
	ContentType string       `json:"contentType"`
	SHA256      string       `json:"sha256"`
	Tool        string       `json:"tool,omitzero"`
	For         store.Serial `json:"for,omitzero"`
	Origin      Origin       `json:"origin,omitzero"`
	// Key seals the file's pieces, so that a new master key need not rewrite them.
	Key string `json:"key"`
}

// ErrNotFound is the answer for a file that does not exist, and for one that is not the caller's.
var ErrNotFound = tool.Errorf(tool.CodeNotFound, "File not found. A file is its caller's alone, and lasts 24 hours.")

// BelongsTo reports whether the file is the caller's own, and from an environment and guest that their token reaches.
func (f *Stored) BelongsTo(caller *access.Caller) bool {
	if f.Origin.Hosted && !caller.Rights.Guests {
		return false
	}
	return f.owner == caller.FileKey() && (f.Origin.Environment == "" || caller.MustReach(f.Origin.Environment) == nil)
}

// Find finds a file of the workspace, whoever's it is.
func (s *Service) Find(ctx context.Context, workspaceID, id string) (*Stored, error) {
	row, err := s.Store.File(ctx, workspaceID, id)
	if errors.Is(err, store.ErrNotFound) || err == nil && len(row.Content) == 0 {
		return nil, ErrNotFound
	} else if err != nil {
		return nil, err
	}
	return s.open(ctx, row)
}

func (s *Service) open(ctx context.Context, row store.File) (*Stored, error) {
	var described description
	if err := json.Unmarshal(row.Content, &described); err != nil {
		return nil, err
	}
	keys, err := keyring.Parse(described.Key)
	if err != nil {
		return nil, err
	}
	found := &Stored{Tool: described.Tool, For: described.For, Origin: described.Origin}
	found.workspaceID, found.owner = row.WorkspaceID, row.Owner
	found.FileInfo = tool.FileInfo{
		ID: row.ID, Name: described.Name, ContentType: described.ContentType, Size: row.Size,
		SHA256: described.SHA256, ExpiresAt: row.ExpiresAt.UTC(),
	}
	// A write goes on after its caller has left.
	reading := context.WithoutCancel(ctx)
	found.Open = func() io.Reader {
		return &reader{ctx: reading, store: s.Store, id: row.ID, keys: keys, left: row.Size}
	}
	return found, nil
}

// MakeRoom takes the memory that one transfer at a time needs.
func MakeRoom(memory *budget.Lease) error { return memory.Grow(workingBytes) }

// All finds every file of the caller's, newest first.
func (s *Service) All(ctx context.Context, caller *access.Caller) ([]*Stored, error) {
	rows, err := s.Store.Files(ctx, caller.Holder().Caller, caller.FileKey())
	if err != nil {
		return nil, err
	}
	return s.openWhole(ctx, rows)
}

func (s *Service) openWhole(ctx context.Context, rows []store.File) (files []*Stored, err error) {
	for _, row := range rows {
		if len(row.Content) == 0 { // it is still arriving
			continue
		}
		found, err := s.open(ctx, row)
		if err != nil {
			return nil, err
		}
		files = append(files, found)
	}
	return files, nil
}

// Delete removes one of the caller's files.
func (s *Service) Delete(ctx context.Context, caller *access.Caller, id string) error {
	found, err := s.Find(ctx, caller.WorkspaceID, id)
	if err != nil {
		return err
	} else if !found.BelongsTo(caller) {
		return ErrNotFound
	}
	holders, err := s.Store.FileHolders(ctx, id)
	if err != nil {
		return err
	} else if len(holders) > 0 {
		return tool.Errorf(tool.CodeConflict, "The call %s needs this file. Cancel it, or wait for its end.", holders[0])
	}
	return s.Store.DeleteFile(ctx, id)
}

// Prune removes the files whose time is up.
func (s *Service) Prune(ctx context.Context) error { return s.Store.PruneFiles(ctx, TransferTime) }
