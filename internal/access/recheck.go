package access

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/errand-run/errand/internal/sso"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// A person whom the identity provider signed in keeps their sessions and agents only while it goes on accepting them.
// It is asked many times within the operator's MaxAge, so a short outage costs nobody anything.

const checksWithinMaxAge = 24

var errLapsed = tool.Errorf(tool.CodeUnauthorized,
	"The identity provider has not confirmed this person lately. They must sign in to Errand again.")

// RecheckEvery is how often the provider is asked about each person.
func (s *Service) RecheckEvery() time.Duration { return s.options.MaxAge / checksWithinMaxAge }

// confirmedUntil is when a person's sessions and agents stop working. It is zero if no provider has a say.
func (s *Service) confirmedUntil(ctx context.Context, personID string) (store.Time, error) {
	if s.options.Provider == nil {
		return 0, nil
	}
	identity, err := s.store.IdentityOf(ctx, personID)
	if errors.Is(err, store.ErrNotFound) {
		return 0, nil
	}
	until := identity.ConfirmedAt.Add(s.options.MaxAge)
	if err == nil && until <= store.Now() {
		err = errLapsed
	}
	return until, err
}

// bindToProvider ends a person's session or agent when the provider's word does.
// What the server's own machine gave out must work while the provider is down.
func (s *Service) bindToProvider(ctx context.Context, caller *Caller, token store.Token) error {
	if caller.Kind == KindAutomation || token.ExpiresAt == 0 || token.CreatedBy == serverID {
		return nil
	}
	until, err := s.confirmedUntil(ctx, caller.PersonID())
	caller.confirmedUntil = until
	return err
}

// confirm stores that the provider accepts a person now, and the groups that it puts them in.
func (s *Service) confirm(ctx context.Context, tx *store.Tx, personID string, identity sso.Identity) error {
	row := store.Identity{
		PersonID: personID, Issuer: s.options.Provider.Issuer, Subject: identity.Subject, ConfirmedAt: store.Now(),
		RefreshToken: []byte(identity.RefreshToken),
	}
	if identity.RefreshToken != "" {
		row.CheckAt = store.Now().Add(s.RecheckEvery())
	}
	tx.Touch(personID)
	if err := tx.PutIdentity(ctx, row); err != nil {
		return err
	}
	return s.followGroups(ctx, tx, personID, identity.Groups)
}

// Recheck asks the provider about everyone who is due. One node at a time may run it, as refresh tokens rotate.
func (s *Service) Recheck(ctx context.Context) error {
	// Someone whose time runs short is asked about at once: their turn may have been set under a longer MaxAge.
	stale := store.Now().Add(-s.options.MaxAge / 2)
	due, err := s.store.IdentitiesToCheck(ctx, s.options.Provider.Issuer, stale)
	for _, row := range due {
		if ctx.Err() != nil {
			break
		}
		// The successor of a spent refresh token must be stored, even as the server stops.
		err = cmp.Or(s.recheck(context.WithoutCancel(ctx), row), err)
	}
	return err
}

func (s *Service) recheck(ctx context.Context, asked store.Identity) error {
	identity, answer := s.options.Provider.Recheck(ctx, asked.Subject, string(asked.RefreshToken))
	refused := errors.Is(answer, sso.ErrRefused)
	err := s.store.Change(ctx, func(ctx context.Context, tx *store.Tx) error {
		row, err := tx.IdentityOf(ctx, asked.PersonID)
		switch {
		case errors.Is(err, store.ErrNotFound), err == nil && row.ConfirmedAt != asked.ConfirmedAt:
			return nil // they were removed, or signed in, meanwhile
		case err != nil:
			return err
		case answer == nil:
			return s.confirm(ctx, tx, row.PersonID, identity)
		case refused:
			return suspend(ctx, tx, row)
		}
		row.CheckAt = store.Now().Add(s.RecheckEvery())
		row.RefreshToken = []byte(cmp.Or(identity.RefreshToken, string(row.RefreshToken)))
		return tx.PutIdentity(ctx, row)
	})
	if refused {
		return err
	}
	return cmp.Or(err, answer)
}

// isSuspended reports whether the provider has refused a member, who has not signed in since.
func (s *Service) isSuspended(member store.Member) bool {
	return s.options.Provider != nil && member.Linked && member.ConfirmedAt == 0
}

// suspend ends a person's sessions, and stops their agents until they sign in again. The agents are kept,
// since a provider refuses in the same words when it only wants a fresh sign-in.
func suspend(ctx context.Context, tx *store.Tx, row store.Identity) error {
	row.ConfirmedAt, row.CheckAt, row.RefreshToken = 0, 0, nil
	tx.Touch(row.PersonID)
	if err := tx.PutIdentity(ctx, row); err != nil {
		return err
	}
	if err := tx.SignOut(ctx, row.PersonID, ""); err != nil {
		return err
	}
	return auditEverywhere(ctx, tx, row.PersonID, "person.suspend", "the identity provider no longer accepts them")
}
