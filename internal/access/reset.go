package access

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// reset lets its holder choose a person's password.
type reset struct {
	Email string `json:"email"`
	// By is the admin who made the link. It is empty if the server's own machine did.
	By string `json:"by,omitzero"`
}

var resets = Purpose[reset]{"reset", 24 * time.Hour}

// Redemption uses the code of an invite or a reset link.
type Redemption struct {
	Code     string `json:"code" doc:"The code in the link."`
	Password string `json:"password,omitzero" doc:"The new password."`
}

// ResetLink lets an admin help a person who lost their password.
func (s *Service) ResetLink(ctx context.Context, caller *Caller, ref string) (link IssuedLink, err error) {
	if err := caller.MustBeAdmin("make a reset link"); err != nil {
		return link, err
	}
	err = s.store.Change(ctx, func(ctx context.Context, tx *store.Tx) error {
		member, err := findMember(ctx, &tx.Queries, caller, ref)
		if err == nil {
			_, err = s.mayReset(ctx, tx, caller.ID, member)
		}
		if err == nil {
			link, err = s.issueReset(ctx, tx, caller, member, caller.ID)
		}
		return err
	})
	return link, err
}

// mayReset keeps a reset link from being a way up, since whoever holds one can become the person.
// The admin must be above them here and in their home: the first workspace if they are in it, or else their oldest.
// It returns the person's memberships in which the admin is not, which the reset must lock.
func (s *Service) mayReset(
	ctx context.Context, tx *store.Tx, adminID string, person store.Member,
) ([]store.Member, error) {
	if person.Email == "" || person.PersonID == adminID {
		return nil, forbidden("A reset link is for another person who signs in with a password.")
	}
	if err := s.mayHavePassword(ctx, &tx.Queries, person.PersonID); err != nil {
		return nil, err
	}
	memberships, err := tx.Memberships(ctx, person.PersonID)
	if err != nil {
		return nil, err
	}
	home := max(0, slices.IndexFunc(memberships, func(m store.Member) bool { return m.WorkspaceID == s.first }))
	var beyond []store.Member
	for i, membership := range memberships {
		admin, err := tx.Member(ctx, membership.WorkspaceID, adminID)
		switch {
		case err != nil && !errors.Is(err, store.ErrNotFound):
			return nil, err
		case admin.LockedAt == 0 && !s.isSuspended(admin) && Role(admin.Role).MayReset(Role(membership.Role)):
		case i == home || membership.WorkspaceID == person.WorkspaceID:
			return nil, forbidden("Only an owner, or an admin above %s, in the workspace that they first joined can make "+
				"the link. So can `errand recover %[1]s` on the server's machine.", person.Email)
		default:
			beyond = append(beyond, membership)
		}
	}
	return beyond, nil
}

// MayReset reports whether someone of this role may make a reset link for someone of the other.
func (r Role) MayReset(other Role) bool {
	return r == RoleOwner || r == RoleAdmin && other.rank() < r.rank()
}

// lockForReset closes what the admin must not gain, as they could be the one who uses the link:
// the person's own connections, and their other workspaces.
func (s *Service) lockForReset(ctx context.Context, tx *store.Tx, adminID string, person store.Member) error {
	beyond, err := s.mayReset(ctx, tx, adminID, person)
	if err != nil {
		return err
	}
	for _, membership := range beyond {
		membership.LockedAt = store.Now()
		if err := tx.PutMember(ctx, membership); err != nil {
			return err
		}
		const why = "an admin of another workspace reset their password; a new invite lets them back in"
		if err := Server(membership.WorkspaceID, "").Audit(ctx, tx, "person.lock", person.Email, why); err != nil {
			return err
		}
	}
	return tx.LockConnectionsOf(ctx, person.PersonID)
}

func unlockWorkspaces(ctx context.Context, tx *store.Tx, personID string) error {
	memberships, err := tx.Memberships(ctx, personID)
	for _, membership := range memberships {
		membership.LockedAt = 0
		if err := tx.PutMember(ctx, membership); err != nil {
			return err
		}
	}
	return err
}

func (s *Service) issueReset(
	ctx context.Context, tx *store.Tx, actor *Caller, member store.Member, by string,
) (IssuedLink, error) {
	code, err := resets.Issue(ctx, tx, member.WorkspaceID, member.PersonID, reset{member.Email, by})
	if err != nil {
		return IssuedLink{}, err
	}
	return resets.Issued(s, "/reset", code), actor.Audit(ctx, tx, "person.reset-link", member.Email, "")
}

// RecoveryLink is ResetLink for whoever has the server's own data. ref is an email or an id, or empty for the first
// owner.
func (s *Service) RecoveryLink(ctx context.Context, ref string) (link IssuedLink, err error) {
	if ref == "" {
		owner, err := s.Owner(ctx)
		if err != nil {
			return link, err
		}
		ref = owner.ID
	}
	err = s.store.Change(ctx, func(ctx context.Context, tx *store.Tx) error {
		personID, err := accountToRecover(ctx, tx, ref)
		if err != nil {
			return err
		}
		memberships, err := tx.Memberships(ctx, personID)
		if err == nil {
			link, err = s.issueReset(ctx, tx, Server(memberships[0].WorkspaceID, ""), memberships[0], "")
		}
		return err
	})
	return link, err
}

func accountToRecover(ctx context.Context, tx *store.Tx, ref string) (personID string, err error) {
	accounts, err := tx.Accounts(ctx, normalEmail(ref))
	switch {
	case err != nil:
		return "", err
	case len(accounts) == 0:
		person, err := tx.Person(ctx, ref)
		if err == nil && person.Email == "" {
			err = store.ErrNotFound
		}
		return person.ID, OrNotFound(err, "Nobody signs in as %s.", ref)
	case len(accounts) == 1:
		return accounts[0].ID, nil
	}
	var choices []string
	for _, account := range accounts {
		memberships, err := tx.Memberships(ctx, account.ID)
		if err != nil {
			return "", err
		}
		choices = append(choices,
			fmt.Sprintf("%s (in %q, %s)", account.ID, memberships[0].WorkspaceName, memberships[0].WorkspaceID))
	}
	return "", tool.Errorf(tool.CodeConflict, "Several accounts have that address. Give the id of one: %s.",
		strings.Join(choices, ", "))
}

// ResetOffer is what a reset link does.
type ResetOffer struct {
	Email string
	// SetsPassword is false for a link that only signs in, as its person can have no password.
	SetsPassword bool
}

// ResetByCode describes a reset link to its holder, and changes nothing.
func (s *Service) ResetByCode(ctx context.Context, code string) (ResetOffer, error) {
	link, err := resets.Peek(ctx, &s.store.Queries, code)
	if err != nil {
		return ResetOffer{}, err
	}
	refusal := s.mayHavePassword(ctx, &s.store.Queries, link.PersonID)
	if link.Content.By != "" { // an admin's link must be no way around the identity provider
		return ResetOffer{link.Content.Email, true}, refusal
	}
	setsPassword, err := allowed(refusal)
	return ResetOffer{link.Content.Email, setsPassword}, err
}

// signInByRecovery uses a link of the server's own machine that sets no password.
func (s *Service) signInByRecovery(ctx context.Context, code string) (session Session, err error) {
	err = s.store.Change(ctx, func(ctx context.Context, tx *store.Tx) error {
		link, err := resets.Take(ctx, tx, code)
		if err != nil {
			return err
		}
		if err := unlockWorkspaces(ctx, tx, link.PersonID); err != nil {
			return err
		}
		tx.Touch(link.PersonID)
		if session, err = startRecovery(ctx, tx, link.WorkspaceID, link.PersonID); err != nil {
			return err
		}
		return auditEverywhere(ctx, tx, link.PersonID, "person.recover", "signed in by a link from the server's machine")
	})
	return session, err
}

// Reset sets a password by a link, ends the person's other sessions and starts one.
func (s *Service) Reset(ctx context.Context, redemption Redemption) (session Session, err error) {
	offer, err := s.ResetByCode(ctx, redemption.Code)
	if err != nil {
		return session, err
	}
	if !offer.SetsPassword {
		return s.signInByRecovery(ctx, redemption.Code)
	}
	hash, err := s.hashPassword(ctx, offer.Email, redemption.Password)
	if err != nil {
		return session, err
	}
	err = s.store.Change(ctx, func(ctx context.Context, tx *store.Tx) error {
		link, err := resets.Take(ctx, tx, redemption.Code)
		if err != nil {
			return err
		}
		member, err := tx.Member(ctx, link.WorkspaceID, link.PersonID)
		if err != nil {
			return err
		}
		if link.Content.By != "" {
			err = s.lockForReset(ctx, tx, link.Content.By, member)
		} else {
			err = unlockWorkspaces(ctx, tx, member.PersonID)
		}
		if err != nil {
			return err
		}
		person, err := tx.Person(ctx, member.PersonID)
		if err != nil {
			return err
		}
		person.PasswordHash = hash
		if err := setPassword(ctx, tx, personCaller(member), person); err != nil {
			return err
		}
		session, err = startSession(ctx, tx, link.WorkspaceID, person.ID)
		return err
	})
	return session, err
}
