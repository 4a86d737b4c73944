package access

import (
	"context"
	"time"

	"golang.org/x/oauth2"

	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// A terminal signs in through the browser as an OAuth client would: it shows the hash of a secret, the person who is
// signed in has a code made for that, and only the secret's holder can use the code.
var terminalCodes = Purpose[string]{"terminal", 10 * time.Minute}

// TerminalLogin signs a terminal in.
type TerminalLogin struct {
	Code     string `json:"code" doc:"What the page gave."`
	Verifier string `json:"verifier" doc:"The PKCE verifier of the page's challenge."`
}

// TerminalCode makes a code that signs in as the caller, for the terminal that holds the challenge's verifier.
func (s *Service) TerminalCode(ctx context.Context, caller *Caller, challenge string) (code string, err error) {
	if err := MustHaveAccount(caller); err != nil {
		return "", err
	}
	if err := s.AdmitChange(caller); err != nil {
		return "", err
	}
	err = s.store.Write(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		code, err = terminalCodes.Issue(ctx, tx, caller.WorkspaceID, caller.ID, tool.Cut(challenge, 100))
		return err
	})
	return code, err
}

// SignInTerminal uses a TerminalCode.
func (s *Service) SignInTerminal(ctx context.Context, login TerminalLogin) (session Session, err error) {
	link, err := terminalCodes.Peek(ctx, &s.store.Queries, login.Code)
	challenge := oauth2.S256ChallengeFromVerifier(login.Verifier)
	if tool.HasCode(err, tool.CodeNotFound) || err == nil && link.Content != challenge {
		return session, tool.Errorf(tool.CodeUnauthorized,
			"The code is mistyped, used, expired or for another terminal. Start again.")
	} else if err != nil {
		return session, err
	}
	err = s.store.Change(ctx, func(ctx context.Context, tx *store.Tx) error {
		if _, err := terminalCodes.Take(ctx, tx, login.Code); err != nil {
			return err
		}
		session, err = startSession(ctx, tx, link.WorkspaceID, link.PersonID)
		return err
	})
	return session, err
}
