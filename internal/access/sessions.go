package access

import (
	"context"
	"errors"
	"time"

	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

const sessionLife = 30 * 24 * time.Hour

var entrances = Purpose[struct{}]{"entrance", 24 * time.Hour}

// Session is a person's new token.
type Session struct {
	Token     string    `json:"token" doc:"The bearer token."`
	PersonID  string    `json:"personId" doc:"Whose it is."`
	ExpiresAt time.Time `json:"expiresAt"`
}

// Login is an attempt to sign in.
type Login struct {
	Email    string `json:"email"`
	Password string `json:"password" doc:"The person's password."`
}

// PasswordChange sets the caller's own password. Current may be left out only if they have none.
type PasswordChange struct {
	Current  string `json:"current,omitzero" doc:"Left out only if they have none."`
	Password string `json:"password" doc:"The new password."`
}

func startSession(ctx context.Context, tx *store.Tx, workspaceID, personID string) (Session, error) {
	if err := auditSignIn(ctx, tx, personID); err != nil {
		return Session{}, err
	}
	return signSession(ctx, tx, store.Token{
		WorkspaceID: workspaceID, SubjectID: personID, ExpiresAt: store.Now().Add(sessionLife),
	})
}

// startRecovery starts a short session for someone who has no password and whom the server's own machine let in.
func startRecovery(ctx context.Context, tx *store.Tx, workspaceID, personID string) (Session, error) {
	if err := auditSignIn(ctx, tx, personID); err != nil {
		return Session{}, err
	}
	return signSession(ctx, tx, store.Token{
		WorkspaceID: workspaceID, SubjectID: personID, CreatedBy: serverID, ExpiresAt: store.Now().Add(24 * time.Hour),
	})
}

func signSession(ctx context.Context, tx *store.Tx, token store.Token) (Session, error) {
	signed, err := sign(ctx, tx, &token)
	return Session{signed, token.SubjectID, token.ExpiresAt.UTC()}, err
}

var errWrongPassword = tool.Errorf(tool.CodeUnauthorized, "Wrong email or password. An admin can make you a reset link.")

// checkPassword finds which of an email's accounts has the password that came from a network address.
func (s *Service) checkPassword(
	ctx context.Context, login Login, address string, accounts ...store.Person,
) (store.Person, error) {
	forgive, err := s.limits.passwords.count(normalEmail(login.Email), address)
	if err != nil {
		return store.Person{}, err
	}
	person, err := s.accountWith(ctx, login.Password, accounts)
	if err == nil {
		forgive()
	}
	return person, err
}

// SignIn checks a password that came from a network address, and starts a session in the person's oldest workspace.
func (s *Service) SignIn(ctx context.Context, login Login, address string) (session Session, err error) {
	if s.options.NoPasswords {
		return session, errNoPasswords
	}
	accounts, err := s.store.Accounts(ctx, normalEmail(login.Email))
	if err != nil {
		return session, err
	}
	person, err := s.checkPassword(ctx, login, address, accounts...)
	if err == nil { // each sign-in is a change, also with the right password
		err = s.limits.changes.admit(share{own: person.ID})
	}
	if err != nil {
		return session, err
	}
	err = s.store.Change(ctx, func(ctx context.Context, tx *store.Tx) error {
		if now, err := tx.Person(ctx, person.ID); err != nil || now.PasswordHash != person.PasswordHash {
			return errWrongPassword
		}
		memberships, err := tx.Memberships(ctx, person.ID)
		if err != nil {
			return err
		}
		// There is one, since a person goes with their last membership.
		session, err = startSession(ctx, tx, memberships[0].WorkspaceID, person.ID)
		return err
	})
	return session, err
}

// SignOut revokes the caller's token.
func (s *Service) SignOut(ctx context.Context, caller *Caller) error {
	if !caller.IsPerson() || caller.expiresAt == 0 {
		return forbidden("This token came from no sign-in. Revoke an automation's with `errand token revoke`, and the owner's file by rotating the signing key.")
	}
	return s.store.Change(ctx, func(ctx context.Context, tx *store.Tx) error {
		tx.Touch(caller.ID)
		return tx.DeleteToken(ctx, caller.TokenID)
	})
}

// ChangePassword sets the caller's password and ends their other sessions.
func (s *Service) ChangePassword(ctx context.Context, caller *Caller, change PasswordChange, address string) error {
	if !caller.IsPerson() || caller.Email == "" {
		return forbidden("Only a person with an email address has a password.")
	}
	if err := s.mayHavePassword(ctx, &s.store.Queries, caller.ID); err != nil {
		return err
	}
	person, err := s.store.Person(ctx, caller.ID)
	if err == nil && person.PasswordHash != "" {
		_, err = s.checkPassword(ctx, Login{caller.Email, change.Current}, address, person)
		if errors.Is(err, errWrongPassword) {
			err = tool.InvalidField("current", "is not your present password")
		}
	}
	if err != nil {
		return err
	}
	if person.PasswordHash, err = s.hashPassword(ctx, person.Email, change.Password); err != nil {
		return err
	}
	return s.store.Change(ctx, func(ctx context.Context, tx *store.Tx) error {
		return setPassword(ctx, tx, caller, person)
	})
}

func setPassword(ctx context.Context, tx *store.Tx, caller *Caller, person store.Person) error {
	tx.Touch(person.ID)
	if err := tx.PutPerson(ctx, person); err != nil {
		return err
	}
	if err := tx.SignOut(ctx, person.ID, caller.TokenID); err != nil {
		return err
	}
	return caller.Audit(ctx, tx, "person.password", person.Email, "")
}

// EntranceLink signs the owner in once. Only the server's own process asks for it.
func (s *Service) EntranceLink(ctx context.Context) (link IssuedLink, err error) {
	owner, err := s.Owner(ctx)
	if err != nil {
		return link, err
	}
	err = s.store.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		code, err := entrances.Issue(ctx, tx, owner.WorkspaceID, owner.ID, struct{}{})
		link = entrances.Issued(s, "/enter", code)
		return err
	})
	return link, err
}

// CheckEntrance says why an EntranceLink cannot be used, and changes nothing.
func (s *Service) CheckEntrance(ctx context.Context, code string) error {
	_, err := entrances.Peek(ctx, &s.store.Queries, code)
	return err
}

// Enter uses an EntranceLink.
func (s *Service) Enter(ctx context.Context, code string) (session Session, err error) {
	if err := s.CheckEntrance(ctx, code); err != nil { // a stranger's guess takes no lock
		return session, err
	}
	err = s.store.Change(ctx, func(ctx context.Context, tx *store.Tx) error {
		link, err := entrances.Take(ctx, tx, code)
		if err != nil {
			return err
		}
		start := startSession
		if s.options.Provider != nil {
			start = startRecovery
		}
		session, err = start(ctx, tx, link.WorkspaceID, link.PersonID)
		return err
	})
	return session, err
}
