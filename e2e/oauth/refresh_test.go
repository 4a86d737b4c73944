package oauth_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

// instant is a lifetime that is over by the time the token is next needed.
const instant = "0.000001"

// connectExpired leaves the connection acme with an expired token, whose successors last.
func connectExpired(s *rig.Server, p *provider) {
	p.change(func(s *state) { s.life = instant })
	connect(s.Client, `{"connector":"acme"}`)
	p.change(func(s *state) { s.life, s.requests = "3600", nil })
}

// race runs 20 calls, which are all under way before the provider answers the refresh.
func race(t *testing.T, p *provider, first func(), nodes ...rig.Client) {
	t.Helper()
	hold := make(chan struct{})
	p.change(func(s *state) { s.hold = hold })
	release := sync.OnceFunc(func() { close(hold) })
	defer release()
	first()
	var calls sync.WaitGroup
	for i := range 20 {
		calls.Go(func() {
			answer, err := nodes[i%len(nodes)].Try(http.MethodPost, "/api/v1/executions", `{"tool":"acme.whoami","input":{}}`)
			if err != nil || answer.Text("data.status") != "succeeded" {
				t.Errorf("call %d: %v %v", i, answer, err)
			}
		})
	}
	rig.Eventually(t, "the refresh", func() bool { return len(p.refreshes()) > 0 })
	time.Sleep(300 * time.Millisecond) // a second refresh would arrive now
	release()
	calls.Wait()
	count(t, "refreshes", len(p.refreshes()), 1)
}

func TestRacingCallsRefreshOnce(t *testing.T) {
	t.Parallel()
	s, p := start(t)
	connectExpired(s, p)
	race(t, p, func() {}, s.Client)
	s.Kill()
	s.Start()
	works(s.Client, "acme.whoami", "first@example.test")
	count(t, "refreshes after a crash", len(p.refreshes()), 1)
	s.NoLeak("canary")
}

func TestARefreshOutlivesItsCaller(t *testing.T) {
	t.Parallel()
	s, p := start(t)
	connectExpired(s, p)
	race(t, p, func() {
		ctx, cancel := context.WithCancel(t.Context())
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+"/api/v1/executions", strings.NewReader(`{"tool":"acme.whoami","input":{}}`))
		request.Header = http.Header{"Authorization": {"Bearer " + s.Token}, "Content-Type": {"application/json"}}
		var call sync.WaitGroup
		call.Go(func() {
			if response, err := http.DefaultClient.Do(request); err == nil {
				response.Body.Close()
				t.Error("the call ended before its refresh")
			}
		})
		rig.Eventually(t, "the refresh", func() bool { return len(p.refreshes()) > 0 })
		cancel()
		call.Wait()
	}, s.Client)
}

func TestTwoNodesRefreshOnce(t *testing.T) {
	t.Parallel()
	p := startProvider(t)
	options := p.options("--database", testserver.StartPostgreSQL(t).NewDatabase(t))
	options.Env = []string{"ERRAND_MASTER_KEY=" + base64.StdEncoding.EncodeToString(make([]byte, 32))}
	a := rig.Serve(t, options)
	options.Token, options.Args = a.Token, append(options.Args, "--public-url", a.URL)
	b := rig.Serve(t, options)
	status := func(node *rig.Server, want string) {
		rig.Eventually(t, "the status "+want, func() bool { return node.Get(instances+"/acme").Text("data.status") == want })
	}
	setApp(a, appSecret)
	connectExpired(a, p)
	status(b, "active")
	race(t, p, func() {}, a.Client, b.Client)

	// Both nodes now hold a token that the service stops taking.
	p.change(func(s *state) { clear(s.access); s.requests = nil })
	race(t, p, func() {}, a.Client, b.Client)

	p.change(func(s *state) { clear(s.access); clear(s.refresh); s.requests = nil })
	a.Run("acme.whoami", nil).Want(200, "data.status", "failed")
	b.Run("acme.whoami", nil).Lacks("succeeded")
	status(b, "needs_reconnect")
	count(t, "tries of a dead refresh token", len(p.refreshes()), 1)

	// A sign-in may end on another node than it began on.
	browser := a.Visitor()
	callback := browser.Peek(depart(browser, newLink(a.Client, `{"name":"acme"}`)).Location().String()).Location()
	browser.Open(b.URL+callback.RequestURI()).Shows(200, "first@example.test")
	b.Do(http.MethodDelete, instances+"/acme", nil).Lacks("error")
	equal(t, "revoked", p.seen().revoked, "first@example.test")
}

func TestAReplyWithoutARefreshTokenKeepsTheOld(t *testing.T) {
	t.Parallel()
	s, p := start(t)
	connectExpired(s, p)
	p.change(func(s *state) {
		for _, token := range []string{"canary-a2", "canary-a3", "canary-a4"} {
			s.script = append(s.script, `200 {"access_token":"`+token+`","token_type":"Bearer","expires_in":`+instant+`}`)
		}
	})
	works(s.Client, "acme.whoami", "first@example.test")
	works(s.Client, "acme.whoami", "first@example.test")
	s.Restart()
	works(s.Client, "acme.whoami", "first@example.test")
	used := p.refreshes()
	equal(t, "refresh tokens", used, used[0], used[0], used[0])
}

func TestOddLifetimes(t *testing.T) {
	t.Parallel()
	s, p := start(t)
	for i, life := range []string{`"3600"`, ``, `0`, `"soon"`} {
		name := fmt.Sprint("odd", i)
		p.change(func(s *state) { s.life, s.requests = life, nil })
		connect(s.Client, rig.Object{"connector": "acme", "name": name})
		works(s.Client, name+".whoami", "first@example.test")
		count(t, "refreshes of a good token with expires_in "+life, len(p.refreshes()), 0)
		for want := 1; want <= 2; want++ {
			p.dropAccessTokens()
			works(s.Client, name+".whoami", "first@example.test")
			count(t, "refreshes after a 401", len(p.refreshes()), want)
		}
	}
	p.change(func(s *state) { s.life = `"` + instant + `"` })
	connect(s.Client, `{"connector":"acme"}`)
	p.change(func(s *state) { s.life, s.requests = "", nil })
	works(s.Client, "acme.whoami", "first@example.test")
	count(t, "refreshes of a token whose lifetime was a string", len(p.refreshes()), 1)

	s.Run("acme.locked", nil).Want(200, "data.status", "failed", "data.httpStatus", 401).Lacks("canary")
	count(t, "refreshes for a 401 that stays", len(p.refreshes()), 2)
	s.Get(instances+"/acme").Want(200, "data.status", "active")
}

func TestAnOutageIsNoDeadGrant(t *testing.T) {
	t.Parallel()
	s, p := start(t)
	connectExpired(s, p)
	s.Do(http.MethodPatch, instances+"/acme", `{"approval":"never"}`).Want(200)
	keyed := s.With("Idempotency-Key", "note-1")
	for _, reply := range []string{"403 <html>Blocked</html>", "429 {}", "503 Down"} {
		const tries = 4 // a write that was never sent is tried again
		status := reply[:3]
		p.change(func(s *state) { s.script = slices.Repeat([]string{reply}, tries) })
		keyed.Run("acme.add_note", nil).Want(200, "data.status", "failed", "data.error.code", "CONNECTION_FAILED").Mentions("data.error.message", status, "Try again")
		s.Get(instances+"/acme").Want(200, "data.status", "active")
	}
	works(keyed, "acme.add_note", "first@example.test")
	count(t, "writes", p.seen().writes, 1)
}

func TestADeadGrantNeedsReconnecting(t *testing.T) {
	t.Parallel()
	s, p := start(t)
	member := newMember(s, "member@example.test")
	p.change(func(s *state) { s.life = instant })
	connect(member, `{"connector":"acme"}`)
	p.change(func(s *state) { clear(s.refresh); s.life, s.requests = "3600", nil })
	refusal := member.Run("acme.whoami", nil).Want(400, "error.code", "CONNECTOR_ERROR")
	link := member.Get(instances+"/acme").Want(200, "data.status", "needs_reconnect").Mentions("data.reason", "invalid_grant").Text("data.reconnectUrl")
	refusal.Mentions("error.message", "needs_reconnect", link, "errand connect acme")
	member.Run("acme.whoami", nil).Want(400)
	count(t, "refreshes", len(p.refreshes()), 1)

	// The link is worth nothing to an agent that reads the refusal.
	offer := s.Visitor().Open(link).Shows(200, "Sign in").Submit("password", "email", "member@example.test", "password", password).Follow()
	end := offer.Shows(200, "acme", "member@example.test").Submit("sign-in", "do", "sign-in").Follow()
	equal(t, "the last page", []string{end.URL.Path}, "/connections/"+member.Get(instances+"/acme").Text("data.id"))
	works(member, "acme.whoami", "first@example.test")
}

func TestARefusedWriteIsNotSentAgain(t *testing.T) {
	t.Parallel()
	s, p := start(t)
	connect(s.Client, `{"connector":"acme"}`)
	s.Do(http.MethodPatch, instances+"/acme", `{"approval":"never"}`).Want(200)
	p.dropAccessTokens()
	s.Run("acme.add_note", nil).Want(200, "data.status", "failed", "data.httpStatus", 401).Mentions("data.error.message", "run the tool again").Lacks("canary")
	count(t, "writes", p.seen().writes, 1)
	works(s.Client, "acme.add_note", "first@example.test")
	count(t, "refreshes", len(p.refreshes()), 1)
}

func TestANewAppSecretServesOldGrants(t *testing.T) {
	t.Parallel()
	s, p := start(t)
	connectExpired(s, p)
	p.change(func(s *state) { s.secret = "next-secret-canary" })
	s.Run("acme.whoami", nil).Want(400).Mentions("error.message", "invalid_client", "secret")
	setApp(s, "next-secret-canary").Lacks("canary")
	works(s.Client, "acme.whoami", "first@example.test")
}

func TestATokenThatCannotBeRenewed(t *testing.T) {
	t.Parallel()
	s, p := start(t)
	p.change(func(s *state) {
		s.script = []string{`200 access_token=lasting-canary`}
		s.access["lasting-canary"] = "first@example.test"
	})
	connect(s.Client, `{"connector":"acme"}`)
	s.Run("acme.locked", nil).Want(200, "data.status", "failed")
	works(s.Client, "acme.whoami", "first@example.test")
	p.dropAccessTokens()
	s.Restart()
	s.Run("acme.whoami", nil).Want(200, "data.status", "failed").Mentions("data.error.message", "errand connect acme")
	s.Get(instances+"/acme").Want(200, "data.status", "needs_reconnect")
}

func TestSlacksReplies(t *testing.T) {
	t.Parallel()
	s, p := start(t)
	s.Do(http.MethodPut, "/api/v1/connectors/slack", rig.Object{"settings": rig.Object{"baseUrl": p.URL + "/api"},
		"oauth": rig.Object{"clientId": "errand", "clientSecret": appSecret, "authUrl": p.URL + "/authorize", "tokenUrl": p.URL + "/token"}}).Want(200)
	answer := func(body string) { p.change(func(s *state) { s.script = []string{"200 " + body} }) }
	answer(`{"ok":true,"authed_user":{"access_token":"canary-u1","refresh_token":"canary-r1","expires_in":43200}}`)
	connect(s.Client, `{"connector":"slack","name":"mine"}`)
	answer(`{"ok":true,"token_type":"bot","access_token":"canary-b1","refresh_token":"canary-br1","expires_in":43200,"authed_user":{"access_token":"canary-u9","refresh_token":"canary-r9"}}`)
	connect(s.Client, `{"connector":"slack","name":"bot","scope":"team"}`)
	equal(t, "the PKCE challenge, which Slack would refuse", p.seen().asked["code_challenge"])

	p.dropAccessTokens()
	answer(`{"ok":true,"token_type":"user","access_token":"canary-u2","refresh_token":"canary-r2","expires_in":43200}`)
	works(s.Client, "mine.list_channels", "first@example.test")
	answer(`{"ok":true,"token_type":"bot","access_token":"canary-b2","refresh_token":"canary-br2","expires_in":43200}`)
	works(s.Client, "bot.list_channels", "first@example.test")

	p.change(func(s *state) { delete(s.access, "canary-u2") })
	answer(`{"ok":false,"error":"invalid_refresh_token"}`)
	s.Run("mine.list_channels", nil).Want(200, "data.status", "failed")
	s.Get(instances+"/mine").Want(200, "data.status", "needs_reconnect")
	works(s.Client, "bot.list_channels", "first@example.test")
	equal(t, "refresh tokens", p.refreshes(), "canary-r1", "canary-br1", "canary-r2")
}
