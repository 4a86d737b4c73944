package access

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

var errClaimedGroup = tool.Errorf(tool.CodeConflict, "The identity provider fills this group. Change it there.")

// followsClaim reports whether the identity provider fills a group. Once it no longer sends groups, admins do.
func (s *Service) followsClaim(group store.Group) bool {
	return group.Issuer != "" && s.options.Provider != nil && s.options.Provider.GroupsClaim != ""
}

// followGroups puts a member of the first workspace in exactly those of the provider's groups that it names.
func (s *Service) followGroups(ctx context.Context, tx *store.Tx, personID string, claimed []string) error {
	member, err := tx.Member(ctx, s.first, personID)
	if errors.Is(err, store.ErrNotFound) || s.options.Provider.GroupsClaim == "" {
		return nil
	} else if err != nil {
		return err
	}
	var wanted []string
	for _, name := range claimed {
		name = groupName(strings.TrimSpace(name))
		if checkLabel("", name, maxGroupName) == nil { // no list could name any other
			wanted = append(wanted, name)
		}
	}
	before, err := tx.GroupsOf(ctx, s.first, member.Email)
	if err != nil {
		return err
	}
	var changes []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(wanted, before)))) {
		change, err := s.followGroup(ctx, tx, store.GroupMember{WorkspaceID: s.first, Group: name, Email: member.Email},
			slices.Contains(before, name), slices.Contains(wanted, name))
		if err != nil {
			return err
		}
		if change != "" {
			changes = append(changes, change+name)
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return Server(s.first, "").Audit(ctx, tx, "person.groups", member.Email, strings.Join(changes, " "))
}

// followGroup adds or removes one member as the provider wants, and returns "+", "-" or nothing.
func (s *Service) followGroup(
	ctx context.Context, tx *store.Tx, row store.GroupMember, was, wanted bool,
) (string, error) {
	group, err := tx.Group(ctx, row.WorkspaceID, row.Group)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return "", err
	}
	switch isClaimed := group.Issuer != ""; {
	case wanted && !isClaimed:
		if err := s.handToProvider(ctx, tx, row.Group); err != nil {
			return "", err
		}
		return "+", tx.PutGroupMember(ctx, row)
	case wanted && !was:
		return "+", tx.PutGroupMember(ctx, row)
	case !wanted && isClaimed:
		return "-", tx.DeleteGroupMember(ctx, row)
	}
	return "", nil
}

// handToProvider makes a group the provider's. Any members that admins listed go, since nobody could remove them later.
func (s *Service) handToProvider(ctx context.Context, tx *store.Tx, name string) error {
	group := store.Group{WorkspaceID: s.first, Name: name, Issuer: s.options.Provider.Issuer}
	if err := tx.PutGroup(ctx, group); err != nil {
		return err
	}
	changes, err := replaceMembers(ctx, tx, group, nil)
	if err != nil || changes == "" {
		return err
	}
	return Server(s.first, "").Audit(ctx, tx, "group.set", name, "the identity provider fills it from now on: "+changes)
}
