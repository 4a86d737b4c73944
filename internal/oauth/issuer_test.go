package oauth

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

func TestSites(t *testing.T) {
	for pair, same := range map[[2]string]bool{
		{"https://mcp.acme.example", "https://cf.mcp.ACME.example/x"}: true,
		{"https://mcp.acme.example", "https://other.example"}:         false,
		{"https://one.github.io", "https://two.github.io"}:            false,
		{"https://192.0.2.1", "https://198.51.2.1"}:                   false,
		{"https://mcp.acme.example", "acme.example"}:                  false,
	} {
		if sameSite(pair[0], pair[1]) != same {
			t.Errorf("%v: want %v", pair, same)
		}
	}
}

func TestACallbackMayNameATenant(t *testing.T) {
	for iss, good := range map[string]bool{
		"https://id.example/1234/v2.0":    true,
		"https://id.example//v2.0":        false,
		"https://id.example/a/b/v2.0":     false,
		"https://other.example/1234/v2.0": false,
	} {
		if namesIssuer(iss, "https://id.example/{tenantid}/v2.0") != good {
			t.Errorf("%s: want %v", iss, good)
		}
	}
}

func TestAServerThatIsSilentOnPKCENeedsAnAppWithASecret(t *testing.T) {
	server := Server{AuthServerMeta: oauthex.AuthServerMeta{Issuer: "https://id.example"}}
	if _, _, err := server.SignIn(t.Context(), nil, &App{ClientID: "id", ClientSecret: "secret"}, Identity{}, nil); err != nil {
		t.Error(err)
	}
	_, _, err := server.SignIn(t.Context(), nil, &App{ClientID: "id"}, Identity{}, nil)
	if err == nil || !strings.Contains(err.Error(), "authUrl and tokenUrl") {
		t.Errorf("got %v", err)
	}
}

func TestARequestTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		ctx, cancel := withRequestTimeout(t.Context())
		defer cancel()
		<-ctx.Done()
		if time.Since(start) != RequestTimeout || !errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
			t.Errorf("ended after %s with %v", time.Since(start), context.Cause(ctx))
		}
	})
}
