package oauth

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/errand-run/errand/internal/tool"
)

func TestDiscoveryBelievesOnlyMatchingMetadata(t *testing.T) {
	t.Parallel()
	const resource, issuer = "/.well-known/oauth-protected-resource/mcp", "/.well-known/oauth-authorization-server/tenant"
	unlisted := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("an unlisted address was called") }))
	t.Cleanup(unlisted.Close)
	type documents = map[string]string
	good := documents{
		resource: `{"resource":"ORIGIN/mcp","authorization_servers":["ORIGIN/tenant"]}`,
		issuer:   `{"issuer":"ORIGIN/tenant","token_endpoint":"ORIGIN/tenant/token"}`,
	}
	shared := func(issuer string) string {
		return `{"issuer":"` + issuer + `","authorization_endpoint":"ORIGIN/authorize","token_endpoint":"ORIGIN/shared/token"}`
	}
	borrowed := `{"issuer":"ORIGIN/other","authorization_endpoint":"ORIGIN/authorize","token_endpoint":"` + unlisted.URL + `"}`
	for name, c := range map[string]struct {
		changed documents
		pinned  string
		want    string
		code    tool.Code
	}{
		"plain":                            {want: "/tenant/token"},
		"OpenID":                           {changed: documents{issuer: "", "/tenant/.well-known/openid-configuration": good[issuer]}, want: "/tenant/token"},
		"no metadata":                      {changed: documents{resource: "<html>"}, want: "/token"},
		"outage":                           {changed: documents{resource: "503"}, code: tool.CodeConnectionFailed},
		"another resource":                 {changed: documents{resource: `{"resource":"ORIGIN/m","authorization_servers":["ORIGIN/tenant"]}`}, code: tool.CodeConnector},
		"another issuer":                   {changed: documents{issuer: `{"issuer":"ORIGIN/other"}`}, code: tool.CodeConnector},
		"a tenant under the shared issuer": {changed: documents{issuer: shared("ORIGIN")}, want: "/shared/token"},
		"that issuer, pinned":              {changed: documents{issuer: shared("ORIGIN")}, pinned: "ORIGIN", want: "/shared/token"},
		"another tenant, pinned":           {pinned: "ORIGIN/other", code: tool.CodeConnector},
		"an issuer for any tenant":         {changed: documents{issuer: shared("ORIGIN/{tenantid}/v2.0")}, want: "/shared/token"},
		"an issuer that confirms itself": {
			changed: documents{issuer: borrowed, "/other/.well-known/openid-configuration": shared("ORIGIN/other")},
			want:    "/shared/token",
		},
		"a borrowed name":   {changed: documents{issuer: borrowed}, code: tool.CodeConnector},
		"not the app's":     {pinned: "https://id.example", code: tool.CodeConnector},
		"unlisted, by HTTP": {changed: documents{resource: `{"resource":"ORIGIN","authorization_servers":["` + unlisted.URL + `"]}`}, code: tool.CodeDestinationBlocked},
		"unlisted, by HTTPS": {
			changed: documents{resource: `{"resource":"ORIGIN","authorization_servers":["https://` + unlisted.Listener.Addr().String() + `"]}`}, code: tool.CodeDestinationBlocked,
		},
	} {
		served := maps.Clone(good)
		maps.Copy(served, c.changed)
		gate, origin := serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch document := served[r.URL.Path]; document {
			case "":
				http.NotFound(w, r)
			case "503":
				w.WriteHeader(http.StatusServiceUnavailable)
			default:
				io.WriteString(w, strings.ReplaceAll(document, "ORIGIN", "http://"+r.Host))
			}
		})
		endpoint, _ := url.Parse(origin + "/mcp")
		server, err := Discover(t.Context(), gate, endpoint, Challenge{}, strings.ReplaceAll(c.pinned, "ORIGIN", origin))
		if codeOf(err) != c.code || err == nil && server.TokenEndpoint != origin+c.want {
			t.Errorf("%s: got %+v, %v", name, server, err)
		}
	}
}

func TestACallbackFromAnotherIssuerIsNotUsed(t *testing.T) {
	t.Parallel()
	gate, address := serve(t, func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, `{"access_token":"a1"}`) })
	for _, c := range []struct {
		promised bool
		callback string
		good     bool
	}{
		{true, "code=c&iss=https://id.example", true},
		{false, "code=c", true},
		{true, "code=c", false},
		{true, "code=c&iss=https://id.example/", false},
		{false, "code=c&iss=https://other.example", false},
	} {
		attempt := Attempt{Client: Client{App: App{ClientID: "id", TokenURL: address, Issuer: "https://id.example"}, NamesIssuer: c.promised}}
		callback, _ := url.ParseQuery(c.callback)
		if _, err := attempt.Finish(t.Context(), gate, callback); (err == nil) != c.good {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
