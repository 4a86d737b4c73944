package access

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// RemovePerson takes a person, named by id or email, out of the workspace with all that is theirs in it.
// An admin may remove anyone of no higher role, and everyone themselves. keepTokens is as in RoleChange.
func (s *Service) RemovePerson(ctx context.Context, caller *Caller, ref string, keepTokens []string) error {
	self := caller.IsPerson() && caller.Email != "" && (ref == caller.ID || normalEmail(ref) == caller.Email)
	if err := caller.MustBeAdmin("remove people"); err != nil && !self {
		return err
	}
	return s.remove(ctx, caller, keepTokens, func(ctx context.Context, tx *store.Tx) (store.Member, error) {
		member, err := findMember(ctx, &tx.Queries, caller, ref)
		if err == nil && !self {
			err = mayGrant(caller, Role(member.Role))
		}
		return member, err
	})
}

// RemoveGuest is RemovePerson for the caller's own guest. An admin may name any application's.
func (s *Service) RemoveGuest(ctx context.Context, caller *Caller, userID string) error {
	if err := mustHostGuests(caller); err != nil {
		return err
	}
	guest, err := s.user(ctx, caller, userID)
	if err != nil && !errors.Is(err, errUser) {
		return err
	}
	if guest.GuestOf == "" || guest.GuestOf != caller.ID && !caller.IsAdmin() {
		return tool.Errorf(tool.CodeNotFound, "Guest not found.")
	}
	return s.remove(ctx, caller, nil, func(ctx context.Context, tx *store.Tx) (store.Member, error) {
		return findMember(ctx, &tx.Queries, caller, guest.PersonID)
	})
}

// remove deletes the member whom find returns.
func (s *Service) remove(ctx context.Context, caller *Caller, keepTokens []string,
	find func(context.Context, *store.Tx) (store.Member, error),
) error {
	err := s.store.Change(ctx, func(ctx context.Context, tx *store.Tx) error {
		member, err := find(ctx, tx)
		if err != nil {
			return err
		}
		tx.Touch(member.PersonID)
		if member.Email != "" {
			if err := s.giveUpRole(ctx, tx, caller, member, RoleChange{KeepTokens: keepTokens}); err != nil {
				return err
			}
			if err := endInvites(ctx, tx, member.WorkspaceID, member.Email); err != nil {
				return err
			}
		}
		if err := tx.DeleteMember(ctx, member.WorkspaceID, member.PersonID); err != nil {
			return err
		}
		if err := mustKeepAnOwner(ctx, tx, member.WorkspaceID); err != nil {
			return err
		}
		return caller.Audit(ctx, tx, "person.remove", nameOf(member), member.Role)
	})
	if err != nil {
		return err
	}
	if s.AfterRemoval != nil {
		s.AfterRemoval(ctx)
	}
	return s.KeepOwnerToken(ctx)
}

// giveUpRole ends the tokens that a member could hold only in their present role. A removal has no new role.
func (s *Service) giveUpRole(
	ctx context.Context, tx *store.Tx, caller *Caller, member store.Member, change RoleChange,
) error {
	if member.WorkspaceID == s.first && change.Role != RoleOwner {
		if err := tx.DeleteOwnerTokens(ctx, member.PersonID); err != nil {
			return err
		}
	}
	if change.Role.IsAdmin() {
		return nil
	}
	if len(change.KeepTokens) > 0 && member.PersonID == caller.ID {
		return forbidden("You cannot keep your own tokens as you give up being an admin. Have another admin do it.")
	}
	tokens, err := tx.AutomationTokens(ctx, member.WorkspaceID)
	if err != nil {
		return err
	}
	tokens = slices.DeleteFunc(tokens, func(token store.Token) bool { return !answersFor(member.Email, token) })
	for _, id := range change.KeepTokens {
		if !slices.ContainsFunc(tokens, func(token store.Token) bool { return token.ID == id }) {
			return tool.InvalidField("keepTokens", "%s is none of the workspace's tokens that %s made or kept",
				tool.Cut(id, 100), member.Email)
		}
	}
	for _, token := range tokens {
		if slices.Contains(change.KeepTokens, token.ID) {
			err = keepToken(ctx, tx, caller, token)
		} else {
			err = revoke(ctx, tx, caller, token)
		}
		if err != nil {
			return err
		}
	}
	return endGuestTokens(ctx, tx, member.WorkspaceID, member.Email)
}

// answersFor reports whether a token is the workspace's, and would go with the admin of that address.
func answersFor(email string, token store.Token) bool {
	return token.OwnerID == "" && cmp.Or(token.KeptBy, token.CreatedBy) == email
}

// TokensLostWith lists the workspace's tokens that are revoked when a person stops being an admin.
func (s *Service) TokensLostWith(ctx context.Context, caller *Caller, ref string) ([]Token, error) {
	person, err := s.Member(ctx, caller, ref)
	if err != nil {
		return nil, err
	}
	return s.tokensWhere(ctx, caller, func(token store.Token) bool { return answersFor(person.Email, token) })
}

func keepToken(ctx context.Context, tx *store.Tx, caller *Caller, token store.Token) error {
	token.KeptBy = caller.Email
	if err := tx.PutToken(ctx, token); err != nil {
		return err
	}
	return caller.Audit(ctx, tx, "token.keep", token.Automation, token.ID)
}

func endGuestTokens(ctx context.Context, tx *store.Tx, workspaceID, maker string) error {
	guests, err := tx.DeleteGuestTokens(ctx, workspaceID, maker)
	tx.Touch(guests...)
	return err
}
