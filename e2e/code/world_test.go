// Package code tests functions and scripts that call tools.
package code

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	v1       = "/api/v1"
	password = "a long enough password"
)

const manifest = `
project: shop
approvers: [clerk@example.test]
secrets:
  key: {env: SHOP_KEY}
functions:
  flow: &flow
    file: flow.js
    inputs: {steps: {type: json}}
    timeout: 18s
    uses: [shop.get, shop.post, shop.gated, shop.ruled, shop.slow, shop.limited, chat.send_message]
  gated_flow: {<<: *flow, effect: write, requiresApproval: true}
  reading_flow: {<<: *flow, effect: read}
  secret_flow: {<<: *flow, secrets: {key: key}}
  outer: {<<: *flow, uses: [shop.flow, shop.post]}
  outermost: {<<: *flow, uses: [shop.outer]}
  reading_outer: {<<: *flow, effect: read, uses: [shop.flow]}
  quick: {file: flow.js, inputs: {steps: {type: json}}, timeout: 1s, uses: [shop.slow]}
  plain: {file: flow.js, inputs: {steps: {type: json}}}
apiTools:
  get: &get
    url: SERVICE/{do}/{id}
    headers: {Authorization: "Bearer {key}"}
    inputs: {do: {default: echo}, id: {default: any}}
    secrets: {key: key}
    timeout: 18s
  post: &post {<<: *get, method: POST}
  gated: {<<: *post, requiresApproval: true}
  ruled: *post
  limited: *post
  slow: {<<: *post, url: "SERVICE/stall/{id}"}
  unused: *post
connections:
  chat: {connector: slack, settings: {baseUrl: SERVICE/slack}, credentials: {token: "{key}"}}
rules:
  - {name: ask-first, tools: [shop.ruled], then: ask}
  - {name: never, tools: [shop.post], when: 'input.id == "forbidden"', then: deny}
limits:
  - {name: once, tools: [shop.limited], per: caller, calls: 1, window: 1h}
hide:
  - {tools: [shop.get], fields: [ssn]}
`

// flow makes the calls that its input lists, as [name, input] or [name, input, "catch"], and says how each went.
const flow = `export default async function main({inputVars: {steps, key}, tools}) {
  const seen = [];
  for (const [name, input, caught] of steps) {
    try {
      if (name === "fetch") await fetch(input, {method: "POST"});
      else await tools.call(name, input?.id === "KEY" ? {id: key} : input);
      seen.push("done");
    } catch (error) {
      if (!caught) throw error;
      seen.push(error.status + " " + error.code);
    }
  }
  return {outputVars: {seen: seen.join(), version: "first"}};
}`

// service counts the requests to /BEHAVIOUR/ID by their id.
type service struct {
	URL      string
	release  func()
	released chan struct{}

	mu     sync.Mutex
	counts map[string]int
}

func startService(t *testing.T) *service {
	s := &service{counts: map[string]int{}, released: make(chan struct{})}
	s.release = sync.OnceFunc(func() { close(s.released) })
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	t.Cleanup(s.release)
	s.URL = server.URL
	return s
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	io.Copy(io.Discard, r.Body)
	behaviour, id, _ := strings.Cut(r.URL.Path[1:], "/")
	s.mu.Lock()
	s.counts[id]++
	s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch behaviour {
	case "broken":
		w.WriteHeader(http.StatusInternalServerError)
	case "missing":
		w.WriteHeader(http.StatusNotFound)
	case "stall":
		select {
		case <-s.released:
		case <-r.Context().Done():
		}
	}
	fmt.Fprintf(w, `{"ok":true,"channels":[],"id":%q,"ssn":"ssn-canary","auth":%q}`, id, r.Header.Get("Authorization"))
}

func (s *service) count(id string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts[id]
}

// world is a server with the project above. Its Client is the owner.
type world struct {
	*rig.Server
	service *service
	t       *testing.T
}

func prepare(t *testing.T, behind *service, env []string, args ...string) *world {
	return &world{rig.New(t, "serve", rig.Options{
		Files: rig.Files{"errand.yaml": strings.ReplaceAll(manifest, "SERVICE", behind.URL), "flow.js": flow},
		Env:   append(env, "SHOP_KEY=key-canary"),
		Args:  rig.AllowLoopback(append(args, "--rate-limit", "100000")...),
	}), behind, t}
}

func newWorld(t *testing.T, env []string, args ...string) *world {
	w := prepare(t, startService(t), env, args...)
	w.Start()
	w.CLI("apply", "--publish").Want(0)
	return w
}

func onBothStores(t *testing.T, test func(*testing.T, *world)) {
	rig.OnBothStores(t, func(t *testing.T, env []string) { test(t, newWorld(t, env)) })
}

func (w *world) agent(name string, tools ...string) (agent rig.Client, tokenID string) {
	made := w.Post(v1+"/tokens", rig.Object{"automation": name, "tools": tools}).Want(201)
	return w.As(made.Text("data.token")), made.Text("data.id")
}

func (w *world) member(email string) rig.Client {
	w.t.Helper()
	code := w.Post(v1+"/invites", rig.Object{"email": email, "role": "member"}).Want(201).Text("data.code")
	return w.As(w.As("").Post(v1+"/invites/accept", rig.Object{"code": code, "password": password}).Want(201).Text("data.token"))
}

func (w *world) wantSent(counts map[string]int) {
	w.t.Helper()
	for id, want := range counts {
		if got := w.service.count(id); got != want {
			w.t.Fatalf("%s was sent %d times, want %d", id, got, want)
		}
	}
}

func steps(list string) string { return `{"steps":[` + list + `]}` }

func script(c rig.Client, code string) *rig.Response {
	return c.Post(v1+"/scripts", rig.Object{"code": code})
}

func execution(id string) string { return v1 + "/executions/" + id }

// waiting gives the ids of a call that waits, and of the inner call that is to be decided.
func waiting(answer *rig.Response) (outer, inner string) {
	answer.Want(202, "data.status", "pending_approval")
	inner = answer.Text("data.waitsFor")
	answer.Mentions("data.approvalUrl", "/approvals/"+inner).Want(202, "data.waitsFor", inner)
	return answer.Text("data.id"), inner
}

func ended(c rig.Client, id string) *rig.Response { return c.Get(execution(id) + "?wait=60") }

// nextApproval waits until the call waits for another than the one that was decided.
func nextApproval(t *testing.T, c rig.Client, outer, decided string) (inner string) {
	rig.Eventually(t, "the next approval", func() bool {
		inner = c.Get(execution(outer)).Want(200).Text("data.waitsFor")
		return inner != "" && inner != decided
	})
	return inner
}
