package console

import (
	"slices"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/paging"
)

func (c *console) mountPeople() {
	c.private("/people", func(v *visit) error { return showPeople(v, nil) }, actions{
		"invite": func(v *visit) error {
			made, err := v.Access.Invite(v.ctx, v.caller, access.NewInvite{Email: v.field("email"), Role: access.Role(v.field("role"))})
			if err != nil {
				return err
			}
			return showPeople(v, linkOnce("Errand sends no email: give this link to "+v.field("email")+" yourself.", made))
		},
		"reset": func(v *visit) error {
			made, err := v.Access.ResetLink(v.ctx, v.caller, v.field("id"))
			if err != nil {
				return err
			}
			return showPeople(v, linkOnce("It sets the person's password, after which they connect their personal accounts again.", made))
		},
		"withdraw": func(v *visit) error {
			return v.stay(v.Access.WithdrawInvite(v.ctx, v.caller, v.field("id")), "The invite is withdrawn.")
		},
		"role": afterReview(func(v *visit) error {
			change := access.RoleChange{Role: access.Role(v.field("role")), KeepTokens: v.form["keep"]}
			_, err := v.Access.ChangeRole(v.ctx, v.caller, v.field("id"), change)
			return v.stay(err, "The role is changed.")
		}),
		"remove": afterReview(func(v *visit) error {
			return v.stay(v.Access.RemovePerson(v.ctx, v.caller, v.field("id"), v.form["keep"]), "The person is removed.")
		}),
	})
	c.private("/people/guests", showGuests, actions{"page": setGuestPage, "remove": func(v *visit) error {
		return v.stay(v.Access.RemoveGuest(v.ctx, v.caller, v.field("id")), "The guest is removed.")
	}})
	c.private("/people/groups", showGroups, actions{"create": createGroup, "save": saveGroup, "remove": removeGroup})
}

// departure is a person who is about to stop being an admin, with the tokens that would go.
type departure struct {
	Person access.Member
	// Action is the form that was sent, and Role its new role, if it has one.
	Action string
	Role   access.Role
	Tokens []access.Token
}

// afterReview has the remover first see the workspace's tokens that a change revokes, and choose those to keep.
func afterReview(change handler) handler {
	return func(v *visit) error {
		asked := departure{Action: v.field("do")}
		if asked.Action == "role" {
			asked.Role = access.Role(v.field("role"))
		}
		if v.form.Has("reviewed") || asked.Role.IsAdmin() {
			return change(v)
		}
		var err error
		if asked.Tokens, err = v.Access.TokensLostWith(v.ctx, v.caller, v.field("id")); err != nil {
			return err
		}
		if len(asked.Tokens) == 0 {
			return change(v)
		}
		if asked.Person, err = v.Access.Member(v.ctx, v.caller, v.field("id")); err != nil {
			return err
		}
		return v.render("departure", "Their tokens", asked)
	}
}

func showPeople(v *visit, made *once) error {
	people, err := v.Access.People(v.ctx, v.caller, v.page())
	if err != nil {
		return err
	}
	invites, err := v.Access.Invites(v.ctx, v.caller)
	if err != nil {
		return err
	}
	roles := []access.Role{access.RoleMember, access.RoleAdmin, access.RoleOwner, access.RoleGuest}
	roles = slices.DeleteFunc(roles, func(role access.Role) bool { return !v.caller.Role.MayGrant(role) })
	return v.render("people", "People", struct {
		paging.List[access.Member]
		access.Methods
		Invites []access.Invite
		Roles   []access.Role
		Once    *once
	}{people, v.Access.Methods(), invites, roles, made})
}
