// Package sso signs people in at an OpenID Connect provider. It stores nothing.
package sso

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/errand-run/errand/internal/tool"
)

// Options are the operator's.
type Options struct {
	Issuer, ClientID, ClientSecret string
	// Domains are those whose people may join without an invite.
	Domains []string
	// GroupsClaim names the claim that lists a person's groups. It may be empty.
	GroupsClaim string
	RedirectURL string
	Client      *http.Client
}

// Provider is safe for concurrent use. It is first asked when someone signs in, so the server starts without it.
type Provider struct {
	Options
	discovered atomic.Pointer[endpoints]
}

// endpoints is what the provider's metadata says.
type endpoints struct {
	*oidc.Provider
	config oauth2.Config
	// extras ask for a refresh token, in the way that this provider wants.
	extras []oauth2.AuthCodeOption
}

// ErrRefused reports that the provider no longer accepts a person.
var ErrRefused = errors.New("the identity provider refused the refresh token")

func (p *Provider) discover(ctx context.Context) (*endpoints, error) {
	if known := p.discovered.Load(); known != nil {
		return known, nil
	}
	provider, err := oidc.NewProvider(ctx, p.Issuer)
	if err != nil {
		return nil, failed("Reading its metadata", err)
	}
	var metadata struct {
		Scopes []string `json:"scopes_supported"`
	}
	if err := provider.Claims(&metadata); err != nil {
		return nil, failed("Reading its metadata", err)
	}
	found := &endpoints{Provider: provider, config: oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret, Endpoint: provider.Endpoint(), RedirectURL: p.RedirectURL,
		Scopes: []string{oidc.ScopeOpenID, "email", "profile"},
	}}
	if p.GroupsClaim != "" && slices.Contains(metadata.Scopes, "groups") {
		found.config.Scopes = append(found.config.Scopes, "groups")
	}
	if slices.Contains(metadata.Scopes, oidc.ScopeOfflineAccess) {
		found.config.Scopes = append(found.config.Scopes, oidc.ScopeOfflineAccess)
	}
	switch {
	case p.Issuer == googleIssuer:
		found.extras = []oauth2.AuthCodeOption{oauth2.AccessTypeOffline, oauth2.ApprovalForce}
	case strings.HasPrefix(p.Issuer, "https://login.microsoftonline."):
		// It needs no prompt, and would fail one where only admins may consent.
	case slices.Contains(found.config.Scopes, oidc.ScopeOfflineAccess):
		found.extras = []oauth2.AuthCodeOption{oauth2.ApprovalForce}
	}
	p.discovered.Store(found)
	return found, nil
}

// failed leaves out the body of a refusal, which may repeat what was sent.
func failed(step string, cause error) error {
	why := cause.Error()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](cause); ok {
		why = "it answered " + refusal.Response.Status + " " + refusal.ErrorCode
	}
	return tool.Errorf(tool.CodeConnectionFailed, "The identity provider cannot be used just now. %s failed: %s",
		step, tool.Cut(why, 300))
}

// Attempt is the secret of one sign-in, which only its browser holds. It is the PKCE verifier, and gives the state
// and the nonce, so any node can finish what another began.
type Attempt string

// NewAttempt makes a secret.
func NewAttempt() Attempt { return Attempt(oauth2.GenerateVerifier()) }

// State is what the provider sends back.
func (a Attempt) State() string { return oauth2.S256ChallengeFromVerifier("state " + string(a)) }

func (a Attempt) nonce() string { return oauth2.S256ChallengeFromVerifier("nonce " + string(a)) }

// Begin returns the provider's page that the person is sent to.
func (p *Provider) Begin(ctx context.Context, attempt Attempt) (string, error) {
	at, err := p.discover(oidc.ClientContext(ctx, p.Client))
	if err != nil {
		return "", err
	}
	options := []oauth2.AuthCodeOption{oidc.Nonce(attempt.nonce()), oauth2.S256ChallengeOption(string(attempt))}
	return at.config.AuthCodeURL(attempt.State(), append(options, at.extras...)...), nil
}

// Finish reads the query with which the person came back, and says who they are.
func (p *Provider) Finish(ctx context.Context, attempt Attempt, answer url.Values) (Identity, error) {
	switch {
	case attempt == "" || answer.Get("state") != attempt.State() || answer.Has("iss") && answer.Get("iss") != p.Issuer:
		return Identity{}, tool.Errorf(tool.CodeValidation,
			"This sign-in began in another browser, or too long ago. Start again.")
	case answer.Has("error"):
		return Identity{}, tool.Errorf(tool.CodeForbidden, "The identity provider did not sign you in: %s",
			tool.Cut(cmp.Or(answer.Get("error_description"), answer.Get("error")), 300))
	}
	ctx = oidc.ClientContext(ctx, p.Client)
	at, err := p.discover(ctx)
	if err != nil {
		return Identity{}, err
	}
	tokens, err := at.config.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(string(attempt)))
	if err != nil {
		return Identity{}, failed("Exchanging its code", err)
	}
	idToken, err := p.verify(ctx, at, tokens)
	if err == nil && (idToken.Nonce != attempt.nonce() || idToken.Subject == "") {
		err = errors.New("it has no subject, or belongs to another sign-in")
	}
	if err != nil {
		return Identity{}, failed("Checking its ID token", err)
	}
	return p.identify(ctx, at, tokens, idToken, idToken.Subject)
}

func (p *Provider) verify(ctx context.Context, at *endpoints, tokens *oauth2.Token) (*oidc.IDToken, error) {
	signed, _ := tokens.Extra("id_token").(string) // a missing one is malformed
	return at.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, signed)
}

// Recheck asks whether the provider still accepts a person. The identity's RefreshToken, if set, replaces the
// given one even if there is an error.
func (p *Provider) Recheck(ctx context.Context, subject, refreshToken string) (Identity, error) {
	ctx = oidc.ClientContext(ctx, p.Client)
	at, err := p.discover(ctx)
	if err != nil {
		return Identity{}, err
	}
	tokens, err := at.config.TokenSource(ctx, &oauth2.Token{RefreshToken: refreshToken}).Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.ErrorCode == "invalid_grant" {
		return Identity{}, ErrRefused
	} else if err != nil {
		return Identity{}, failed("Refreshing a token", err)
	}
	var idToken *oidc.IDToken
	if signed, _ := tokens.Extra("id_token").(string); signed != "" { // a refresh need not bring one
		idToken, err = p.verify(ctx, at, tokens)
		if err == nil && idToken.Subject != subject {
			err = errors.New("it is another person's")
		}
	}
	if err != nil {
		return Identity{RefreshToken: tokens.RefreshToken}, failed("Checking its ID token", err)
	}
	return p.identify(ctx, at, tokens, idToken, subject)
}
