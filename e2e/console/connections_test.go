package console_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

const petsDescription = `{"openapi": "3.0.0", "info": {"title": "Pets", "version": "1"},
	"paths": {"/pets": {"get": {"operationId": "list_pets", "responses": {"200": {"description": "The pets"}}}}}}`

// picky is a service that takes only one token, as Slack and as an API with a description.
type picky struct {
	*httptest.Server
	token atomic.Pointer[string]
	// checkFails has the request that proves a token fail, while the others work.
	checkFails atomic.Bool
}

func startPicky(t *testing.T) *picky {
	p := new(picky)
	p.token.Store(new(canary))
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/openapi.json":
			io.WriteString(w, petsDescription)
		case r.URL.Path == "/auth.test" && p.checkFails.Load():
			w.WriteHeader(http.StatusInternalServerError)
			io.WriteString(w, `{"status": 500, "message": "Try later"}`)
		case r.Header.Get("Authorization") != "Bearer "+*p.token.Load():
			w.WriteHeader(http.StatusUnauthorized)
		default:
			io.WriteString(w, `{"ok": true, "user": "bot", "team": "Shop", "channels": []}`)
		}
	}))
	t.Cleanup(p.Close)
	return p
}

func (p *picky) connect(s *rig.Server, name, connector string) {
	settings := rig.Object{"baseUrl": p.URL}
	if connector == "openapi" {
		settings["spec"] = p.URL + "/openapi.json"
	}
	s.Post(instances, rig.Object{"name": name, "connector": connector, "scope": "team", "settings": settings,
		"credentials": rig.Object{"token": canary}}).Want(201)
}

// join gives a new member's browser and API client.
func join(s *rig.Server, email string) (rig.Visitor, rig.Client) {
	person := s.Visitor()
	person.Open(s.Post("/api/v1/invites", rig.Object{"email": email}).Want(201).Text("data.url")).
		Submit("Join", "password", password).Follow().Shows(200)
	return person, s.As(s.As("").Post("/api/v1/login", rig.Object{"email": email, "password": password}).Text("data.token"))
}

func TestReconnectingKeepsCredentialsThatWork(t *testing.T) {
	t.Parallel()
	folder := rig.Folder(t, rig.Files{"shop.db": ""})
	s, dana := serve(t, rig.Options{Args: []string{"--sqlite-dir", folder}})
	startPicky(t).connect(s, "pets", "openapi")
	dana.Open("/reconnect/pets").Submit("Connect", "do", "paste").Shows(400, "Nothing was pasted")
	s.Run("pets.list_pets", nil).Want(200, "data.status", "succeeded")

	s.Post(instances, `{"name": "db", "connector": "sql", "credentials": {"url": "sqlite:shop.db"}}`).Want(201)
	dana.Open("/reconnect/db").Submit("Connect", "do", "paste", "url", "sqlite:gone.db").Shows(400, "the stored ones stay")
	refused := dana.Open("/connections/db").Submit("Save the credentials", "do", "credentials", "credentials.url", "sqlite:gone.db")
	refused.Shows(400, "the stored ones stay", "even if their check fails")
	s.Run("db.query", `{"query": "SELECT 1"}`).Want(200, "data.status", "succeeded")
	refused.Submit("Save the credentials", "do", "credentials", "credentials.url", "sqlite:gone.db", "untried", "on").Follow().
		Shows(200, "notice warn toast", "does not work yet", "Check failed")
}

func TestEveryoneSeesTheHealthThatCallsShow(t *testing.T) {
	t.Parallel()
	s, dana := serve(t, rig.Options{})
	sam, _ := join(s, "sam@example.com")
	service := startPicky(t)
	service.checkFails.Store(true)
	service.connect(s, "chat", "slack")
	service.connect(s, "pets", "openapi")
	wantBadge := func(name, label string) {
		t.Helper()
		for _, person := range []rig.Visitor{dana, sam} {
			person.Open("/connections/"+name).Shows(200, ">"+label+"</span>").Lacks(`{&#34;`, "<code>errand ")
		}
	}
	wantBadge("chat", "Check failed")
	for name, action := range map[string]string{"chat": "list_channels", "pets": "list_pets"} {
		for _, step := range [][2]string{{canary, "Active"}, {"another", "Credentials refused"}, {canary, "Active"}} {
			service.token.Store(&step[0])
			s.Run(name+"."+action, nil).Want(200)
			wantBadge(name, step[1])
		}
	}
}

func TestAServerThatHangsIsNotShownAsActive(t *testing.T) {
	t.Parallel()
	hanging := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
	t.Cleanup(hanging.Close)
	s, dana := serve(t, rig.Options{})
	go s.Try(http.MethodPost, instances, rig.Object{"name": "docs", "connector": "mcp", "settings": rig.Object{"url": hanging.URL}}) //nolint:errcheck // it waits for the check
	rig.Eventually(t, "the connection", func() bool { return s.Get(instances).Text("data.#") == "1" })
	dana.Open("/connections").Shows(200, "Not checked yet").Lacks(">Active<")
	dana.Open("/connections/docs").Shows(200, "has not answered yet")
}

func TestATeamConnectionTakesNobodysName(t *testing.T) {
	t.Parallel()
	s, _ := serve(t, rig.Options{})
	service := startPicky(t)
	s.Do(http.MethodPut, "/api/v1/connectors/slack", rig.Object{"settings": rig.Object{"baseUrl": service.URL}}).Want(200)
	browser, sam := join(s, "sam@example.com")
	for _, name := range []string{"slack", "shop"} {
		sam.Post(instances, rig.Object{"name": name, "connector": "slack", "credentials": rig.Object{"token": canary}}).Want(201)
	}
	team := s.Post(instances, `{"name": "slack", "connector": "slack", "scope": "team"}`).Want(201).Text("data.id")
	s.Write(rig.Files{"errand.yaml": "project: shop\n"})
	s.CLI("apply", "--publish").Want(0)

	sam.Run("slack.list_channels", nil).Want(200, "data.status", "succeeded")
	sam.Run("shop.list_channels", nil).Want(200, "data.status", "succeeded")
	sam.Get("/api/v1/tools").Mentions("data.#.name", `"slack.list_channels"`, team+".list_channels")
	browser.Open("/connections").Shows(200, "the team's</span>", "your own</span>", team)
	browser.Open("/tools").Shows(200, "Your own")
	browser.Open("/connections/new/slack").Shows(200, `value="slack2"`)
}

func TestAConnectorsAddressIsCheckedAndCompared(t *testing.T) {
	t.Parallel()
	s := openShop(t, "")
	form := s.dana.Open("/connections/settings/gmail")
	for _, bad := range []string{"gmail.example", "ftp://gmail.example", s.service + "?a=1"} {
		form.Submit("Save", "do", "save", "settings.baseUrl", bad).Shows(400, "Base URL: must be", bad)
		s.Post(instances, rig.Object{"name": "bad", "connector": "gmail", "scope": "team", "settings": rig.Object{"baseUrl": bad}}).Want(400)
	}
	form.Submit("Save", "do", "save", "settings.baseUrl", s.service, "authUrl", s.service+"/authorize").Shows(400, "Client id: is missing")
	form.Submit("Save", "do", "save", "settings.baseUrl", strings.ToUpper(s.service)+"/").Follow().Shows(200, "are saved")
	s.Get(instances+"/mail").Want(200, "data.status", "active")
	s.askToMail()
}

func TestAToolsApprovalCanFollowTheRuleAgain(t *testing.T) {
	t.Parallel()
	s := openShop(t, "")
	s.dana.Open("/connections/chat").Lacks(`value="follow"`).Submit("Approval of send_message", "do", "approval").Follow().
		Submit("Follow the rule for send_message", "do", "follow").Follow().Lacks(`value="follow"`)
	s.askToPost("It waits again")
	s.CLI("connection", "tool", "chat.send_message", "--requires-approval=false").Want(0)
	s.CLI("connection", "tool", "chat.send_message", "--follow-rules").Want(0)
	s.askToPost("And again")
}

func TestNotifiersSayWhatTheyAreAndWhenTheyStop(t *testing.T) {
	t.Parallel()
	s := openShop(t, "")
	for _, ending := range []string{"aaaa", "bbbb"} {
		s.dana.Open("/notifiers").Submit("Add the webhook", "do", "webhook", "url", s.service+"/"+canary+ending, "name", "Pager "+ending[:1])
	}
	s.dana.Open("/notifiers").Shows(200, "Pager a: "+s.service+"/…aaaa", "Pager b: "+s.service+"/…bbbb").Lacks(canary)

	s.Post("/api/v1/notifiers", `{"connection": "chat", "channel": "#approvals"}`).Want(201)
	s.dana.Open("/notifiers").Lacks("tells nobody")
	s.Write(rig.Files{"errand.yaml": "project: shop\n"})
	s.CLI("apply", "--publish").Want(0, "A notifier sends its messages through chat")
	s.dana.Open("/connections/chat").Shows(200, "will tell nobody of approvals")
	s.CLI("apply", "--publish", "--prune").Want(0, "A notifier sends its messages through chat")
	s.dana.Open("/notifiers").Shows(200, "It tells nobody. Its connection chat was removed.")
	s.CLI("notice", "list").Want(0, "was removed", "Pager a")
}

func TestNoButtonIsOfferedThatIsAlwaysRefused(t *testing.T) {
	t.Parallel()
	s := openShop(t, "")
	sam, _ := join(s.Server, "sam@example.com")
	sam.Open("/connections/chat").Shows(200).Lacks(`href="/projects`)
	s.dana.Open("/account").Shows(200, "its only owner").Lacks(`value="leave"`)
	s.Do(http.MethodPatch, instances+"/chat/tools/list_users", `{"isActive": false}`).Want(200)
	s.dana.Open("/tools/chat.list_users").Shows(200, "The tool is switched off.").Lacks(`value="run"`)
	s.Do(http.MethodPatch, instances+"/chat", `{"enabled": false}`).Want(200)
	s.dana.Open("/connections/chat").Shows(200).Lacks(`value="delete"`, `value="test"`)
	s.Post(instances, `{"name": "empty", "connector": "gmail"}`).Want(201)
	s.dana.Open("/connections/empty").Shows(200).Lacks(`value="consent"`)
	s.dana.Open("/tools/empty.list_labels").Shows(200, "No account is connected yet").Lacks(`value="run"`)
}

func TestAnAdminSetsAnApplicationsPage(t *testing.T) {
	t.Parallel()
	s, dana := serve(t, rig.Options{})
	s.Post("/api/v1/tokens", `{"automation": "storefront", "guests": true}`).Want(201)
	form := dana.Open("/people/guests")
	form.Submit("Page of storefront", "do", "page", "page", "http://shop.example").Shows(400, `value="http://shop.example"`)
	form.Submit("Page of storefront", "do", "page", "page", "https://shop.example").Follow().Shows(200, "is saved")
	s.Get("/api/v1/applications").Want(200, "data.#.guestPage", `["https://shop.example"]`)
}
