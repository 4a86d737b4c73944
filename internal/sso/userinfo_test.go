package sso

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

func TestANullInThePersonsDetailsCountsAsLeftOut(t *testing.T) {
	details := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer access" {
			io.WriteString(w, `{"sub":"7","email":"a@acme.example","email_verified":null}`)
		}
	}))
	defer details.Close()
	ctx, tokens := oidc.ClientContext(t.Context(), details.Client()), &oauth2.Token{AccessToken: "access"}
	at := &endpoints{Provider: (&oidc.ProviderConfig{UserInfoURL: details.URL}).NewProvider(ctx)}
	for domain, want := range map[string]bool{"acme.example": true, "other.example": false} {
		p := &Provider{Options: Options{Domains: []string{domain}}}
		if identity, err := p.identify(ctx, at, tokens, nil, "7"); err != nil || identity.Verified != want {
			t.Errorf("with the domain %s: got %+v, %v", domain, identity, err)
		}
		if _, err := p.identify(ctx, at, tokens, nil, "8"); err == nil {
			t.Error("another person's details were taken")
		}
	}
}
