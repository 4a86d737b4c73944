package access

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// A grant is what a person gives an MCP client by signing in from it. It is an agent of its own with one row in tokens.
// Its code, access tokens and refresh tokens are JWTs that name that row, so deleting the row ends them all.
// The row counts its exchanges. A code or refresh token carries the count at which it is good, which is how one that
// was used before is recognised.

const (
	codeLife = 5 * time.Minute
	// grantLife is how long a grant lasts after its last refresh.
	grantLife = 90 * 24 * time.Hour
)

// NewGrant is what a person allows a client.
type NewGrant struct {
	ClientID, ClientName string
	Rights               Rights
	// SourceIDs are those of the projects and team connections that Rights names.
	SourceIDs []string
	// Challenge and RedirectURI are those of the client's request. The code works only with them.
	Challenge, RedirectURI string
}

// Granted is a new grant, which lapses unless its code is exchanged.
type Granted struct{ Code, TokenID, AutomationID string }

// Exchange is a client's request for tokens. It has a Code with its Verifier, or else a RefreshToken.
type Exchange struct {
	ClientID                    string
	Code, Verifier, RedirectURI string
	RefreshToken                string
}

// GrantTokens are what an exchange gives.
type GrantTokens struct {
	Access, Refresh string
	Life            time.Duration
}

// Grant makes an agent of the caller for a client.
func (s *Service) Grant(ctx context.Context, caller *Caller, asked NewGrant) (granted Granted, err error) {
	if err := MustHaveAccount(caller); err != nil {
		return granted, err
	}
	rights, err := json.Marshal(storedRights{asked.Rights, asked.SourceIDs})
	if err != nil {
		return granted, err
	}
	id := store.NewID("aut")
	agent := store.Automation{
		ID: id, Handle: id, WorkspaceID: caller.WorkspaceID, Name: asked.ClientName, OwnerID: caller.ID,
		CreatedAt: store.Now(),
	}
	row := store.Token{
		ID: store.NewID("tok"), WorkspaceID: caller.WorkspaceID, SubjectID: id, ClientID: asked.ClientID,
		Rights: string(rights), CreatedBy: caller.Email, CreatedAt: store.Now(), ExpiresAt: store.Now().Add(codeLife),
	}
	code := claimsOf(row, row.ExpiresAt, codeAudience)
	code.Challenge, code.Redirect = asked.Challenge, store.Digest(asked.RedirectURI)
	granted = Granted{TokenID: row.ID, AutomationID: id}
	err = s.store.Change(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := dropEndedGrants(ctx, tx, caller.ID); err != nil {
			return err
		}
		if err := tx.PutAutomation(ctx, agent); err != nil {
			return err
		}
		signed, err := signAll(ctx, tx, &row, code)
		if err != nil {
			return err
		}
		granted.Code = signed[0]
		return caller.Audit(ctx, tx, "agent.grant", agent.Name, row.ID+" "+asked.ClientID+" "+row.Rights)
	})
	return granted, err
}

// EarlierGrant is what a person last allowed a client. Its consents say which of their own connections.
type EarlierGrant struct {
	AutomationID string
	SourceIDs    []string
	ReadsOnly    bool
}

// LastGrant finds the caller's newest grant to a client, or nil. The name counts too, as many clients register anew.
func (s *Service) LastGrant(ctx context.Context, caller *Caller, clientID, clientName string) (*EarlierGrant, error) {
	rows, err := s.store.AutomationTokens(ctx, caller.WorkspaceID)
	for _, row := range rows {
		if row.OwnerID == caller.ID && row.ClientID != "" && (row.ClientID == clientID || row.Automation == clientName) {
			var rights storedRights
			err := json.Unmarshal([]byte(row.Rights), &rights)
			return &EarlierGrant{row.SubjectID, rights.SourceIDs, rights.ReadsOnly}, err
		}
	}
	return nil, err
}

// MustHaveAccount refuses anyone but a person with an email address what concerns their agents.
func MustHaveAccount(caller *Caller) error {
	if !caller.IsPerson() || caller.Email == "" {
		return forbidden("Only a person who signs in to Errand has agents and tokens to manage.")
	}
	return nil
}

func dropEndedGrants(ctx context.Context, tx *store.Tx, personID string) error {
	ended, err := tx.EndedGrants(ctx, personID)
	for _, id := range ended {
		tx.Touch(personID)
		if err := tx.DeleteAutomation(ctx, id); err != nil {
			return err
		}
	}
	return err
}

var (
	errGrant = tool.Errorf(tool.CodeUnauthorized,
		"The code or refresh token is not valid, has expired or was revoked. Sign in again.")
	errReused = tool.Errorf(tool.CodeUnauthorized,
		"The code or refresh token was used before, so someone may have a copy, and the grant is ended. Sign in again.")
)

// Exchange uses up a code or a refresh token. A second use of either ends the grant.
func (s *Service) Exchange(ctx context.Context, asked Exchange) (tokens GrantTokens, err error) {
	shown, err := s.checkExchange(ctx, asked)
	if err != nil {
		return tokens, err
	}
	reused := false
	err = s.store.Change(ctx, func(ctx context.Context, tx *store.Tx) error {
		row, err := tx.Token(ctx, shown.ID)
		if err != nil {
			return err
		}
		reused = row.Exchanges != shown.Exchanges
		if reused {
			return endGrant(ctx, tx, row, "its code or refresh token was used twice")
		}
		row.Exchanges++
		row.ExpiresAt = store.Now().Add(grantLife)
		access := claimsOf(row, store.Now().Add(s.options.AccessTokenLife), s.URL("/mcp"), mcpAudience)
		signed, err := signAll(ctx, tx, &row, access, claimsOf(row, row.ExpiresAt, refreshAudience))
		if err == nil {
			tokens = GrantTokens{Access: signed[0], Refresh: signed[1], Life: s.options.AccessTokenLife}
		}
		return err
	})
	switch {
	case errors.Is(err, store.ErrNotFound):
		return tokens, errGrant
	case err == nil && reused:
		return tokens, errReused
	}
	return tokens, err
}

// checkExchange checks all that needs no lock, and returns what the code or refresh token says.
func (s *Service) checkExchange(ctx context.Context, asked Exchange) (*claims, error) {
	signed, audience := asked.RefreshToken, refreshAudience
	if asked.Code != "" {
		signed, audience = asked.Code, codeAudience
	}
	shown, row, err := s.grantOf(ctx, signed, asked.ClientID, audience)
	switch {
	case err != nil:
		return nil, err
	case asked.Code != "" && oauth2.S256ChallengeFromVerifier(asked.Verifier) != shown.Challenge:
		return nil, tool.Errorf(tool.CodeUnauthorized, "code_verifier does not match the request's code_challenge.")
	case asked.Code != "" && asked.RedirectURI != "" && store.Digest(asked.RedirectURI) != shown.Redirect:
		return nil, tool.Errorf(tool.CodeUnauthorized, "redirect_uri is not the one that the code was sent to.")
	}
	agent, _, err := s.load(ctx, row.ID, Credentials{})
	if err != nil {
		return nil, err
	}
	return shown, s.AdmitChange(agent)
}

// grantOf finds the client's grant that a JWT for one of the audiences belongs to.
func (s *Service) grantOf(
	ctx context.Context, signed, clientID string, audiences ...string,
) (*claims, store.Token, error) {
	var row store.Token
	shown, err := s.verify(ctx, signed, audiences...)
	if err == nil {
		row, err = s.store.Token(ctx, shown.ID)
	}
	if errors.Is(err, store.ErrNotFound) || tool.HasCode(err, tool.CodeUnauthorized) ||
		err == nil && row.ClientID != clientID {
		err = errGrant
	}
	return shown, row, err
}

// RevokeGrant ends the client's grant that an access or refresh token belongs to. Any other token changes nothing.
func (s *Service) RevokeGrant(ctx context.Context, signed, clientID string) error {
	_, row, err := s.grantOf(ctx, signed, clientID, mcpAudience, refreshAudience)
	if errors.Is(err, errGrant) {
		return nil
	} else if err != nil {
		return err
	}
	return s.store.Change(ctx, func(ctx context.Context, tx *store.Tx) error {
		return endGrant(ctx, tx, row, "its client signed out")
	})
}

func endGrant(ctx context.Context, tx *store.Tx, row store.Token, why string) error {
	if err := deleteToken(ctx, tx, row); err != nil {
		return err
	}
	return Server(row.WorkspaceID, "").Audit(ctx, tx, "agent.end", row.Automation+" for "+row.OwnerEmail, row.ID+": "+why)
}

// deleteToken removes a token. A grant's agent has no other, so that goes too, with its consents.
func deleteToken(ctx context.Context, tx *store.Tx, row store.Token) error {
	tx.Touch(row.SubjectID)
	if row.ClientID == "" {
		return tx.DeleteToken(ctx, row.ID)
	}
	tx.Touch(row.OwnerID)
	return tx.DeleteAutomation(ctx, row.SubjectID)
}
