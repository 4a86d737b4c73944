package sso

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

func TestAnAddressThatOnlyFoldsToAnotherIsNotVerified(t *testing.T) {
	details := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		email := r.Header.Get("Authorization")[len("Bearer "):]
		io.WriteString(w, `{"sub":"7","email":"`+email+`","email_verified":true}`)
	}))
	defer details.Close()
	ctx := oidc.ClientContext(t.Context(), details.Client())
	at := &endpoints{Provider: (&oidc.ProviderConfig{UserInfoURL: details.URL}).NewProvider(ctx)}
	for email, want := range map[string]bool{
		`Kim@Mint.example`: true, `\u00c5sa@mint.example`: true, `stra\u00dfe@mint.example`: true,
		`\u212aim@mint.example`: false, `kim@m\u0130nt.example`: false, `\u00a0kim@mint.example`: false,
	} {
		identity, err := (&Provider{}).identify(ctx, at, &oauth2.Token{AccessToken: email}, nil, "7")
		if err != nil || identity.Verified != want {
			t.Errorf("%s: got %+v, %v", email, identity, err)
		}
	}
}
