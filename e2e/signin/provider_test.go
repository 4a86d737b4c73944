package signin

import (
	"html"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

// provider is the npm package oidc-provider.
type provider struct {
	*testserver.Process
	issuer, file string
	t            *testing.T
}

func startProvider(t *testing.T, publicURL string, accounts rig.Object) provider {
	t.Helper()
	p := provider{file: filepath.Join(t.TempDir(), "accounts.json"), t: t}
	p.set(accounts)
	var addr string
	p.Process, addr = testserver.Start(t, func(addr string) testserver.Command {
		return testserver.Command{
			Path: "node", Args: []string{"testdata/provider.js", testserver.Port(addr), publicURL + "/sso/callback", p.file},
			Ready: testserver.Listening(addr),
		}
	})
	p.issuer = "http://" + addr
	return p
}

// set replaces the accounts, which map a subject to its claims.
func (p provider) set(accounts rig.Object) {
	encoded, err := json.Marshal(accounts)
	rig.Must(p.t, err)
	rig.Must(p.t, os.WriteFile(p.file+".new", encoded, 0o600))
	rig.Must(p.t, os.Rename(p.file+".new", p.file))
}

func verified(email string, groups ...string) rig.Object {
	return rig.Object{"email": email, "email_verified": true, "groups": groups}
}

const clientSecret = "ERRAND_OIDC_CLIENT_SECRET=secret-canary"

func signOnFlags(issuer string, more ...string) []string {
	return append([]string{"--oidc-issuer", issuer, "--oidc-client-id", "errand", "--oidc-domain", "acme.test"}, more...)
}

// restartWith adds flags to the server.
func (o office) restartWith(args ...string) {
	o.Options.Args, o.Options.Env = append(o.Options.Args, args...), append(o.Options.Env, clientSecret)
	o.Restart()
}

// leaveFor follows a page's link to the identity provider.
func leaveFor(t *testing.T, browser rig.Visitor, page rig.Page) rig.Page {
	t.Helper()
	link := regexp.MustCompile(`href="(/sso/start[^"]*)"`).FindStringSubmatch(page.Body)
	if link == nil {
		t.Fatalf("%s has no link to the identity provider:\n%s", page.URL, page.Body)
	}
	return browser.Open(html.UnescapeString(link[1]))
}

// toCallback signs in at oidc-provider, and returns the address that it sends the browser back to.
func toCallback(browser rig.Visitor, login rig.Page, subject string) string {
	consent := login.Submit("login", "login", subject, "password", "any").Follow()
	return browser.Peek(consent.Submit("consent").Location().String()).Location().String()
}

// signOn opens a page in a new browser, and signs in at oidc-provider.
func (o office) signOn(path, subject string) (rig.Visitor, rig.Page) {
	o.t.Helper()
	browser := o.Visitor()
	return browser, browser.Open(toCallback(browser, leaveFor(o.t, browser, browser.Open(path)), subject))
}
