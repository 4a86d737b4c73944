package oauth

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/golang-jwt/jwt/v5"

	"github.com/errand-run/errand/internal/egress"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

func serve(t *testing.T, handler http.HandlerFunc) (*egress.Gate, string) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	network, err := egress.New(egress.Options{AllowPrivate: []string{server.Listener.Addr().String()}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(network.Close)
	return network.Gate(true), server.URL
}

func codeOf(err error) tool.Code {
	if fault, ok := errors.AsType[*tool.Error](err); ok {
		return fault.Code
	}
	return ""
}

func TestRefreshReadsOddReplies(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		body            string
		asUser          bool
		access, refresh string
		life            time.Duration
	}{
		{`{"access_token":"a2","refresh_token":"r2","expires_in":3600}`, false, "a2", "r2", time.Hour},
		{`{"access_token":"a2","refresh_token":null,"expires_in":"3600"}`, false, "a2", "r1", time.Hour},
		{`{"access_token":"a2","expires_in":3600.0,"error":""}`, false, "a2", "r1", time.Hour},
		{`{"access_token":"a2","expires_in":0}`, false, "a2", "r1", 0},
		{`{"access_token":"a2","expires_in":-5}`, false, "a2", "r1", 0},
		{`{"access_token":"a2","expires_in":"soon"}`, false, "a2", "r1", 0},
		{`{"access_token":"a2","expires_in":"NaN"}`, false, "a2", "r1", 0},
		{`{"access_token":"a2","expires_in":1e30,"scope":{}}`, false, "a2", "r1", 0},
		{"\uFEFF{\"access_token\":\"a2\"}\r\n", false, "a2", "r1", 0},
		{`access_token=a2&refresh_token=r2&expires_in=3600`, false, "a2", "r2", time.Hour},
		{`{"ok":true,"authed_user":{"access_token":"u2","refresh_token":"ur2","expires_in":43200}}`, true, "u2", "ur2", 12 * time.Hour},
		{`{"ok":true,"token_type":"user","access_token":"u2","refresh_token":"ur2"}`, true, "u2", "ur2", 0},
		{`{"access_token":"b2","refresh_token":"br2","authed_user":{"access_token":"u2"}}`, true, "u2", "r1", 0},
		{`{"access_token":"b2","authed_user":{"access_token":"u2","refresh_token":"ur2"}}`, false, "b2", "r1", 0},
	} {
		gate, address := serve(t, func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, c.body) })
		grant := Grant{Client: Client{App: App{ClientID: "id", TokenURL: address}}, AsUser: c.asUser, Token: Token{Refresh: "r1", Scopes: []string{"read"}}}
		got, err := grant.Refresh(t.Context(), gate)
		life := max(0, time.Until(got.ExpiresAt).Round(time.Hour))
		if err != nil || got.Access != c.access || got.Refresh != c.refresh || life != c.life || got.Due() || !slices.Equal(got.Scopes, []string{"read"}) {
			t.Errorf("%s: got %+v, %v", c.body, got, err)
		}
	}
}

func TestOnlyADeadGrantIsUnauthorized(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status int
		body   string
		want   tool.Code
	}{
		{403, `<html>blocked</html>`, tool.CodeConnectionFailed},
		{401, ``, tool.CodeConnectionFailed},
		{429, `{"error":"rate_limited"}`, tool.CodeConnectionFailed},
		{503, `{"error":"invalid_grant"}`, tool.CodeConnectionFailed},
		{200, `<html>maintenance</html>`, tool.CodeConnectionFailed},
		{200, `{"ok":false,"error":"internal_error"}`, tool.CodeConnectionFailed},
		{200, `{"access_token":"a\r\nX: y"}`, tool.CodeConnectionFailed},
		{200, strings.Repeat(" ", maxReplyBytes+1), tool.CodeConnectionFailed},
		{307, ``, tool.CodeConnector},
		{401, `{"error":"invalid_client","error_description":"secret-canary is wrong"}`, tool.CodeConnector},
		{400, `{"error":"invalid_grant","error_description":"refresh-canary is used up"}`, tool.CodeUnauthorized},
		{403, `{"error":"invalid_grant"}`, tool.CodeUnauthorized},
		{200, `{"ok":false,"error":"invalid_refresh_token"}`, tool.CodeUnauthorized},
		{200, `error=bad_refresh_token`, tool.CodeUnauthorized},
	} {
		requests := 0
		gate, address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			requests++
			w.Header().Set("Location", "/again")
			w.WriteHeader(c.status)
			io.WriteString(w, c.body)
		})
		grant := Grant{Client: Client{App: App{ClientID: "id", ClientSecret: "secret-canary", TokenURL: address}}, Token: Token{Refresh: "refresh-canary"}}
		_, err := grant.Refresh(t.Context(), gate)
		if codeOf(err) != c.want || requests != 1 || strings.Contains(err.Error(), "canary") {
			t.Errorf("%d %.80s: %d requests, %s %v", c.status, c.body, requests, codeOf(err), err)
		}
	}
}

func TestEachDialectRevokes(t *testing.T) {
	t.Parallel()
	for dialect, want := range map[string]string{
		"":      "POST /revoke  client_id=id&client_secret=secret&token=r1&token_type_hint=refresh_token;",
		Slack:   "POST /revoke Bearer r1 ;POST /revoke Bearer a1 ;",
		GitHub:  `DELETE /revoke/id/token Basic aWQ6c2VjcmV0 {"access_token":"a1"};`,
		Notion:  `POST /revoke Basic aWQ6c2VjcmV0 {"token":"a1"};`,
		Zendesk: "DELETE /revoke Bearer a1 ;",
	} {
		got := ""
		gate, address := serve(t, func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			got += strings.Join([]string{r.Method, r.URL.Path, r.Header.Get("Authorization"), string(body)}, " ") + ";"
		})
		app := App{ClientID: "id", ClientSecret: "secret", RevokeURL: address + "/revoke", BasicAuth: new(dialect == Notion)}
		grant := Grant{Client: Client{App: app, Dialect: dialect}, Token: Token{Access: "a1", Refresh: "r1"}}
		if err := grant.Revoke(t.Context(), gate); err != nil || got != want {
			t.Errorf("%q sent %s, %v", dialect, got, err)
		}
	}
}

func TestAServiceAccountSignsItsAssertion(t *testing.T) {
	t.Parallel()
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	if err != nil {
		t.Fatal(err)
	}
	gate, address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		claims := jwt.MapClaims{}
		token, err := jwt.ParseWithClaims(r.FormValue("assertion"), claims, func(*jwt.Token) (any, error) { return &key.PublicKey, nil },
			jwt.WithIssuer("robot@example.test"), jwt.WithSubject("user@example.test"), jwt.WithAudience("http://"+r.Host), jwt.WithExpirationRequired())
		if err != nil || token.Header["kid"] != "k1" || claims["scope"] != "a b" || r.FormValue("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer" {
			t.Errorf("bad assertion %v: %v", claims, err)
		}
		io.WriteString(w, `{"access_token":"a1"}`)
	})
	encoded, _ := x509.MarshalPKCS8PrivateKey(key)
	account, err := ParseServiceAccount(string(asJSON(url.Values{
		"client_email": {"robot@example.test"}, "private_key_id": {"k1"}, "token_uri": {address},
		"private_key": {string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))},
	})))
	if err != nil {
		t.Fatal(err)
	}
	if token, err := account.Token(t.Context(), gate, "user@example.test", []string{"a", "b"}); err != nil || token.Access != "a1" {
		t.Errorf("got %+v, %v", token, err)
	}
}

func TestAnotherTokenURLDropsTheProvidersRevocation(t *testing.T) {
	t.Parallel()
	provider := &tool.OAuth{AuthURL: "https://{site}.example/auth", TokenURL: "https://{site}.example/token", RevokeURL: "https://{site}.example/revoke"}
	site := func(name string) rawjson.Object { return rawjson.Object{{Name: "site", Value: rawjson.Quote(name)}} }
	if c, err := NewClient(provider, App{}, site("a")); err != nil || c.RevokeURL != "https://a.example/revoke" {
		t.Errorf("got %+v, %v", c, err)
	}
	if c, err := NewClient(provider, App{TokenURL: "https://other.example"}, site("a")); err != nil || c.RevokeURL != "" {
		t.Errorf("got %+v, %v", c, err)
	}
	if _, err := NewClient(provider, App{}, site("other.example/")); codeOf(err) != tool.CodeValidation {
		t.Errorf("a setting chose the host: %v", err)
	}
}

func FuzzTokenReply(f *testing.F) {
	f.Add([]byte(`{"access_token":"a","expires_in":"1","id_token":"e30.e30.","authed_user":{"access_token":"u"}}`), true)
	f.Add([]byte(`access_token=a%ff&expires_in=1e9`), false)
	f.Fuzz(func(t *testing.T, body []byte, asUser bool) {
		reply := tokenReply{fieldsOf(egress.Reply{Bytes: body}), time.Now()}
		_ = idClaims(reply.Get("id_token").Str)
		token, err := reply.token(asUser, Token{Refresh: "r1"})
		if err == nil && (token.Refresh == "" || strings.ContainsAny(token.Access, "\r\n") || token.RenewAt.After(token.ExpiresAt) || !utf8.ValidString(token.Access+token.Refresh)) {
			t.Errorf("got %+v", token)
		}
	})
}
