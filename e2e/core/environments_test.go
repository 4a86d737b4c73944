package core

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

const stagesManifest = `
project: store
approval: writes
variables: {site: live}
secrets:
  key: {env: LIVE_KEY, hosts: [127.0.0.1]}
apiTools:
  order: {method: POST, url: "SERVICE/{site}/orders", headers: {Authorization: "Bearer {key}"}, secrets: {key: key}}
connections:
  chat: {connector: slack, settings: {baseUrl: "SERVICE/{site}"}, credentials: {token: "{key}"}}
  books: {connector: openapi, settings: {spec: "SERVICE/{site}/openapi.json"}, credentials: {token: "{key}"}}
environments:
  staging:
    variables: {site: sandbox}
    secrets: {key: {env: TEST_KEY}}
`

// stages is a project with two environments, and a service that notes which key came to which site.
type stages struct {
	*rig.Server
	url string

	mu   sync.Mutex
	seen []string
}

func newStages(t *testing.T) *stages {
	s := new(stages)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		site, path, _ := strings.Cut(r.URL.Path[1:], "/")
		account := strings.TrimSuffix(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), "-canary")
		w.Header().Set("Content-Type", "application/json")
		if path == "openapi.json" {
			fmt.Fprintf(w, `{"openapi":"3.1.0","info":{"title":"Books","version":"1"},"servers":[{"url":"%s/%s"}],
				"paths":{"/books":{"get":{"operationId":"list"}}}}`, s.url, site)
			return
		}
		s.mu.Lock()
		s.seen = append(s.seen, account+" at "+site)
		s.mu.Unlock()
		fmt.Fprintf(w, `{"ok":true,"user":%q,"team":"acme","channels":[],"channel":"C1","ts":"1"}`, account)
	}))
	t.Cleanup(service.Close)
	s.url = service.URL
	s.Server = rig.Serve(t, rig.Options{Args: rig.AllowLoopback(), Env: []string{"LIVE_KEY=prod-canary"}})
	s.apply("--publish").Want(0)
	s.CLI("env", "create", "staging").Want(0)
	return s
}

func (s *stages) apply(flags string, replacements ...string) *rig.Output {
	text := strings.NewReplacer(replacements...).Replace(stagesManifest)
	s.Write(rig.Files{"errand.yaml": strings.ReplaceAll(text, "SERVICE", s.url)})
	return s.CLI(strings.Fields("apply " + flags)...)
}

func (s *stages) setKey(environment, value string) {
	path := v1 + "/projects/store/environments/" + environment + "/secrets/key"
	s.Do(http.MethodPut, path, rig.Object{"value": value}).Want(200)
}

// onlySaw requires that every request since it was last called was as given, and that there was one.
func (s *stages) onlySaw(t *testing.T, want string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if got := slices.Compact(s.seen); !slices.Equal(got, []string{want}) {
		t.Fatalf("the service saw %q, want %q", got, want)
	}
	s.seen = nil
}

const hello = `{"channel":"C0123456789","text":"hello"}`

func runIn(c rig.Client, environment, tool, input string) *rig.Response {
	return c.Post(v1+"/executions", fmt.Sprintf(`{"tool":%q,"environment":%q,"input":%s}`, tool, environment, input))
}

func TestAConnectionTakesItsEnvironmentsValues(t *testing.T) {
	t.Parallel()
	s := newStages(t)
	s.onlySaw(t, "prod at live")
	runIn(s.Client, "staging", "chat.list_channels", "{}").Mentions("error.code", "SECRET_MISSING").
		Mentions("error.message", "--env staging")
	runIn(s.Client, "nosuch", "chat.list_channels", "{}").Want(404)
	s.Get(v1 + "/tools?environment=nosuch").Want(404)

	// The environment was only made, never applied, and has its overrides all the same.
	s.setKey("staging", "test-canary")
	for range 2 {
		runIn(s.Client, "staging", "chat.list_channels", "{}").Want(200, "data.status", "succeeded")
		runIn(s.Client, "staging", "books.list", "{}").Want(200, "data.status", "succeeded")
		s.onlySaw(t, "test at sandbox")
		s.Run("chat.list_channels", nil).Want(200, "data.status", "succeeded")
		s.Run("books.list", nil).Want(200, "data.status", "succeeded")
		s.onlySaw(t, "prod at live")
		s.Restart()
	}

	s.Post(instances, rig.Object{
		"name": "loose", "connector": "slack", "scope": "team", "settings": rig.Object{"baseUrl": s.url + "/loose"},
		"credentials": rig.Object{"token": "own-canary"},
	}).Want(201)
	runIn(s.Client, "staging", "loose.list_channels", "{}").Want(404)
	s.Get(v1+"/tools?environment=staging&limit=1000").Want(200).Mentions("data.#.name", "books.list").Lacks("loose.")
	s.apply("--env staging --publish", "environments:", "integrations: {slack: loose}\nenvironments:").Want(0)
	runIn(s.Client, "staging", "store.slack_list_channels", "{}").Want(200, "data.status", "succeeded")
	s.onlySaw(t, "own at loose")
}

func TestWhatOnlyStagingDeclaresTakesNothingOfMains(t *testing.T) {
	t.Parallel()
	s := newStages(t)
	s.onlySaw(t, "prod at live")
	extra := []string{"connections:", `connections:
  extra: {connector: slack, settings: {baseUrl: "SERVICE/sandbox"}, credentials: {token: "{key}"}}`}
	s.apply("--env staging --publish", extra...).Want(0)
	s.setKey("staging", "test-canary")
	runIn(s.Client, "staging", "extra.list_channels", "{}").Want(200, "data.status", "succeeded")
	s.Run("extra.list_channels", nil).Mentions("error.message", "main")
	s.apply("--publish").Want(0)
	runIn(s.Client, "staging", "extra.list_channels", "{}").Want(200, "data.status", "succeeded")
	s.onlySaw(t, "test at sandbox")

	s.apply("", extra...).Want(0)
	s.Run("extra.list_channels", nil).Want(200, "data.status", "succeeded")
	s.onlySaw(t, "prod at sandbox")
}

func TestCredentialsGivenByHandStayInMain(t *testing.T) {
	t.Parallel()
	s := newStages(t)
	byHand := []string{`, credentials: {token: "{key}"}}`, "}",
		"environments:", "integrations: {slack: chat}\nenvironments:"}
	s.apply("--publish", byHand...).Want(0)
	s.apply("--publish --env staging", byHand...).Want(0)
	s.onlySaw(t, "prod at live")
	s.Do(http.MethodPatch, instances+"/chat", `{"credentials":{"token":"own-canary"}}`).Want(200)
	for _, name := range []string{"chat.list_channels", "store.slack_list_channels"} {
		runIn(s.Client, "staging", name, "{}").Mentions("error.code", "SECRET_MISSING")
	}
	// At main's own address, an integration may use them.
	s.apply("--publish --env staging", append(byHand, "site: sandbox", "site: live")...).Want(0)
	runIn(s.Client, "staging", "chat.list_channels", "{}").Mentions("error.code", "SECRET_MISSING")
	runIn(s.Client, "staging", "store.slack_list_channels", "{}").Want(200, "data.status", "succeeded")
	s.onlySaw(t, "own at live")
}

func TestATokenKeepsToItsEnvironments(t *testing.T) {
	t.Parallel()
	s := newStages(t)
	s.setKey("staging", "test-canary")
	made := s.CLI("token", "create", "tester", "--tool", "*", "--deploy", "store", "--env", "staging", "--json").Want(0)
	tester := s.As(made.Text("token"))
	s.CLI("token", "list").Want(0, "environments=staging")
	tester.CLI("apply", "--env", "staging", "--publish").Want(0)
	runIn(tester, "staging", "chat.list_channels", "{}").Want(200, "data.status", "succeeded")
	for _, name := range []string{"chat.list_channels", "store.order"} {
		tester.Run(name, nil).Want(403).Mentions("error.message", "only in staging")
	}
	tester.Get(v1 + "/tools").Want(403)
	tester.CLI("apply").Want(2, "only in staging")
	tester.Do(http.MethodPut, v1+"/projects/store/environments/main/secrets/key", `{"value":"stolen-key"}`).Want(403)
	tester.Post(v1+"/projects/store/environments/main/publish", nil).Want(403)
}

func TestMainsRulesFollowItsSecret(t *testing.T) {
	t.Parallel()
	s := newStages(t)
	s.apply("--publish", "chat: {", "chat: {allow: [owner], ").Want(0)
	loosened := []string{"approval: writes", "approval: never", "chat: {", "renamed: {approval: never, "}
	s.apply("", loosened[:2]...).Want(0)
	s.Post(v1+"/executions", `{"tool":"store.order","version":"draft"}`).Want(202)

	s.apply("--env staging --publish", loosened...).Want(0)
	code := s.Post(v1+"/invites", `{"email":"member@example.test"}`).Want(201).Text("data.code")
	joined := s.As("").Post(v1+"/invites/accept", rig.Object{"code": code, "password": password}).Want(201)
	member := s.As(joined.Text("data.token"))
	s.setKey("staging", "test-canary")
	runIn(member, "staging", "store.order", "{}").Want(200, "data.status", "succeeded")
	runIn(member, "staging", "renamed.send_message", hello).Want(200, "data.status", "succeeded")

	s.setKey("staging", "prod-canary")
	runIn(member, "staging", "store.order", "{}").Want(202)
	runIn(s.Client, "staging", "renamed.send_message", hello).Want(202)
	runIn(member, "staging", "renamed.list_channels", "{}").Want(403)
}

func TestTheDiffAndTheSecretsSayWhatIsLive(t *testing.T) {
	t.Parallel()
	s := newStages(t)
	const secrets = v1 + "/projects/store/environments/main/secrets"
	s.apply("", "site: live", "site: moved", "hosts: [127.0.0.1]", "hosts: [127.0.0.1, api.example]").Want(0)
	s.CLI("diff").Want(0, "changed  connection chat", "variables.site: live -> moved")
	s.Get(secrets).Want(200, "data.0.hosts", `["127.0.0.1"]`, "data.0.draftHosts", `["127.0.0.1","api.example"]`)

	s.apply("", "key: {env", "next: {env", "{key}", "{next}", "{key: key}", "{next: next}", "LIVE_KEY", "UNSET").Want(0)
	s.Get(secrets).Want(200, "data.0.name", "key", "data.0.declared", false, "data.0.live", true)
	s.CLI("publish").Want(0, "The secret next has no value")
}

func TestRecordsAndApprovalsShowTheEnvironmentAndAccount(t *testing.T) {
	t.Parallel()
	s := newStages(t)
	s.onlySaw(t, "prod at live")
	s.setKey("staging", "test-canary")
	waiting := execution(runIn(s.Client, "staging", "chat.send_message", hello).Want(202).Text("data.id"))
	s.Restart()
	s.Get(waiting).Want(200, "data.environment", "staging").Mentions("data.approval.account", "test")
	s.Post(waiting+"/approve", nil).Want(200, "data.status", "succeeded").Mentions("data.account", "test")
	called := s.With("Accept", "application/json, text/event-stream").Post("/mcp?environment=staging",
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"chat.list_channels"}}`)
	called.Want(200, "result._meta.errand/status", "succeeded")
	s.onlySaw(t, "test at sandbox")

	inMain := s.Run("chat.list_channels", nil).Want(200).Text("data.id")
	s.Get(execution(inMain)).Want(200, "data.environment", "main").Mentions("data.account", "prod")
	s.CLI("logs", inMain).Want(0, "main", "prod")

	// An approved call still finds a connection that it reached through integrations.
	s.Post(instances, rig.Object{
		"name": "loose", "connector": "slack", "scope": "team", "settings": rig.Object{"baseUrl": s.url + "/loose"},
		"credentials": rig.Object{"token": "own-canary"},
	}).Want(201)
	s.apply("--env staging --publish", "environments:", "integrations: {slack: loose}\nenvironments:").Want(0)
	waiting = execution(runIn(s.Client, "staging", "store.slack_send_message", hello).Want(202).Text("data.id"))
	s.Post(waiting+"/approve", nil).Want(200, "data.status", "succeeded", "data.environment", "staging")
}
