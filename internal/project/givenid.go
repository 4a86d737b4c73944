package project

import (
	"context"
	"errors"
	"slices"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/manifest"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// FindOnRoute is Find for the project routes, which also take the id in errand.yaml. A name comes first.
func (s *Service) FindOnRoute(ctx context.Context, caller *access.Caller, ref string) (store.Project, error) {
	found, err := s.Find(ctx, caller, ref)
	if !errors.Is(err, ErrNotFound) || ref == "" {
		return found, err
	}
	projects, err := s.Known(ctx, caller)
	if err != nil {
		return found, err
	}
	if i := slices.IndexFunc(projects, func(p store.Project) bool { return p.GivenID == ref }); i >= 0 {
		return projects[i], nil
	}
	return found, ErrNotFound
}

// SetGivenID stores the id that errand.yaml gives a project, if it means no other project.
func SetGivenID(ctx context.Context, tx *store.Tx, caller *access.Caller, project *store.Project, id string) error {
	if id == project.GivenID {
		return nil
	}
	if err := manifest.CheckName(id); err != nil && id != "" {
		return tool.InvalidField("id", "%s", err)
	}
	all, err := tx.Projects(ctx, project.WorkspaceID)
	if err != nil {
		return err
	}
	for _, other := range all {
		if id != "" && other.ID != project.ID && (id == other.GivenID || id == other.Name || id == other.ID) {
			return tool.InvalidField("id", "already stands for the project %s; remove it from one of the two", other.Name)
		}
	}
	project.GivenID = id
	tx.Touch(project.WorkspaceID)
	if err := tx.PutProject(ctx, *project); err != nil {
		return err
	}
	return caller.Audit(ctx, tx, "project.id", project.Name, id)
}
