package access

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"

	"github.com/errand-run/errand/internal/sso"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// Methods says how people sign in to this server.
type Methods struct {
	Passwords    bool `json:"passwords" doc:"People may sign in with a password."`
	SingleSignOn bool `json:"singleSignOn" doc:"People may sign in at an identity provider."`
}

// Methods says how people sign in.
func (s *Service) Methods() Methods {
	return Methods{Passwords: !s.options.NoPasswords, SingleSignOn: s.options.Provider != nil}
}

var (
	errNoProvider  = tool.Errorf(tool.CodeNotFound, "This server has no single sign-on.")
	errNoPasswords = forbidden("This server has no passwords. Sign in with your company's account.")
	errLinked      = forbidden("This account signs in at the identity provider, and has no password. " +
		"If the provider is down, run `errand recover` on the server's machine.")
)

// mayHavePassword says why a person can have none.
func (s *Service) mayHavePassword(ctx context.Context, q *store.Queries, personID string) error {
	if s.options.NoPasswords {
		return errNoPasswords
	}
	if s.options.Provider == nil {
		return nil
	}
	_, err := q.IdentityOf(ctx, personID)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return cmp.Or(err, errLinked)
}

// HasPassword reports whether the caller can set a password.
func (s *Service) HasPassword(ctx context.Context, caller *Caller) (bool, error) {
	return allowed(s.mayHavePassword(ctx, &s.store.Queries, caller.ID))
}

// allowed turns a refusal into false, and passes any other error on.
func allowed(err error) (bool, error) {
	if tool.HasCode(err, tool.CodeForbidden) {
		return false, nil
	}
	return err == nil, err
}

// BeginSignOn returns the identity provider's page to send a person to.
func (s *Service) BeginSignOn(ctx context.Context, attempt sso.Attempt) (string, error) {
	if s.options.Provider == nil {
		return "", errNoProvider
	}
	return s.options.Provider.Begin(ctx, attempt)
}

// SignOn is a person's return from the identity provider.
type SignOn struct {
	Attempt sso.Attempt
	// Answer is the query that they came back with, and Address the network address that they came from.
	Answer  url.Values
	Address string
	// InviteCode is set if they began on an invite's page.
	InviteCode string
}

// FinishSignOn starts a session for the person whom the provider names, who may first be linked or join.
func (s *Service) FinishSignOn(ctx context.Context, back SignOn) (session Session, err error) {
	if s.options.Provider == nil {
		return session, errNoProvider
	}
	if err := s.AdmitStranger(back.Address); err != nil {
		return session, err
	}
	identity, err := s.options.Provider.Finish(ctx, back.Attempt, back.Answer)
	if err != nil {
		return session, err
	}
	err = s.store.Change(ctx, func(ctx context.Context, tx *store.Tx) error {
		person, err := s.accountOf(ctx, tx, identity)
		if err != nil {
			return err
		}
		member, err := s.enterWorkspace(ctx, tx, person, identity, back.InviteCode)
		if err != nil {
			return err
		}
		if err := s.confirm(ctx, tx, person.ID, identity); err != nil {
			return err
		}
		session, err = startSession(ctx, tx, member.WorkspaceID, person.ID)
		return err
	})
	return session, err
}

// accountOf finds the account of an identity. For a new identity it links the account with that address, or makes one.
func (s *Service) accountOf(ctx context.Context, tx *store.Tx, identity sso.Identity) (store.Person, error) {
	known, err := tx.Identity(ctx, s.options.Provider.Issuer, identity.Subject)
	if err == nil {
		return tx.Person(ctx, known.PersonID)
	} else if !errors.Is(err, store.ErrNotFound) {
		return store.Person{}, err
	}
	if _, err := checkEmail("email", identity.Email); err != nil {
		return store.Person{}, forbidden("The identity provider gave no email address. Ask its admin to send the claim email.")
	}
	if !identity.Verified {
		return store.Person{}, forbidden("The identity provider has not verified that %s is yours, so it cannot be used here.", identity.Email)
	}
	accounts, err := tx.Accounts(ctx, identity.Email)
	if err != nil {
		return store.Person{}, err
	}
	if len(accounts) == 0 {
		person := store.Person{ID: store.NewID("usr"), Email: identity.Email, CreatedAt: store.Now()}
		return person, tx.PutPerson(ctx, person)
	}
	inFirst, err := tx.Member(ctx, s.first, identity.Email)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return store.Person{}, err
	}
	person := accounts[max(0, slices.IndexFunc(accounts, func(p store.Person) bool { return p.ID == inFirst.PersonID }))]
	return person, s.link(ctx, tx, person)
}

// link hands an account to the identity provider. Nothing ever proved that whoever had it was this person,
// so its password, sessions and agents end.
func (s *Service) link(ctx context.Context, tx *store.Tx, person store.Person) error {
	earlier, err := tx.IdentityOf(ctx, person.ID)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if earlier.Issuer == s.options.Provider.Issuer {
		return forbidden("%s belongs to another account of the identity provider here. If the address was passed on "+
			"to you, ask an admin to remove its former holder.", person.Email)
	}
	agents, err := tx.AgentsOf(ctx, person.ID)
	if err != nil {
		return err
	}
	for _, id := range agents {
		if err := tx.DeleteAutomation(ctx, id); err != nil {
			return err
		}
	}
	person.PasswordHash = ""
	if err := tx.PutPerson(ctx, person); err != nil {
		return err
	}
	if err := tx.SignOut(ctx, person.ID, ""); err != nil {
		return err
	}
	if err := unlockWorkspaces(ctx, tx, person.ID); err != nil {
		return err
	}
	return auditEverywhere(ctx, tx, person.ID, "person.link",
		"to "+s.options.Provider.Issuer+"; password, sessions and agents ended")
}

// auditEverywhere records what Errand did to an account, in each of its workspaces.
func auditEverywhere(ctx context.Context, tx *store.Tx, personID, action, detail string) error {
	memberships, err := tx.Memberships(ctx, personID)
	for _, member := range memberships {
		if err := Server(member.WorkspaceID, "").Audit(ctx, tx, action, member.Email, detail); err != nil {
			return err
		}
	}
	return err
}

// enterWorkspace has a person join what their address lets them, and returns the membership to start in.
func (s *Service) enterWorkspace(
	ctx context.Context, tx *store.Tx, person store.Person, identity sso.Identity, inviteCode string,
) (store.Member, error) {
	start := s.first
	if identity.Verified && identity.Email == person.Email {
		invite, err := invites.Peek(ctx, &tx.Queries, inviteCode)
		if err == nil && invite.Content.Email == person.Email {
			start, err = invite.WorkspaceID, s.joinByInvite(ctx, tx, invite, person)
		}
		if err != nil && !tool.HasCode(err, tool.CodeNotFound) {
			return store.Member{}, err
		}
		if err := s.joinFirst(ctx, tx, person); err != nil {
			return store.Member{}, err
		}
	}
	memberships, err := tx.Memberships(ctx, person.ID)
	if err != nil {
		return store.Member{}, err
	}
	if len(memberships) == 0 {
		return store.Member{}, forbidden("%s is in no workspace here. Ask an admin for an invite.", person.Email)
	}
	return chooseWorkspace(memberships, "", start)
}

// joinFirst adds a person with a verified address to the first workspace, if it invited them or their domain may join.
// Another workspace's invite needs its link, or anyone could draw people into a workspace of theirs.
func (s *Service) joinFirst(ctx context.Context, tx *store.Tx, person store.Person) error {
	if _, err := tx.Member(ctx, s.first, person.Email); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	open, err := openInvites(ctx, &tx.Queries, s.first)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(open, func(link Link[NewInvite]) bool { return link.Content.Email == person.Email }); i >= 0 {
		if err := s.joinByInvite(ctx, tx, open[i], person); !errors.Is(err, errInviterDemoted) {
			return err
		}
	}
	if !s.options.Provider.InDomains(person.Email) {
		return nil
	}
	return join(ctx, tx, newMember(s.first, person, RoleMember), "by their domain")
}
