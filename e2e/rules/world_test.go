// Package rules tests rules, limits and quorums through the real binary.
package rules

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	v1       = "/api/v1"
	password = "correct horse battery"
)

const manifest = `
project: shop
variables: {base: SERVICE}
secrets:
  key: {env: SHOP_KEY}
functions:
  relay: {file: relay.js, inputs: [text]}
apiTools:
  send: &send
    method: POST
    url: "{base}/send"
    headers: {Authorization: "Bearer {key}"}
    json: {text: "{text}"}
    inputs: [text]
    secrets: {key: key}
  gated: {<<: *send, requiresApproval: true}
  refund: {<<: *send, json: {text: "{text}", amount: "{amount}"}, inputs: {text: {default: refund}, amount: {type: json, default: null}}}
  unreachable: {<<: *send, url: "http://CLOSED/send"}
  payroll: {url: "{base}/payroll"}
connections:
  chat: {connector: slack, approval: never, settings: {baseUrl: SERVICE/slack}, credentials: {token: "{key}"}}
  remote: {connector: mcp, approval: never, settings: {url: SERVICE/mcp}}
integrations: {slack: chat}
`

// service counts the requests whose bodies hold a text. One that holds "stall" is answered only at the test's end.
type service struct {
	URL    string
	mu     sync.Mutex
	bodies []string
	ended  <-chan struct{}
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	s.bodies = append(s.bodies, r.URL.Path+" "+string(body))
	s.mu.Unlock()
	if strings.Contains(string(body), "stall") {
		<-s.ended
	}
	if strings.HasSuffix(r.URL.Path, ".csv") {
		w.Header().Set("Content-Type", "text/csv")
		io.WriteString(w, "name,pay\nAna,100\n")
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if r.URL.Path != "/mcp" {
		io.WriteString(w, `{"ok":true,"user":"tester","id":"1","holder":"Ana","card":"4242 4242 4242 4242"}`)
		return
	}
	message := rig.JSON(body)
	result := map[string]string{
		"initialize": `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"remote","version":"1"}}`,
		"tools/list": `"result":{"tools":[{"name":"note","inputSchema":{"type":"object","properties":{"text":{"type":"string"}}}}]}`,
		"tools/call": `"result":{"content":[]}`,
	}[message.Text("method")]
	if result == "" {
		result = `"error":{"code":-32601,"message":"Method not found"}`
	}
	if id := message.Get("id").Raw; id == "" {
		w.WriteHeader(http.StatusAccepted)
	} else {
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, id, result)
	}
}

func (s *service) count(text string) (count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, body := range s.bodies {
		if strings.Contains(body, text) {
			count++
		}
	}
	return count
}

func startService(t *testing.T) *service {
	s := &service{ended: t.Context().Done()}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// world is a server with the project above and some rules. Its Client is the owner.
type world struct {
	*rig.Server
	t       *testing.T
	service *service
	closed  string
}

func newWorld(t *testing.T, rules string, env ...string) *world {
	t.Helper()
	closed, err := testserver.FreeAddr()
	if err != nil {
		t.Fatal(err)
	}
	w := &world{t: t, service: startService(t), closed: closed}
	w.Server = rig.Serve(t, rig.Options{
		Args: rig.AllowLoopback("--rate-limit", "100000"), Env: append(env, "SHOP_KEY=xoxb-shop-canary"),
		Files: rig.Files{"relay.js": `export default async ({inputVars: v}) => { await fetch("` + w.service.URL + `/send", {method: "POST", body: v.text}) }`},
	})
	w.apply(rules, "--publish").Want(0)
	w.Do(http.MethodPut, v1+"/connectors/slack", rig.Object{"settings": rig.Object{"baseUrl": w.service.URL + "/slack"}}).Want(200)
	return w
}

func onBothStores(t *testing.T, rules string, test func(*testing.T, *world)) {
	rig.OnBothStores(t, func(t *testing.T, env []string) { test(t, newWorld(t, rules, env...)) })
}

func (w *world) apply(rules string, flags ...string) *rig.Output {
	w.t.Helper()
	w.Write(rig.Files{"errand.yaml": strings.NewReplacer("SERVICE", w.service.URL, "CLOSED", w.closed).Replace(manifest) + rules})
	return w.CLI(append([]string{"apply"}, flags...)...)
}

func (w *world) applyToWorkspace(rules string) *rig.Output {
	w.t.Helper()
	w.Write(rig.Files{"rules.yaml": rules})
	return w.CLI("rules", "apply", "rules.yaml")
}

func (w *world) join(name, role string) rig.Client {
	w.t.Helper()
	code := w.Post(v1+"/invites", rig.Object{"email": name + "@acme.example", "role": role}).Want(201).Text("data.code")
	return w.As(w.As("").Post(v1+"/invites/accept", rig.Object{"code": code, "password": password}).Want(201).Text("data.token"))
}

func (w *world) group(name string, people ...string) {
	w.t.Helper()
	members := []string{}
	for _, person := range people {
		members = append(members, person+"@acme.example")
	}
	w.Do(http.MethodPut, v1+"/groups/"+name, rig.Object{"members": members}).Want(200)
}

func (w *world) wantSent(text string, want int) {
	w.t.Helper()
	if got := w.service.count(text); got != want {
		w.t.Fatalf("the service got %q %d times, want %d", text, got, want)
	}
}

func automation(maker rig.Client, name string) rig.Client {
	return maker.As(maker.Post(v1+"/tokens", rig.Object{"automation": name, "tools": []string{"*"}}).Want(201).Text("data.token"))
}

func text(words string) rig.Object { return rig.Object{"text": words} }

func waits(r *rig.Response) string {
	return v1 + "/executions/" + r.Want(202, "data.status", "pending_approval").Text("data.id")
}

func ran(r *rig.Response) *rig.Response { return r.Want(200, "data.status", "succeeded") }
