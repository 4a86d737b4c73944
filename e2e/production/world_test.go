// Package production tests what an operator relies on: several nodes, stopping, metrics, backups and packages.
package production

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	v1        = "/api/v1"
	instances = v1 + "/connectors/instances"
	shopKey   = "shop-key-canary"
)

// manifest has every kind of tool.
const manifest = `
project: shop
variables: {region: eu}
secrets:
  key: {env: SHOP_KEY}
functions:
  total: {file: total.js, inputs: {price: {type: number}}, outputs: [total, keyLength], secrets: {key: key}}
  relay: {file: relay.js, inputs: [id], effect: write}
apiTools:
  get: &get
    url: SERVICE/{do}/{id}
    headers: {Authorization: "Bearer {key}"}
    inputs: {do: {default: echo}, id: {default: any}, note: {default: ""}}
    secrets: {key: key}
    timeout: 18s
  post: &post {<<: *get, method: POST}
  gated: {<<: *post, requiresApproval: true}
connections:
  chat: {connector: slack, settings: {baseUrl: SERVICE/slack}, credentials: {token: "{key}"}}
  remote: {connector: mcp, settings: {url: SERVICE/mcp}}
  warehouse: {connector: sql, credentials: {url: "sqlite:warehouse.db"}}
  books:
    connector: openapi
    approval: never
    settings: {spec: books.json, baseUrl: SERVICE}
    credentials: {oauth: {grant: client_credentials, clientId: shop, clientSecret: "{key}", tokenUrl: SERVICE/token}}
`

const books = `{"openapi":"3.1.0","info":{"title":"Books","version":"1"},"paths":{
"/echo/books":{"get":{"operationId":"list"}},
"/stall/{id}":{"post":{"operationId":"hold","parameters":[{"name":"id","in":"path","required":true,"schema":{"type":"string"}}]}}}}`

// service stands behind the tools and counts what reaches it. A path is /BEHAVIOUR/ID.
type service struct {
	URL     string
	release func()

	released      chan struct{}
	mu            sync.Mutex
	counts, posts map[string]int
}

func startService(t *testing.T) *service {
	s := &service{counts: map[string]int{}, posts: map[string]int{}, released: make(chan struct{})}
	s.release = sync.OnceFunc(func() { close(s.released) })
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	t.Cleanup(s.release)
	s.URL = server.URL
	return s
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	behaviour, id, _ := strings.Cut(r.URL.Path[1:], "/")
	s.mu.Lock()
	s.counts[id]++
	if r.Method == http.MethodPost && (behaviour == "echo" || behaviour == "stall") {
		s.posts[id]++
	}
	s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch behaviour {
	case "mcp":
		serveMCP(w, rig.JSON(body))
		return
	case "authorize":
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=granted&state="+r.FormValue("state"), http.StatusFound)
		return
	case "token":
		const thirtyYears = 30 * 365 * 24 * 3600 // the samples keep it
		fmt.Fprintf(w, `{"ok":true,"token_type":"Bearer","access_token":"access-canary","expires_in":%d}`, thirtyYears)
		return
	case "broken":
		w.WriteHeader(http.StatusInternalServerError)
	case "stall":
		select {
		case <-s.released:
		case <-r.Context().Done():
		}
	}
	fmt.Fprintf(w, `{"ok":true,"user":"tester","channels":[],"auth":%q}`, r.Header.Get("Authorization"))
}

func serveMCP(w http.ResponseWriter, message rig.JSON) {
	result, known := map[string]string{
		"initialize": `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"remote","version":"1"}}`,
		"tools/list": `{"tools":[{"name":"ping","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object"}}]}`,
		"tools/call": `{"content":[{"type":"text","text":"pong"}]}`,
	}[message.Text("method")]
	switch id := message.Get("id").Raw; {
	case id == "":
		w.WriteHeader(http.StatusAccepted)
	case known:
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, id, result)
	default:
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"Method not found"}}`, id)
	}
}

func (s *service) count(id string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts[id]
}

// writes counts the POSTs by their id.
func (s *service) writes() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.posts)
}

// world is a server with the project above, and the service behind it. Its Client is the owner.
type world struct {
	*rig.Server
	service *service
	t       *testing.T
}

// prepare does not start the server.
func prepare(t *testing.T, behind *service, env []string, args ...string) *world {
	s := rig.New(t, "serve", rig.Options{
		Args: rig.AllowLoopback(append([]string{"--rate-limit", "100000", "--sqlite-dir", "."}, args...)...),
		Env:  append([]string{"SHOP_KEY=" + shopKey}, env...),
		Files: rig.Files{
			"errand.yaml": strings.ReplaceAll(manifest, "SERVICE", behind.URL),
			"books.json":  books,
			"total.js":    `export default ({inputVars: v}) => ({outputVars: {total: v.price * 2, keyLength: v.key.length}})`,
			"relay.js":    `export default async ({inputVars: v}) => { await fetch("` + behind.URL + `/echo/" + v.id, {method: "POST"}) }`,
		},
	})
	testserver.ExecSQLite(t, filepath.Join(s.Dir, "warehouse.db"), "CREATE TABLE orders (id INTEGER); INSERT INTO orders VALUES (7)")
	return &world{s, behind, t}
}

func newWorld(t *testing.T, env []string, args ...string) *world {
	t.Helper()
	w := prepare(t, startService(t), env, args...)
	w.Start()
	w.CLI("apply", "--publish").Want(0)
	return w
}

// agent is a new automation that may run every tool, and the id of its token.
func (w *world) agent(name string) (rig.Client, string) {
	made := w.Post(v1+"/tokens", rig.Object{"automation": name, "tools": []string{"*"}}).Want(201)
	return w.As(made.Text("data.token")), made.Text("data.id")
}

// hold starts a write that lasts until the service is released. Its answer is nil if none came.
func (w *world) hold(c rig.Client, id string) <-chan *rig.Response {
	w.t.Helper()
	answer := make(chan *rig.Response, 1)
	go func() {
		response, _ := keyed(c, id).Try(http.MethodPost, v1+"/executions", call("books.hold", "id", id))
		answer <- response
	}()
	rig.Eventually(w.t, id+" to reach the service", func() bool { return w.service.count(id) > 0 })
	return answer
}

func call(tool, name string, value any) rig.Object {
	return rig.Object{"tool": tool, "input": rig.Object{name: value}}
}

func keyed(c rig.Client, key string) rig.Client { return c.With("Idempotency-Key", key) }

func execution(id string) string { return v1 + "/executions/" + id }

func works(c rig.Client, tool string, input any) *rig.Response {
	return c.Run(tool, input).Want(200, "data.status", "succeeded")
}

func everyKindWorks(c rig.Client) {
	works(c, "shop.total", `{"price":21}`).Want(200, "data.output.outputVars.total", 42, "data.output.outputVars.keyLength", len(shopKey))
	works(c, "shop.get", nil).Want(200, "data.output.body.auth", "Bearer [secret]")
	works(c, "chat.list_channels", nil)
	works(c, "remote.ping", nil).Mentions("data.output", "pong")
	works(c, "warehouse.query", `{"query":"SELECT id FROM orders"}`).Want(200, "data.output.rows.0.id", 7)
	works(c, "books.list", nil).Mentions("data.output", "Bearer [secret]")
}
