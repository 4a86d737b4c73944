// Package core tests the pipeline, access and approvals through the real binary.
package core

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	shopKey    = `k"9\+/ &?>canary`
	slackToken = "xoxb-team-canarytoken"
	password   = "correct horse battery"
	v1         = "/api/v1"
	instances  = v1 + "/connectors/instances"
	mainEnv    = v1 + "/projects/shop/environments/main"
	inMain     = "?projectID=shop&environmentAlias=main"
)

const manifest = `
project: shop
approval: writes
approvers: [approver@example.test]
variables: {region: eu}
secrets:
  shop_key: {env: SHOP_KEY, hosts: [127.0.0.1]}
  elsewhere_key: {env: ELSEWHERE_KEY, hosts: [localhost]}
  slack_token: {env: SLACK_TOKEN}
  unset: {}
functions:
  total:
    file: total.js
    inputs: {price: {type: number}, quantity: {type: number, default: 1}}
    outputs: [total]
    paths: [success]
  script: {file: script.js, inputs: [do, id], timeout: 5s}
  free_script: {file: script.js, inputs: [do, id], requiresApproval: false}
apiTools:
  get:
    url: SERVICE/{do}/{id}
    query: {region: "{region}", q: "{q}"}
    headers: {Authorization: "Bearer {key}"}
    inputs: {do: {default: echo}, id: {default: any}, q: {default: ""}}
    secrets: {key: shop_key}
  post: &post
    method: POST
    url: SERVICE/{do}/{id}
    json: {text: "{text}", region: "{region}"}
    inputs: {do: {default: echo}, id: {}, text: {default: hello}}
    requiresApproval: false
  gated: {<<: *post, requiresApproval: true}
  hasty: {<<: *post, timeout: 200ms}
  patient: {<<: *post, timeout: 18s}
  mail:
    method: POST
    url: SERVICE/echo/mail
    json: {to: "{to}", bcc: "{bcc}", text: "{text}"}
    inputs: {to: {type: json}, bcc: {default: ""}, text: {}}
    autoApprove: [{to: [a@example.test, b@example.test], text: any}]
  admins_only: {url: SERVICE/echo/admins, allow: [admin, approver@example.test]}
  lacking: {url: SERVICE/echo/lacking, headers: {X-Key: "{key}"}, secrets: {key: unset}}
  misdirected: {url: SERVICE/echo/misdirected, headers: {X-Key: "{key}"}, secrets: {key: elsewhere_key}}
  anywhere: {url: "http://{host}/echo/anywhere", inputs: [host]}
connections:
  chat:
    connector: slack
    settings: {baseUrl: SERVICE/slack}
    credentials: {token: "{slack_token}"}
    tools:
      list_users: {isActive: false}
      send_message: {autoApprove: [{channel: [CALERTS], text: any}]}
  empty: {connector: slack, settings: {baseUrl: SERVICE/slack}, credentials: {token: "{unset}"}}
integrations:
  slack: chat
`

const script = `
export default async function ({inputVars: {do: what, id}}) {
  if (what === "large") return {outputVars: {small: 1, large: "é".repeat(40000)}, trace: [{type: "text", payload: {message: "x".repeat(70000)}}]};
  if (what.startsWith("post")) await fetch("SERVICE/echo/" + id, {method: "POST"});
  if (what === "stall") await fetch("SERVICE/stall/" + id, {method: "POST"});
  if (what.endsWith("throw")) throw new Error("on purpose");
}`

// world is a server with the project above, and the service behind it. Its Client is the owner.
type world struct {
	*rig.Server
	service *service
	t       *testing.T
}

func newWorld(t *testing.T, args ...string) *world { return openWorld(t, "dev", nil, args...) }

func openWorld(t *testing.T, mode string, env []string, args ...string) *world {
	t.Helper()
	w := &world{service: startService(t), t: t}
	w.Server = rig.New(t, mode, rig.Options{
		Args: rig.AllowLoopback(append([]string{"--rate-limit", "100000"}, args...)...),
		Env:  append([]string{"SHOP_KEY=" + shopKey, "ELSEWHERE_KEY=elsewhere-canary", "SLACK_TOKEN=" + slackToken}, env...),
		Files: rig.Files{
			"errand.yaml": w.manifest(),
			"total.js":    `export default ({inputVars: v}) => ({outputVars: {total: v.price * v.quantity}, next: {path: "success"}})`,
			"script.js":   strings.ReplaceAll(script, "SERVICE", w.service.URL),
		},
	})
	w.Start()
	if mode == "serve" {
		w.CLI("apply", "--publish").Want(0)
	}
	w.Do(http.MethodPut, v1+"/connectors/slack", rig.Object{"settings": rig.Object{"baseUrl": w.service.URL + "/slack"}}).Want(200)
	return w
}

// manifest is the project's, with pairs of old and new text replaced.
func (w *world) manifest(replacements ...string) string {
	return strings.ReplaceAll(strings.NewReplacer(replacements...).Replace(manifest), "SERVICE", w.service.URL)
}

// apply saves a changed manifest and applies it. It is for a server in the mode serve.
func (w *world) apply(flags string, replacements ...string) *rig.Output {
	w.t.Helper()
	w.Write(rig.Files{"errand.yaml": w.manifest(replacements...)})
	return w.CLI(strings.Fields("apply " + flags)...)
}

func onBothStores(t *testing.T, mode string, test func(*testing.T, *world)) {
	rig.OnBothStores(t, func(t *testing.T, env []string) { test(t, openWorld(t, mode, env)) })
}

// part runs one part of a test that shares its world with the others.
func (w *world) part(name string, test func(*testing.T, *world)) {
	w.t.Run(name, func(t *testing.T) {
		server := *w.Server
		server.Client = server.In(t)
		test(t, &world{&server, w.service, t})
	})
}

var serial atomic.Int64

// fresh is a name that no other test uses.
func fresh(prefix string) string { return fmt.Sprint(prefix, serial.Add(1)) }

func (w *world) join(email, role string) rig.Client {
	w.t.Helper()
	code := w.Post(v1+"/invites", rig.Object{"email": email, "role": role}).Want(201).Text("data.code")
	return w.As(w.As("").Post(v1+"/invites/accept", rig.Object{"code": code, "password": password}).Want(201).Text("data.token"))
}

func (w *world) person(role string) rig.Client { return w.join(fresh(role)+"@example.test", role) }

// automation makes a token from the JSON of its rights, and returns its holder and its description.
func automation(maker rig.Client, name, rights string) (rig.Client, *rig.Response) {
	made := maker.Post(v1+"/tokens", fmt.Sprintf(`{"automation":%q,%s}`, name, rights)).Want(201)
	return maker.As(made.Text("data.token")), made
}

func (w *world) agent(rights string) rig.Client {
	agent, _ := automation(w.Client, fresh("agent"), rights)
	return agent
}

// connect adds a personal Slack connection to the account, and returns its id.
func connect(person rig.Client, name, account string) string {
	return person.Post(instances, rig.Object{"name": name, "connector": "slack", "scope": "personal", "credentials": rig.Object{"token": "xoxb-" + account + "-personalcanary"}}).
		Want(201, "data.status", "active").Lacks("personalcanary").Text("data.id")
}

func idOf(c rig.Client) string { return c.Get(v1 + "/me").Want(200).Text("data.id") }

func execution(id string) string { return v1 + "/executions/" + id }

func keyed(c rig.Client, key string) rig.Client { return c.With("Idempotency-Key", key) }

func wantHeader(t *testing.T, r *rig.Response, name, want string) {
	t.Helper()
	if got := r.Header.Get(name); got != want {
		t.Fatalf("%s is %q, want %q\n%s", name, got, want, r.Body)
	}
}

func closedPort(t *testing.T) string {
	address, err := testserver.FreeAddr()
	if err != nil {
		t.Fatal(err)
	}
	return address
}
