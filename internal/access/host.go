package access

import (
	"context"
	"errors"
	"strings"

	"github.com/errand-run/errand/internal/store"
)

var errHostEnded = forbidden("This came from an application's token that has since expired or been revoked.")

// MustStillHost refuses a Caller's Host that could no longer make a guest's token. An empty one passes.
func (s *Service) MustStillHost(ctx context.Context, workspaceID, host string) error {
	if host == "" {
		return nil
	}
	stands, err := s.hostStands(ctx, workspaceID, host)
	if errors.Is(err, store.ErrNotFound) || err == nil && !stands {
		return errHostEnded
	}
	return err
}

func (s *Service) hostStands(ctx context.Context, workspaceID, host string) (bool, error) {
	if strings.Contains(host, "@") {
		admin, err := s.store.Member(ctx, workspaceID, host)
		return Role(admin.Role).IsAdmin() && !s.isSuspended(admin), err
	}
	token, err := s.store.Token(ctx, host)
	return token.ExpiresAt > store.Now(), err
}

// HostedPerson is CachedPerson for what a person left behind, with the Host that they had then.
func (s *Service) HostedPerson(ctx context.Context, workspaceID, personID, host string) (*Caller, error) {
	if host == "" {
		return s.CachedPerson(ctx, workspaceID, personID)
	}
	if err := s.MustStillHost(ctx, workspaceID, host); err != nil {
		return nil, err
	}
	guest, err := s.Person(ctx, workspaceID, personID)
	if err == nil {
		guest.Host = host
	}
	return guest, err
}
