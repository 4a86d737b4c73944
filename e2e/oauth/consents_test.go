package oauth_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

const twoConsents = `{"name":"acme","consents":[{"automation":"assistant","tool":"whoami"},{"automation":"assistant","tool":"add_note"}]}`

func TestADeclinedConsentStaysDeclined(t *testing.T) {
	t.Parallel()
	s, p := start(t)
	newToken(s, `{"automation":"assistant","tools":["*"]}`)
	const ticked, declined = `value="0" checked`, `value="1" checked`
	link, browser := newLink(s.Client, twoConsents), s.Visitor()
	page := browser.Open(link).Shows(200, ticked, declined)
	page.Submit("Paste a token instead", "do", "other-way", "consent", "0").Shows(200, ticked).Lacks(declined)

	state := page.Submit("sign-in", "do", "sign-in", "consent", "0").Location().Query().Get("state")
	browser.Open("/oauth/callback?error=access_denied&state="+state).Shows(403, "Try again")
	browser.Open(link).Shows(200, ticked).Lacks(declined).Submit("sign-in", "do", "sign-in").Follow().Shows(200, "Connected")
	s.Get(instances+"/acme/consents").Want(200, "data.#.tool", `["whoami"]`)
	equal(t, "scopes", p.seen().asked["scope"], "identity read")

	// A later link shows what holds now, and its end says what was withdrawn.
	other := `{"name":"acme","consents":[{"automation":"assistant","tool":"add_note"}]}`
	browser.Open(newLink(s.Client, other)).Shows(200, "Allowed now", "whoami", "needs more access").Lacks("Allow, and keep")
	browser.Open(newLink(s.Client, twoConsents)).Shows(200, "allowed now", "Untick it to withdraw it").
		Submit("allow", "do", "allow", "consent", "").Shows(200, "Withdrawn: the consent of", "whoami")
	s.Get(instances+"/acme/consents").Want(200, "data.#", 0)
}

func TestConsentsOutliveAnOutageDuringReconnecting(t *testing.T) {
	t.Parallel()
	s, p := start(t)
	var down atomic.Bool
	p.HandleFunc("/api/me", func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		p.serve(w, r)
	})
	agent := newToken(s, `{"automation":"assistant","tools":["*"]}`)
	connect(s.Client, twoConsents)
	whoami := s.Get(instances+"/acme").Text("data.id") + ".whoami"
	reconnectAs := func(account string) {
		p.change(func(s *state) { s.account = account })
		down.Store(true)
		connect(s.Client, `{"name":"acme"}`).Shows(200, "503")
		s.Get(instances+"/acme/consents").Want(200, "data.#", 2).Mentions("data.0.problem", "on hold")
		agent.Run(whoami, nil).Want(403)
		down.Store(false)
	}

	reconnectAs("first@example.test")
	rig.Eventually(t, "the consent to hold again", func() bool { return agent.Run(whoami, nil).Status == http.StatusOK })
	s.Get(instances+"/acme/consents").Want(200, "data.#", 2, "data.0.problem", rig.Absent{})

	reconnectAs("second@example.test")
	rig.Eventually(t, "the consents to end", func() bool {
		agent.Run(whoami, nil).Lacks("second@example.test")
		return s.Get(instances+"/acme/consents").Text("data.#") == "0"
	})
}

func TestAConsentSaysWhyItIsOfNoUse(t *testing.T) {
	t.Parallel()
	s, p := start(t)
	newToken(s, `{"automation":"assistant","tools":["acme.whoami","acme.add_note"]}`)
	connect(s.Client, `{"connector":"acme","tools":["whoami"]}`)
	for _, name := range []string{"whoami", "add_note", "locked"} {
		s.Post(instances+"/acme/consents", rig.Object{"automation": "assistant", "tool": name}).Want(201)
	}
	s.Get(instances+"/acme/consents").Want(200, `data.#(tool=="whoami").problem`, rig.Absent{}).
		Mentions(`data.#(tool=="add_note").problem`, "Connect it again").Mentions(`data.#(tool=="locked").problem`, "No token")
	connect(s.Client, `{"name":"acme"}`)
	equal(t, "scopes", p.seen().asked["scope"], "admin identity read write")
	s.Get(instances+"/acme/consents").Want(200, `data.#(tool=="add_note").problem`, rig.Absent{})
}

func TestAConsentCoversAConnectionOrItsReads(t *testing.T) {
	t.Parallel()
	s, p := start(t)
	agent := newToken(s, `{"automation":"assistant","tools":["acme.whoami","acme.add_note"]}`)
	link := newLink(s.Client, `{"connector":"acme","consents":[{"automation":"assistant","tool":"*","effect":"read"}]}`)
	s.Visitor().Open(link).Shows(200, "every tool that only reads").Submit("sign-in", "do", "sign-in").Follow().Shows(200)
	equal(t, "scopes", p.seen().asked["scope"], "admin identity read")
	id := s.Get(instances + "/acme").Text("data.id")
	works(agent, id+".whoami", "first@example.test")
	agent.Run(id+".add_note", nil).Want(403)

	// A tool that becomes a write leaves the consent, and the token still bounds one for all tools.
	s.Do(http.MethodPatch, instances+"/acme/tools/whoami", `{"effect":"write"}`).Want(200)
	agent.Run(id+".whoami", nil).Want(403)
	s.CLI("consent", "add", "assistant", "acme.*").Want(0, "every tool on acme")
	agent.Run(id+".add_note", nil).Want(202)
	agent.Run(id+".locked", nil).Want(403)
	s.CLI("consent", "list", "acme").Want(0, "every tool that only reads on acme")
	s.CLI("consent", "remove", "assistant", "acme.*").Want(0)
	agent.Run(id+".add_note", nil).Want(403)
	s.CLI("consent", "remove", "assistant", "acme.*", "--reads").Want(0)
	agent.Run(id+".whoami", nil).Want(404)
	s.Post(instances+"/acme/consents", `{"automation":"assistant","tool":"whoami","effect":"read"}`).Want(400)
}

func TestChangingAnAppNeverLosesItsSecret(t *testing.T) {
	t.Parallel()
	s, p := start(t)
	for _, app := range []rig.Object{{"clientId": "other"}, {"clientId": "errand", "tokenUrl": p.URL + "/other"}} {
		s.Do(http.MethodPut, "/api/v1/connectors/acme", rig.Object{"oauth": app}).Want(400).Mentions("error.message", "given again")
	}
	s.Do(http.MethodPut, "/api/v1/connectors/acme", rig.Object{"oauth": rig.Object{"authUrl": p.URL + "/authorize"}}).
		Want(400).Mentions("error.message", "clientId")
	s.Do(http.MethodPut, "/api/v1/connectors/acme", `{"oauth":{"clientId":"errand","scopes":["read"]}}`).Want(200)
	connect(s.Client, `{"connector":"acme"}`)
	works(s.Client, "acme.whoami", "first@example.test")
}
