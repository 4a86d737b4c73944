// Package signin tests how people and their MCP clients sign in, through the real binary.
package signin

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/oauth2"

	"github.com/errand-run/errand/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	v1       = "/api/v1"
	password = "a long canary phrase"
	callback = "http://127.0.0.1:9/callback" // no test follows a redirect to it
)

const manifest = `
project: shop
approval: writes
functions:
  total: {file: total.js, effect: read, inputs: {price: {type: number, default: 21}}, outputs: [total]}
  refund: {file: total.js, effect: write, outputs: [total]}
  payroll: {file: total.js, effect: read, outputs: [total], allow: [admin, "group:finance"]}
connections:
  chat: {connector: slack, settings: {baseUrl: SERVICE}, credentials: {token: "{slack_token}"}}
secrets:
  slack_token: {env: SLACK_TOKEN}
`

// office is a server with the project above. Its Client is the owner.
type office struct {
	*rig.Server
	t *testing.T
}

func openOffice(t *testing.T, env []string, args ...string) office {
	t.Helper()
	// This Slack names its one channel after the token that asks.
	slack := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		account := strings.Split(r.Header.Get("Authorization")+"--", "-")[1]
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"ok":true,"user":%q,"team":"acme","channels":[{"id":"C1","name":"of-%[1]s"}]}`, account)
	}))
	t.Cleanup(slack.Close)
	s := rig.Serve(t, rig.Options{
		Args: rig.AllowLoopback(append([]string{"--rate-limit", "10000"}, args...)...),
		Env:  append([]string{"SLACK_TOKEN=xoxb-team-canary"}, env...),
		Files: rig.Files{
			"errand.yaml": strings.ReplaceAll(manifest, "SERVICE", slack.URL),
			"total.js":    "export default ({inputVars}) => ({outputVars: {total: (inputVars.price ?? 0) * 2}})",
		},
	})
	s.CLI("apply", "--publish").Want(0)
	s.Do(http.MethodPut, v1+"/connectors/slack", rig.Object{"settings": rig.Object{"baseUrl": slack.URL}}).Want(200)
	return office{s, t}
}

// part runs one part of a test that shares its office with the others.
func (o office) part(name string, test func(*testing.T, office)) {
	o.t.Run(name, func(t *testing.T) {
		server := *o.Server
		server.Client = server.In(t)
		test(t, office{&server, t})
	})
}

// person has a session for the API, and a browser that is signed in.
type person struct {
	rig.Client
	email   string
	browser rig.Visitor
}

var serial atomic.Int64

func (o office) hire(role string) person {
	return o.hireAs(fmt.Sprint(role, serial.Add(1), "@acme.test"), role)
}

func (o office) hireAs(email, role string) person {
	o.t.Helper()
	code := o.Post(v1+"/invites", rig.Object{"email": email, "role": role}).Want(201).Text("data.code")
	session := o.As("").Post(v1+"/invites/accept", rig.Object{"code": code, "password": password}).Want(201)
	browser := o.Visitor()
	browser.Open("/sign-in").Submit("password", "email", email, "password", password).Follow().Shows(200)
	return person{o.As(session.Text("data.token")), email, browser}
}

// connect adds a personal Slack connection, and returns its id.
func connect(c rig.Client, name string) string {
	return c.Post(v1+"/connectors/instances", rig.Object{
		"name": name, "connector": "slack", "credentials": rig.Object{"token": "xoxb-" + name + "-canary"},
	}).Want(201, "data.status", "active").Text("data.id")
}

// app is an MCP client written out by hand, so that a test can get any step wrong.
type app struct {
	rig.Client
	id, verifier string
}

func (o office) register(name string) app {
	registered := o.As("").Post("/oauth/register",
		rig.Object{"client_name": name, "redirect_uris": []string{callback}}).Want(201)
	return o.appWithID(registered.Text("client_id"))
}

func (o office) appWithID(id string) app {
	return app{o.As("").With("Content-Type", "application/x-www-form-urlencoded"), id, oauth2.GenerateVerifier()}
}

// form encodes pairs of name and value. A later pair replaces an earlier one, and an empty value leaves it out.
func form(pairs ...string) string {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
		if pairs[i+1] == "" {
			values.Del(pairs[i])
		}
	}
	return values.Encode()
}

func (a app) page(changes ...string) string {
	return "/oauth/authorize?" + form(append([]string{
		"response_type", "code", "client_id", a.id, "redirect_uri", callback, "state", "a&b c", "resource", a.URL + "/mcp",
		"code_challenge", oauth2.S256ChallengeFromVerifier(a.verifier), "code_challenge_method", "S256",
	}, changes...)...)
}

// code has the person allow the app. Pairs replace the form's fields.
func (a app) code(browser rig.Visitor, pairs ...string) string {
	return browser.Open(a.page()).Submit("Allow", append(pairs, "do", "allow")...).Location().Query().Get("code")
}

func (a app) exchange(code string, changes ...string) *rig.Response {
	return a.Post("/oauth/token", form(append([]string{
		"grant_type", "authorization_code", "code", code, "client_id", a.id, "code_verifier", a.verifier,
		"redirect_uri", callback, "resource", a.URL + "/mcp",
	}, changes...)...))
}

func (a app) refresh(tokens *rig.Response) *rig.Response {
	return a.Post("/oauth/token",
		form("grant_type", "refresh_token", "refresh_token", tokens.Text("refresh_token"), "client_id", a.id))
}

// assistant speaks to /mcp.
type assistant struct{ rig.Client }

func (o office) assistant(tokens *rig.Response) assistant {
	return assistant{o.As(tokens.Text("access_token"))}
}

// allow registers an app, and has the person allow it.
func (o office) allow(browser rig.Visitor, name string, pairs ...string) assistant {
	a := o.register(name)
	return o.assistant(a.exchange(a.code(browser, pairs...)).Want(200))
}

func (a assistant) list() *rig.Response {
	return a.Post("/mcp?list=all", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
}

func (a assistant) call(name, arguments string) *rig.Response {
	return a.Post("/mcp", fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, name, arguments))
}

// gets ends the test unless the tool's result holds the text.
func (a assistant) gets(name, text string) {
	a.call(name, "{}").Want(200).Mentions("result.content.0.text", text)
}
