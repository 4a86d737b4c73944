package oauth_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

const firstText = "result.content.0.text"

func callTool(c rig.Client, name, arguments string) *rig.Response {
	const request = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`
	return c.Post("/mcp", fmt.Sprintf(request, name, arguments)).Want(200)
}

func linkIn(t *testing.T, text string) string {
	t.Helper()
	link := regexp.MustCompile(`Ask them to open (\S+)`).FindStringSubmatch(text)
	if link == nil {
		t.Fatalf("no link in %q", text)
	}
	return link[1]
}

func signedIn(s *rig.Server, email, link string) rig.Page {
	return s.Visitor().Open(link).Shows(200, "<h1>Sign in</h1>").Submit("Password", "email", email, "password", password).Follow()
}

func TestAnAgentAsksItsPersonToConnect(t *testing.T) {
	t.Parallel()
	s, p := start(t)
	member := newMember(s, "sam@example.test")
	newMember(s, "lee@example.test")
	agent := s.As(member.Post("/api/v1/tokens", `{"automation":"assistant","tools":["acme.*"]}`).Want(201).Text("data.token"))
	agent.Post("/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).Mentions("result.tools.#.name", "connect_service")
	callTool(agent, "search_tools", `{"query":"add a note"}`).Mentions(firstText, `"service":"acme"`, "not_connected")
	agent.Get("/api/v1/connectable").Want(200, "data.#.name", `["acme"]`)
	agent.CLI("connection", "available", "note").Want(0, "acme", "/needed/")
	agent.Run("gmail.send_email", nil).Want(404, "error.connectUrl", rig.Absent{})

	// The link is nothing to the agent, nor to another person.
	link := linkIn(t, callTool(agent, "connect_service", `{"service":"Acme"}`).Text(firstText))
	agent.Get(link).Want(303).Lacks("/connect/")
	signedIn(s, "lee@example.test", link).Shows(403, "for someone else", "Sign in as someone else")
	signedIn(s, "sam@example.test", link).Shows(200, "assistant", `value="0" checked`, "every tool that only reads").
		Lacks(`value="1" checked`).Submit("sign-in", "do", "sign-in").Follow().Shows(200, "Connected")
	works(agent, "acme.whoami", "first@example.test")
	agent.Get("/api/v1/connectable").Want(200, "data.#", 0)
	callTool(agent, "connect_service", `{"service":"acme"}`).Mentions(firstText, "is connected")

	// A write needs another consent, and the page keeps the first.
	link = agent.Run("acme.add_note", nil).Want(403).Text("error.connectUrl")
	signedIn(s, "sam@example.test", link).Shows(200, "add_note", `value="1" checked`).Lacks(`value="2" checked`).
		Submit("sign-in", "do", "sign-in").Follow().Shows(200, "Connected")
	agent.Run("acme.add_note", nil).Want(202)
	works(agent, "acme.whoami", "first@example.test")

	// The provider ends the grant.
	p.change(func(s *state) { clear(s.access); clear(s.refresh) })
	link = linkIn(t, strings.Join(callTool(agent, "acme_whoami", "{}").Strings("result.content.#.text"), " "))
	agent.Get("/api/v1/connectable").Want(200, "data.#.reason", `["needs_reconnect"]`)
	agent.Run("acme.whoami", nil).Want(400).Mentions("error.connectUrl", "/needed/")
	signedIn(s, "sam@example.test", link).Submit("sign-in", "do", "sign-in").Follow().Shows(200, "Connected")
	works(agent, "acme.whoami", "first@example.test")
}

func TestAnAgentLearnsNothingOfAnAccountWithoutConsent(t *testing.T) {
	t.Parallel()
	s, _ := start(t)
	member := newMember(s, "sam@example.test")
	agent := newToken(s, `{"automation":"helpdesk","tools":["*"]}`).With("Errand-User", "sam@example.test")
	before := agent.Get("/api/v1/connectable?q=acme").Want(200, "data.0.reason", "not_connected").Body
	connect(member, `{"connector":"acme","name":"office"}`)
	equal(t, "the list", []string{agent.Get("/api/v1/connectable?q=acme").Body}, before)

	// The page then offers the account that exists, in place of a second one.
	link := agent.Run("acme.whoami", nil).Want(404).Lacks("office").Text("error.connectUrl")
	signedIn(s, "sam@example.test", link).Submit("Allow, and keep first@example.test", "do", "allow").Shows(200, "helpdesk")
	works(agent, "office.whoami", "first@example.test")
	agent.Run("office.add_note", nil).Want(403)

	s.Do(http.MethodPut, "/api/v1/connectors/gmail", `{"enabled":false}`).Want(200)
	s.Write(rig.Files{"errand.yaml": "project: stripe\n"})
	s.CLI("apply", "--publish").Want(0)
	agent.Get("/api/v1/connectable").Mentions("data.#.name", `"slack"`).Lacks(`"gmail"`, `"zendesk"`, `"sql"`, `"stripe"`)
	agent.Run("stripe.typo", nil).Want(404, "error.connectUrl", rig.Absent{})
	newToken(s, `{"automation":"alone","tools":["*"]}`).Get("/api/v1/connectable").Want(200, "data.#", 0)
}

func TestGuestsAreSentToTheirApplicationsPage(t *testing.T) {
	t.Parallel()
	s, p := start(t)
	app, rival := newToken(s, `{"automation":"my-app","guests":true}`), newToken(s, `{"automation":"rival","guests":true}`)
	const user = "ana&co=1"
	guest := s.As(app.Post("/api/v1/guests/"+url.PathEscape(user)+"/tokens", nil).Want(201).Text("data.token"))
	agent := newToken(s, `{"automation":"assistant","tools":["*"]}`).With("Errand-User", user)
	callTool(agent, "acme_add_note", "{}").Want(200, "result.isError", true).Mentions(firstText, "in the application").Lacks("http")

	for _, bad := range []string{"javascript:alert(1)", "http://app.example", "/errand"} {
		app.Do(http.MethodPut, "/api/v1/applications/my-app", rig.Object{"guestPage": bad}).Want(400)
	}
	rival.Do(http.MethodPut, "/api/v1/applications/my-app", `{"guestPage":"https://rival.example"}`).Want(404)
	s.CLI("guest", "page", "my-app", "https://app.example/errand?tab=1").Want(0)
	s.CLI("guest", "page").Want(0, "https://app.example/errand?tab=1", "rival")
	arrive := func(link, action string) url.Values {
		t.Helper()
		query, isOwn := strings.CutPrefix(link, "https://app.example/errand?tab=1&")
		asked, err := url.ParseQuery(query)
		if !isOwn || err != nil || asked.Get("errand_action") != action || asked.Get("errand_user") != user {
			t.Fatalf("the link is %q", link)
		}
		return asked
	}

	// The application does as the manual says.
	asked := arrive(linkIn(t, callTool(agent, "acme_add_note", "{}").Text(firstText)), "connect")
	connect(app.With("Errand-User", user), rig.Object{
		"connector": asked.Get("errand_connector"), "name": asked.Get("errand_name"),
		"consents": []rig.Object{{"automation": asked.Get("errand_automation"), "tool": asked.Get("errand_tool")}},
	})
	asked = arrive(agent.Run("acme.add_note", nil).Want(202).Text("data.approvalUrl"), "approve")
	page := guest.Post("/api/v1/executions/"+asked.Get("errand_execution")+"/approval-link", nil).Want(201).Text("data.url")
	s.Visitor().Open(page).Submit("Approve", "do", "approve").Follow().Shows(200, "Approved")
	count(t, "writes", p.seen().writes, 1)

	// Without a page, no model sends a guest to a password form.
	app.CLI("guest", "page", "my-app", "--remove").Want(0)
	callTool(agent, "acme_add_note", "{}").Mentions(firstText, "in the application").Lacks("/approvals/")
}
