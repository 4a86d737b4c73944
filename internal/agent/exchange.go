package agent

import (
	"context"
	"crypto/subtle"
	"errors"
	"net/url"
	"time"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// ClientCredentials say which client makes a request. Most clients have no secret.
type ClientCredentials struct{ ID, Secret string }

// Tokens are the answer of the token endpoint.
type Tokens struct {
	AccessToken  string `json:"access_token"`
	TokenType    string `json:"token_type"`
	ExpiresIn    int64  `json:"expires_in"`
	RefreshToken string `json:"refresh_token"`
}

// authenticate checks a client's secret, if it has one. A client with a metadata document has no row.
func (s *Service) authenticate(ctx context.Context, given ClientCredentials) (store.Client, error) {
	if hasDocument(given.ID) {
		return store.Client{}, nil
	}
	row, err := s.Store.Client(ctx, given.ID)
	if errors.Is(err, store.ErrNotFound) {
		return row, refuse(InvalidClient, "client_id names no client that is registered here. Register again.")
	}
	if row.SecretHash != "" && subtle.ConstantTimeCompare([]byte(store.Digest(given.Secret)), []byte(row.SecretHash)) != 1 {
		return row, refuse(InvalidClient, "The client's secret is missing or wrong.")
	}
	return row, err
}

// Exchange gives tokens for the code or the refresh token in a form.
func (s *Service) Exchange(ctx context.Context, given ClientCredentials, form url.Values) (Tokens, error) {
	asked := access.Exchange{ClientID: given.ID}
	switch form.Get("grant_type") {
	case "authorization_code":
		asked.Code, asked.Verifier, asked.RedirectURI = form.Get("code"), form.Get("code_verifier"), form.Get("redirect_uri")
	case "refresh_token":
		asked.RefreshToken = form.Get("refresh_token")
	default:
		return Tokens{}, refuse("unsupported_grant_type", "grant_type must be authorization_code or refresh_token, in a form.")
	}
	client, err := s.authenticate(ctx, given)
	if err != nil {
		return Tokens{}, err
	}
	if asked.Code+asked.RefreshToken == "" {
		return Tokens{}, refuse("invalid_request", "The form lacks its code or refresh_token.")
	}
	if refusal := s.checkResources(form["resource"]); refusal != nil {
		return Tokens{}, refusal
	}
	tokens, err := s.Access.Exchange(ctx, asked)
	if fault, ok := errors.AsType[*tool.Error](err); ok && fault.Code == tool.CodeUnauthorized {
		return Tokens{}, refuse("invalid_grant", "%s", fault.Message)
	} else if err != nil {
		return Tokens{}, err
	}
	if client.ID != "" && client.UsedAt.Add(24*time.Hour) < store.Now() {
		client.UsedAt, client.ExpiresAt = store.Now(), store.Now().Add(usedClientLife)
		// The old refresh token is spent, so the new one must go out. The next exchange tries this again.
		_ = s.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.PutClient(ctx, client) })
	}
	return Tokens{tokens.Access, "Bearer", int64(tokens.Life.Seconds()), tokens.Refresh}, nil
}

// Revoke ends the grant that the token in a form belongs to.
func (s *Service) Revoke(ctx context.Context, given ClientCredentials, form url.Values) error {
	if _, err := s.authenticate(ctx, given); err != nil {
		return err
	}
	return s.Access.RevokeGrant(ctx, form.Get("token"), given.ID)
}
