package sso

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"
)

// userInfo asks the UserInfo endpoint. go-oidc's own method refuses an answer whose email_verified is null.
func userInfo(ctx context.Context, at *endpoints, tokens *oauth2.Token) (said claims, err error) {
	const mostBytes = 1 << 20
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, at.UserInfoEndpoint(), nil)
	if err != nil {
		return nil, err
	}
	tokens.SetAuthHeader(request)
	response, err := oauth2.NewClient(ctx, nil).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New("it answered " + response.Status)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, mostBytes))
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "application/jwt") {
		said, err = signedClaims(ctx, at, string(body))
	} else {
		err = json.Unmarshal(body, &said)
	}
	said.dropNulls()
	return said, err
}

// signedClaims checks only the signature, since such an answer need have no issuer, audience or expiry.
func signedClaims(ctx context.Context, at *endpoints, signed string) (said claims, err error) {
	config := oidc.Config{SkipClientIDCheck: true, SkipExpiryCheck: true, SkipIssuerCheck: true}
	token, err := at.Verifier(&config).Verify(ctx, signed)
	if err == nil {
		err = token.Claims(&said)
	}
	return said, err
}
