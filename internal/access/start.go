package access

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// Start makes the first owner and workspace if there are none, and finds the trusted workspaces by id or name.
func (s *Service) Start(ctx context.Context, ownerEmail string, trusted []string) error {
	first, err := s.store.OldestWorkspace(ctx, "")
	if errors.Is(err, store.ErrNotFound) {
		err = s.store.Change(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
			if first, err = tx.OldestWorkspace(ctx, ""); errors.Is(err, store.ErrNotFound) { // or another node came first
				first, err = s.found(ctx, tx, ownerEmail)
			}
			return err
		})
	}
	if err != nil {
		return err
	}
	s.first = first.ID
	if len(trusted) == 0 {
		s.trusted = []string{first.ID}
	}
	for _, ref := range trusted {
		workspace, err := s.store.OldestWorkspace(ctx, ref)
		if errors.Is(err, store.ErrNotFound) {
			return fmt.Errorf("--trusted-workspace %s: no workspace has that id or name; the first is %s", ref, first.Name)
		} else if err != nil {
			return err
		}
		s.trusted = append(s.trusted, workspace.ID)
	}
	return s.KeepOwnerToken(ctx)
}

func (s *Service) found(ctx context.Context, tx *store.Tx, email string) (store.Workspace, error) {
	email, err := checkEmail("--owner-email", email)
	if err != nil {
		return store.Workspace{}, err
	}
	owner := store.Person{ID: store.NewID("usr"), Email: email, CreatedAt: store.Now()}
	if err := tx.PutPerson(ctx, owner); err != nil {
		return store.Workspace{}, err
	}
	if _, err := addSigningKey(ctx, tx); err != nil {
		return store.Workspace{}, err
	}
	workspace, err := addWorkspace(ctx, tx, owner.ID, email, NewWorkspace{Name: "default", Kind: Business})
	if err != nil {
		return workspace, err
	}
	// The file comes before the commit: after a crash between the two, the next start begins again.
	return workspace, s.writeOwnerToken(ctx, tx, workspace.ID, owner.ID)
}

func (s *Service) writeOwnerToken(ctx context.Context, tx *store.Tx, workspaceID, ownerID string) error {
	signed, err := sign(ctx, tx, &store.Token{WorkspaceID: workspaceID, SubjectID: ownerID})
	if err != nil {
		return err
	}
	return atomic.WriteFile(s.options.OwnerTokenFile, strings.NewReader(signed+"\n")) // a new file has mode 0600
}

// KeepOwnerToken is RenewOwnerToken for a node that has the file. Any other node is left without.
func (s *Service) KeepOwnerToken(ctx context.Context) error {
	if _, err := os.Stat(s.options.OwnerTokenFile); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return s.RenewOwnerToken(ctx)
}

// RenewOwnerToken writes a token of the oldest owner to the file, unless the one there is an owner's.
func (s *Service) RenewOwnerToken(ctx context.Context) error {
	s.renewing.Lock()
	defer s.renewing.Unlock()
	saved, _ := os.ReadFile(s.options.OwnerTokenFile) // a missing file holds no token
	holder, err := s.Authenticate(ctx, Credentials{Token: strings.TrimSpace(string(saved))})
	if err == nil && s.MustOperate(holder, "hold this file") == nil {
		return nil
	}
	if _, refused := errors.AsType[*tool.Error](err); err != nil && !refused {
		return err
	}
	return s.store.Change(ctx, func(ctx context.Context, tx *store.Tx) error {
		first, err := tx.OldestWorkspace(ctx, "") // a restore comes here without a start
		if err != nil {
			return err
		}
		owners, err := tx.Owners(ctx, first.ID)
		if err != nil {
			return err
		}
		return s.writeOwnerToken(ctx, tx, first.ID, owners[0].PersonID)
	})
}

// Owner is the oldest owner of the first workspace, whose rights anyone on the server's machine has.
func (s *Service) Owner(ctx context.Context) (*Caller, error) {
	first, err := s.store.OldestWorkspace(ctx, "")
	if err != nil {
		return nil, err
	}
	owners, err := s.store.Owners(ctx, first.ID)
	if err != nil {
		return nil, err
	}
	return personCaller(owners[0]), nil // the last owner is never removed
}

// Trusts reports whether what this workspace's admins set up may reach private addresses and SQLite files.
func (s *Service) Trusts(workspaceID string) bool { return slices.Contains(s.trusted, workspaceID) }

// OwnersAreLockedOut reports whether no owner of the first workspace has a way to sign in yet.
func (s *Service) OwnersAreLockedOut(ctx context.Context) (bool, error) {
	owners, err := s.store.Owners(ctx, s.first)
	for _, owner := range owners {
		person, err := s.store.Person(ctx, owner.PersonID)
		if err != nil || person.PasswordHash != "" && !s.options.NoPasswords {
			return false, err
		}
		if provider := s.options.Provider; provider != nil {
			_, err := s.store.IdentityOf(ctx, person.ID)
			if err != nil && !errors.Is(err, store.ErrNotFound) {
				return false, err
			}
			if err == nil || provider.InDomains(person.Email) {
				return false, nil
			}
		}
	}
	return err == nil, err
}
