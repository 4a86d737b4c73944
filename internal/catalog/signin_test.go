package catalog

import (
	"net/url"
	"strings"
	"testing"

	"github.com/errand-run/errand/internal/oauth"
	"github.com/errand-run/errand/internal/rawjson"
)

// clientAt is the connector's OAuth client, with the stand-in as its provider.
func clientAt(t *testing.T, s *standIn, setting string) oauth.Client {
	t.Helper()
	app := oauth.App{ClientID: "app", ClientSecret: "app-secret", AuthURL: s.session.Target, TokenURL: s.session.Target}
	client, err := oauth.NewClient(s.connector.OAuth, app, rawjson.Object{{Name: setting, Value: rawjson.Quote("acme")}})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestSalesforcesClientCredentialsNameNoScopes(t *testing.T) {
	s := connect(t, "salesforce", always(`{"access_token":"granted"}`))
	client := clientAt(t, s, "domain")
	if _, err := client.OwnToken(t.Context(), s.gate, s.connector.OAuth.Scopes); err != nil {
		t.Fatal(err)
	}
	request := s.last()
	equal(t, request.form("grant_type"), "client_credentials")
	equal(t, request.form("scope"), "")
}

func TestShopifysWriteScopesIncludeReading(t *testing.T) {
	s := connect(t, "shopify", always(`{"access_token":"granted","scope":"write_orders"}`))
	scopes := oauth.Scopes(s.connector.OAuth, []string{"search_orders", "cancel_order"})
	attempt, err := oauth.Begin(t.Context(), s.gate, clientAt(t, s, "shop"), s.session.Target, scopes, false)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, strings.Contains(attempt.URL("state"), "scope=read_orders%2Cwrite_orders"), true)
	grant, err := attempt.Finish(t.Context(), s.gate, url.Values{"code": {"code"}})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, strings.Join(grant.Token.Scopes, " "), "read_orders write_orders")
}
