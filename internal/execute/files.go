package execute

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/file"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// mostNamedFiles bounds the look-ups that one input causes.
const mostNamedFiles = 100

// fileIDsIn lists the strings of an input that are shaped like a file's id, wherever they stand.
func fileIDsIn(input jsontext.Value) (ids []string) {
	const opening = `"` + tool.FileIDPrefix + `_`
	for rest := []byte(input); len(ids) <= mostNamedFiles; {
		start := bytes.Index(rest, []byte(opening))
		if start < 0 {
			break
		}
		var text []byte
		text, rest, _ = bytes.Cut(rest[start+1:], []byte(`"`))
		if id := string(tool.Cut(text, 64)); tool.IsFileID(id) && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// loadFiles gives the runner the caller's files that the input names.
// An id that is not the caller's is left for the runner to refuse, since it may be no file's at all.
func (c *call) loadFiles(ctx context.Context) error {
	files := &c.run.Files
	ids := fileIDsIn(c.run.Input)
	if len(ids) == 0 {
		return nil
	} else if len(ids) > mostNamedFiles {
		return tool.InvalidField("input", "may name at most %d files", mostNamedFiles)
	}
	files.Named = map[string]tool.File{}
	for _, id := range ids {
		found, err := c.service.Files.Find(ctx, c.caller.WorkspaceID, id)
		if errors.Is(err, file.ErrNotFound) || err == nil && !c.service.mayRead(ctx, c.caller, found) {
			continue
		}
		if err == nil && !c.dryRun { // before the rules are asked, since sending a file on counts as reading it
			err = c.service.noteFileRead(c.caller, found)
		}
		if err != nil {
			return err
		}
		files.Named[id] = found.File
		if found.Tool != "" {
			c.holdsDataOf = append(c.holdsDataOf, found.Tool)
		}
	}
	return file.MakeRoom(c.run.Memory)
}

// mayRead reports whether a file is the caller's, and they may still read what the tool that downloaded it gave.
func (s *Service) mayRead(ctx context.Context, caller *access.Caller, found *file.Stored) bool {
	from := found.Origin
	return found.BelongsTo(caller) &&
		(from.OwnerID == "" || s.hasConsent(ctx, caller, personalUse{from.OwnerID, found.Tool, from.Write}))
}

// ListFiles describes the files that the caller may read, newest first.
// It leaves out those that were downloaded for a function.
func (s *Service) ListFiles(ctx context.Context, caller *access.Caller) ([]tool.FileInfo, error) {
	stored, err := s.Files.All(ctx, caller)
	files := []tool.FileInfo{}
	for _, found := range stored {
		if found.For == 0 && s.mayRead(ctx, caller, found) {
			files = append(files, found.FileInfo)
		}
	}
	return files, err
}

func (s *Service) noteFileRead(caller *access.Caller, found *file.Stored) error {
	if found.Tool == "" {
		return nil
	}
	return s.noteRead(caller, found.Tool)
}

func (c *call) keepFile(ctx context.Context, name, contentType string, content io.Reader) (tool.FileInfo, error) {
	download := file.New{Name: name, ContentType: contentType, Tool: c.record.Tool, Content: content}
	download.Origin = file.Origin{Environment: c.found.Environment, OwnerID: c.record.OwnerID, Write: c.run.Write}
	if c.record.detail.Lacked {
		download.For = c.record.ParentID
	}
	kept, err := c.service.Files.Put(budget.NewContext(ctx, c.run.Memory), c.caller, download)
	if broken, ok := errors.AsType[*file.SourceError](err); ok {
		return kept, broken.Err
	}
	if _, coded := errors.AsType[*tool.Error](err); err != nil && !coded && !errors.Is(err, budget.ErrExhausted) {
		c.service.Log.Error("a download could not be stored", "execution", c.run.ID, "error", err)
		err = tool.Errorf(tool.CodeUnavailable, "The server cannot store files just now; its log says why.")
	}
	return kept, err
}

// allowDownloads gives the runner a way to store a download.
func (c *call) allowDownloads() {
	if c.request.Queue && !c.forbidsFiles() { // the compatible routes keep their shapes
		c.run.Files.Keep, c.run.Files.Downloads = c.keepFile, c.request.Downloads
	}
}

// forbidsFiles reports whether a rule hides data in the call's result, which it could not do in a file.
func (c *call) forbidsFiles() bool {
	return c.policy.Hider() != nil || c.request.Downloads == tool.FilesNever
}

// namedFiles describes the files that the input names, in its order.
func (c *call) namedFiles() (named []tool.FileInfo) {
	for _, id := range fileIDsIn(c.run.Input) {
		if found, ok := c.run.Files.Named[id]; ok {
			named = append(named, found.FileInfo)
		}
	}
	return named
}

// inputByContent is the input with a digest for each file's id, since a file that is stored again gets a new id.
func (c *call) inputByContent() jsontext.Value {
	if len(c.run.Files.Named) == 0 {
		return c.run.Input
	}
	var pairs []string
	for id, named := range c.run.Files.Named {
		digest := store.Digest(named.SHA256, named.Name, named.ContentType)
		pairs = append(pairs, `"`+id+`"`, string(rawjson.Quote(digest)))
	}
	return jsontext.Value(strings.NewReplacer(pairs...).Replace(string(c.run.Input)))
}

// holdFiles keeps those files for as long as the call waits or runs.
func (c *call) holdFiles(ctx context.Context, tx *store.Tx) error {
	for id := range c.run.Files.Named {
		if err := tx.HoldFile(ctx, id, c.record.ID); err != nil {
			return err
		}
	}
	return nil
}

// OpenFile finds a file that the caller may read: their own, or one that a call names which they may decide.
func (s *Service) OpenFile(ctx context.Context, caller *access.Caller, id string) (tool.File, error) {
	if err := s.Access.Admit(caller); err != nil {
		return tool.File{}, err
	}
	found, err := s.Files.Find(ctx, caller.WorkspaceID, id)
	if err == nil && !s.mayRead(ctx, caller, found) {
		err = s.mustDecideOnFile(ctx, caller, id)
	}
	if err == nil {
		err = s.noteFileRead(caller, found)
	}
	if err != nil {
		return tool.File{}, err
	}
	return found.File, file.MakeRoom(budget.From(ctx))
}

func (s *Service) mustDecideOnFile(ctx context.Context, caller *access.Caller, id string) error {
	holders, err := s.Store.FileHolders(ctx, id)
	for _, holder := range holders {
		r, err := openRecord(s.Store.Execution(ctx, holder))
		if err != nil {
			return err
		}
		if r.Status == tool.StatusPending && !r.suspended() && s.viewOf(ctx, caller, r).decides {
			return nil
		}
	}
	return cmp.Or[error](err, file.ErrNotFound)
}

// FileByLink finds a file that the call behind an approval link names, while that call waits.
func (s *Service) FileByLink(ctx context.Context, code, id string) (tool.File, error) {
	caller, r, err := s.behindLink(ctx, code)
	if err != nil {
		return tool.File{}, err
	}
	isNamed := slices.ContainsFunc(r.detail.Approval.Files, func(named tool.FileInfo) bool { return named.ID == id })
	if r.Status != tool.StatusPending || !isNamed {
		return tool.File{}, file.ErrNotFound
	}
	return s.OpenFile(ctx, caller, id)
}
