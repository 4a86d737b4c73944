package access

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/errand-run/errand/internal/paging"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// Member is a person or guest in a workspace.
type Member struct {
	ID           string    `json:"id"`
	Email        string    `json:"email,omitzero"`
	UserID       string    `json:"userId,omitzero" doc:"What its application calls a guest."`
	Role         Role      `json:"role"`
	JoinedAt     time.Time `json:"joinedAt" doc:"When they joined."`
	Application  string    `json:"application,omitzero" doc:"The automation whose guest this is."`
	Locked       bool      `json:"locked,omitzero" doc:"They need a new invite: another workspace reset their password."`
	SingleSignOn bool      `json:"singleSignOn,omitzero" doc:"They sign in at the identity provider."`
	Stopped      bool      `json:"stopped,omitzero" doc:"The identity provider refused them, or has not confirmed them lately."`
}

// RoleChange gives a person another role.
type RoleChange struct {
	Role       Role     `json:"role" enum:"owner,admin,member,guest"`
	KeepTokens []string `json:"keepTokens,omitempty" doc:"Ids of the tokens they made as an admin that go on working."`
}

func memberOf(row store.Member) Member {
	return Member{
		ID: row.PersonID, Email: row.Email, UserID: row.GuestName, Role: Role(row.Role), JoinedAt: row.CreatedAt.UTC(),
		Application: row.Application, Locked: row.LockedAt != 0,
	}
}

// People lists those who sign in to the workspace.
func (s *Service) People(ctx context.Context, caller *Caller, page paging.Page) (paging.List[Member], error) {
	if err := caller.MustBeAdmin("list its people"); err != nil {
		return paging.List[Member]{}, err
	}
	rows, err := s.store.Members(ctx, caller.WorkspaceID, page.Cursor, page.Limit+1)
	people := pageOfMembers(rows, page)
	for i := range people.Items {
		people.Items[i] = s.personOf(rows[i])
	}
	return people, err
}

// personOf is memberOf with how they stand at the identity provider.
func (s *Service) personOf(row store.Member) Member {
	person := memberOf(row)
	person.SingleSignOn = row.Linked && s.options.Provider != nil
	person.Stopped = person.SingleSignOn && row.ConfirmedAt.Add(s.options.MaxAge) <= store.Now()
	return person
}

func pageOfMembers(rows []store.Member, page paging.Page) paging.List[Member] {
	members := make([]Member, len(rows))
	for i, row := range rows {
		members[i] = memberOf(row)
	}
	return paging.Trim(members, page, func(m Member) string { return m.ID })
}

// Member finds one of the workspace's people by id or email.
func (s *Service) Member(ctx context.Context, caller *Caller, ref string) (Member, error) {
	if err := caller.MustBeAdmin("list its people"); err != nil {
		return Member{}, err
	}
	row, err := findMember(ctx, &s.store.Queries, caller, ref)
	return s.personOf(row), err
}

// ChangeRole gives a person, named by id or email, another role.
func (s *Service) ChangeRole(ctx context.Context, caller *Caller, ref string, change RoleChange) (changed Member, err error) {
	if err := caller.MustBeAdmin("change roles"); err != nil {
		return changed, err
	}
	err = s.store.Change(ctx, func(ctx context.Context, tx *store.Tx) error {
		member, err := findMember(ctx, &tx.Queries, caller, ref)
		if err != nil {
			return err
		}
		if member.Email == "" {
			return tool.InvalidField("role", "cannot change for an application's guest; invite the person by email")
		}
		for _, role := range []Role{change.Role, Role(member.Role)} {
			if err := mayGrant(caller, role); err != nil {
				return err
			}
		}
		if err := s.giveUpRole(ctx, tx, caller, member, change); err != nil {
			return err
		}
		detail := member.Role + " to " + string(change.Role)
		member.Role = string(change.Role)
		changed = s.personOf(member)
		if err := tx.PutMember(ctx, member); err != nil {
			return err
		}
		tx.Touch(member.PersonID)
		if err := mustKeepAnOwner(ctx, tx, caller.WorkspaceID); err != nil {
			return err
		}
		return caller.Audit(ctx, tx, "person.role", member.Email, detail)
	})
	if err == nil {
		err = s.KeepOwnerToken(ctx)
	}
	return changed, err
}

// IsAdminIn reports whether a person is now an admin or owner of the workspace.
func IsAdminIn(ctx context.Context, q *store.Queries, workspaceID, personID string) (bool, error) {
	member, err := q.Member(ctx, workspaceID, personID)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return Role(member.Role).IsAdmin(), err
}

func mustKeepAnOwner(ctx context.Context, tx *store.Tx, workspaceID string) error {
	owners, err := tx.Owners(ctx, workspaceID)
	if err == nil && len(owners) == 0 {
		return tool.Errorf(tool.CodeConflict, "A workspace keeps its last owner. Make someone else an owner first.")
	}
	return err
}

// CallerID finds the id of a person, guest or automation of the caller's workspace. An id
// comes back as it is, since it may be of one who is gone. Only an admin learns that a name is nobody's.
func (s *Service) CallerID(ctx context.Context, caller *Caller, ref string) (string, error) {
	if id, err := s.automationID(ctx, caller, ref); id != "" || err != nil {
		return id, err
	}
	person, err := s.user(ctx, caller, ref)
	switch {
	case !errors.Is(err, errUser):
		return person.PersonID, err
	case strings.EqualFold(ref, serverID):
		return serverID, nil
	case caller.IsAdmin() && !strings.HasPrefix(ref, "usr_") && !strings.HasPrefix(ref, "aut_"):
		return "", tool.InvalidField("caller", "names nobody who is in the workspace now; for one who was removed, give the callerId of one of their calls")
	}
	return ref, nil
}

// automationID finds the caller's own automation of that name, else the workspace's, else for an admin anyone's.
func (s *Service) automationID(ctx context.Context, caller *Caller, ref string) (string, error) {
	automation, err := s.store.AutomationFor(ctx, caller.WorkspaceID, caller.PersonBehind(), ref)
	if !errors.Is(err, store.ErrNotFound) {
		return automation.ID, err
	}
	agents, err := s.store.AutomationsNamed(ctx, caller.WorkspaceID, ref)
	switch {
	case len(agents) == 1:
		return agents[0].ID, nil
	case len(agents) > 1 && caller.IsAdmin():
		return "", tool.InvalidField("caller", "names the agents of several people; give a person's email or an agent's id")
	}
	return "", err
}
