package execute

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// innerDownloads says which replies of the code's calls become files. A script gets what its caller would.
// A function gets the same from every door, since its author cannot know which one is used.
func (c *call) innerDownloads() tool.Downloads {
	switch {
	case c.forbidsFiles():
		return tool.FilesNever
	case c.record.detail.Kind == tool.KindScript:
		return c.request.Downloads
	}
	return tool.FilesIfLarge
}

// filesKnownToCode lists the caller's files that the code was given. It may send them once it has waited.
func (c *call) filesKnownToCode(ctx context.Context, suspension *tool.Suspension) (known []string, err error) {
	given := tool.FileIDsAnywhere(c.run.Input, suspension.Journal)
	if len(given) == 0 {
		return nil, nil
	}
	files, err := c.service.Files.All(ctx, c.caller)
	for _, found := range files {
		if given[found.ID] {
			known = append(known, found.ID)
		}
	}
	return known, err
}

// endBorrowedFiles ends the downloads of tools that the caller lacks, unless the function's output hands them on.
// The caller cannot list them, and so could not delete them to free their quota.
func (c *call) endBorrowedFiles(ctx context.Context, output jsontext.Value) {
	if !c.inner.borrowed && !c.record.detail.Waited {
		return
	}
	s, handedOn := c.service, tool.FileIDsAnywhere(output)
	files, err := s.Files.All(ctx, c.caller)
	for _, found := range files {
		if found.For == c.record.ID && !handedOn[found.ID] && err == nil {
			err = s.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.EndFile(ctx, found.ID) })
		}
	}
	if err != nil {
		s.Log.Warn("a function's downloads stay until they expire", "execution", c.run.ID, "error", err)
	}
}
