package access

import (
	"context"

	"github.com/errand-run/errand/internal/store"
)

// Person and Automation read the database each time. These two use a cache like Authenticate's,
// which misses no change that was made before the store's last Poll.

// standingKey names a workspace and its member, or a token and the person whom it acts for.
type standingKey struct{ workspaceID, tokenID, personID string }

// CachedPerson is Person for code that has just polled.
func (s *Service) CachedPerson(ctx context.Context, workspaceID, personID string) (*Caller, error) {
	key := standingKey{workspaceID: workspaceID, personID: personID}
	return s.cached(ctx, key, func(ctx context.Context) (*Caller, error) { return s.Person(ctx, workspaceID, personID) })
}

// CachedAutomation is Automation for code that has just polled.
func (s *Service) CachedAutomation(ctx context.Context, tokenID, userID string) (*Caller, error) {
	key := standingKey{tokenID: tokenID, personID: userID}
	return s.cached(ctx, key, func(ctx context.Context) (*Caller, error) { return s.Automation(ctx, tokenID, userID) })
}

func (s *Service) cached(
	ctx context.Context, key standingKey, load func(context.Context) (*Caller, error),
) (*Caller, error) {
	caller, err := s.standing.Get(ctx, s.store, key, func(ctx context.Context) (*Caller, []string, error) {
		caller, err := load(ctx)
		if err != nil {
			return nil, nil, err
		}
		return caller, caller.scopes(), nil
	})
	if err == nil && caller.hasLapsed() {
		return nil, errLapsed
	}
	return caller, err
}

// scopes are those whose changes may alter the caller.
func (c *Caller) scopes() []string { return []string{c.ID, c.UserID, groupsScope(c.WorkspaceID)} }

// hasLapsed reports whether the identity provider's last word for the caller's person is too old.
func (c *Caller) hasLapsed() bool { return c.confirmedUntil != 0 && c.confirmedUntil <= store.Now() }
