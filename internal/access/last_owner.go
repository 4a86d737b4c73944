package access

import (
	"context"
)

// IsLastOwner reports whether the caller is the workspace's only owner, who cannot leave it.
func (s *Service) IsLastOwner(ctx context.Context, caller *Caller) (bool, error) {
	owners, err := s.store.Owners(ctx, caller.WorkspaceID)
	return len(owners) == 1 && owners[0].PersonID == caller.ID, err
}
