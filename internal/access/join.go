package access

import (
	"context"
	"errors"

	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// Errand sends no email, so an invite proves only what its workspace's admin believes. An account made by one
// therefore does not own its address: another workspace's invite can make a second account with it, and the
// password tells them apart. Only the first workspace, whose people are the operator's, has its addresses to itself.

// InviteByCode describes an invite to its holder, and changes nothing.
func (s *Service) InviteByCode(ctx context.Context, code string) (Invite, error) {
	link, err := invites.Peek(ctx, &s.store.Queries, code)
	if err != nil {
		return Invite{}, err
	}
	inviter, err := s.inviterOf(ctx, &s.store.Queries, link)
	if err != nil {
		return Invite{}, err
	}
	invite := describeInvite(link, inviter.WorkspaceName)
	accounts, err := s.store.Accounts(ctx, invite.Email)
	if err != nil {
		return invite, err
	}
	invite.HasAccount = len(accounts) > 0
	_, err = s.store.Member(ctx, s.first, invite.Email)
	invite.MustSignIn = err == nil
	if errors.Is(err, store.ErrNotFound) {
		return invite, nil
	}
	return invite, err
}

// AcceptInvite joins the workspace and starts a session there. caller is nil for someone who is not signed in,
// and address is where the request came from.
func (s *Service) AcceptInvite(
	ctx context.Context, caller *Caller, redemption Redemption, address string,
) (Session, error) {
	invite, err := s.InviteByCode(ctx, redemption.Code)
	if err != nil {
		return Session{}, err
	}
	person, err := s.invitee(ctx, caller, invite, redemption.Password, address)
	if err != nil {
		return Session{}, err
	}
	var session Session
	err = s.store.Change(ctx, func(ctx context.Context, tx *store.Tx) error {
		link, err := invites.Take(ctx, tx, redemption.Code)
		if err != nil {
			return err
		}
		if person.ID == "" {
			person.ID, person.CreatedAt = store.NewID("usr"), store.Now()
			if err := tx.PutPerson(ctx, person); err != nil {
				return err
			}
		}
		if err := s.joinByInvite(ctx, tx, link, person); err != nil {
			return err
		}
		session, err = startSession(ctx, tx, link.WorkspaceID, person.ID)
		return err
	})
	return session, err
}

// invitee is the account that accepts an invite. One without an id is new.
func (s *Service) invitee(
	ctx context.Context, caller *Caller, invite Invite, password, address string,
) (store.Person, error) {
	switch {
	case caller != nil && caller.IsPerson() && caller.Email == invite.Email:
		return store.Person{ID: caller.ID, Email: caller.Email}, nil
	case s.options.NoPasswords:
		return store.Person{}, errNoPasswords
	case invite.MustSignIn && caller == nil:
		return store.Person{}, tool.Errorf(tool.CodeUnauthorized,
			"%s has an account. Sign in as them, then accept the invite.", invite.Email)
	case invite.MustSignIn:
		return store.Person{}, forbidden("This invite is for %s. Sign in as them to accept it.", invite.Email)
	}
	hash, err := s.hashPassword(ctx, invite.Email, password)
	if err != nil || !invite.HasAccount {
		return store.Person{Email: invite.Email, PasswordHash: hash}, err
	}
	accounts, err := s.store.Accounts(ctx, invite.Email)
	if err != nil {
		return store.Person{}, err
	}
	person, err := s.checkPassword(ctx, Login{invite.Email, password}, address, accounts...)
	if errors.Is(err, errWrongPassword) {
		return store.Person{Email: invite.Email, PasswordHash: hash}, nil
	}
	return person, err
}

func (s *Service) joinByInvite(ctx context.Context, tx *store.Tx, link Link[NewInvite], person store.Person) error {
	inviter, err := s.inviterOf(ctx, &tx.Queries, link)
	if err != nil {
		return err
	}
	member, err := tx.Member(ctx, link.WorkspaceID, person.Email)
	switch {
	case errors.Is(err, store.ErrNotFound):
		member = newMember(link.WorkspaceID, person, link.Content.Role)
	case err != nil:
		return err
	case member.LockedAt == 0 || member.PersonID != person.ID:
		return tool.Errorf(tool.CodeConflict, "%s is in this workspace already. Sign in with that account.", person.Email)
	case mayGrant(personCaller(inviter), Role(member.Role)) != nil:
		return forbidden("Only an owner's invite lets an owner back in.")
	default: // they are let back in as they were
		member.LockedAt = 0
	}
	return join(ctx, tx, member, "invited by "+inviter.Email)
}

func newMember(workspaceID string, person store.Person, role Role) store.Member {
	return store.Member{
		WorkspaceID: workspaceID, PersonID: person.ID, Role: string(role), CreatedAt: store.Now(), Email: person.Email,
	}
}

// join stores a membership. how is for the audit trail.
func join(ctx context.Context, tx *store.Tx, member store.Member, how string) error {
	tx.Touch(member.PersonID)
	if err := tx.PutMember(ctx, member); err != nil {
		return err
	}
	if err := endInvites(ctx, tx, member.WorkspaceID, member.Email); err != nil {
		return err
	}
	return personCaller(member).Audit(ctx, tx, "person.join", member.Email, member.Role+", "+how)
}
