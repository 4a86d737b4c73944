// Package longcalls tests the calls that go on after their caller has had an answer.
package longcalls

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/errand-run/errand/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const v1 = "/api/v1"

const manifest = `
project: shop
apiTools:
  report: &report {url: "SERVICE/{id}", inputs: [id], timeout: 5m}
  export: &export {<<: *report, method: POST}
  gated: {<<: *export, requiresApproval: true}
  brief: {<<: *report, timeout: 5s}
connections:
  api:
    connector: openapi
    approval: never
    settings: {spec: api.json, baseUrl: SERVICE}
    tools: {build: {timeout: 2m}}
  remote:
    connector: mcp
    approval: never
    settings: {url: SERVICE/mcp}
    tools: {think: {timeout: 15m}}
`

const description = `{"openapi":"3.1.0","info":{"title":"Builds","version":"1"},"paths":{"/{id}":{"post":{
"operationId":"build","parameters":[{"name":"id","in":"path","required":true,"schema":{"type":"string"}}]}}}}`

// job is a request that the service holds until it is told to answer.
type job struct {
	answer              chan struct{}
	arrivals, abandoned int
}

type service struct {
	mu   sync.Mutex
	jobs map[string]*job
}

func (s *service) with(id string, use func(*job)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.jobs[id] == nil {
		s.jobs[id] = &job{answer: make(chan struct{})}
	}
	use(s.jobs[id])
}

func (s *service) job(id string) (seen job) {
	s.with(id, func(j *job) { seen = *j })
	return seen
}

func (s *service) answer(id string) { close(s.job(id).answer) }

func (s *service) hold(r *http.Request, id string) {
	s.with(id, func(j *job) { j.arrivals++ })
	select {
	case <-s.job(id).answer:
	case <-r.Context().Done():
		s.with(id, func(j *job) { j.abandoned++ })
	}
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "application/json")
	if id := r.URL.Path[1:]; id != "mcp" {
		s.hold(r, id)
		fmt.Fprintf(w, `{"done":%q}`, id)
		return
	}
	message, result := rig.JSON(body), `"error":{"code":-32601,"message":"no such method"}`
	switch message.Get("method").Str {
	case "initialize":
		result = `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"r"}}`
	case "tools/list":
		result = `"result":{"tools":[{"name":"think","inputSchema":{"type":"object"}}]}`
	case "tools/call":
		s.hold(r, message.Get("params.arguments.id").Str)
		result = `"result":{"content":[{"type":"text","text":"thought"}]}`
	}
	if !message.Get("id").Exists() {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, message.Get("id").Raw, result)
}

type world struct {
	*rig.Server
	*service
	t *testing.T
}

func newWorld(t *testing.T, env ...string) *world {
	t.Parallel()
	behind := &service{jobs: map[string]*job{}}
	listening := httptest.NewServer(behind)
	t.Cleanup(listening.Close)
	files := rig.Files{"errand.yaml": strings.ReplaceAll(manifest, "SERVICE", listening.URL), "api.json": description}
	w := &world{rig.Serve(t, rig.Options{Args: rig.AllowLoopback(), Env: env, Files: files}), behind, t}
	t.Cleanup(listening.CloseClientConnections)
	w.CLI("apply", "--publish").Want(0)
	return w
}

func call(tool, id string) rig.Object { return rig.Object{"tool": tool, "input": rig.Object{"id": id}} }

// start returns the path of a call that the service holds.
func (w *world) start(c rig.Client, tool, id string) string {
	w.t.Helper()
	started := c.Post(v1+"/executions?wait=0", call(tool, id)).Want(202, "data.status", "running")
	w.arrives(id)
	return v1 + "/executions/" + started.Text("data.id")
}

func (w *world) arrives(id string) {
	rig.Eventually(w.t, id+" to arrive", func() bool { return w.job(id).arrivals > 0 })
}

func (w *world) running() string {
	return w.Get(v1+"/executions?status=running").Want(200, "data.#", 1).Text("data.0.id")
}

func TestALongCallOutlastsEveryShortLimit(t *testing.T) {
	w := newWorld(t)
	var waiting sync.WaitGroup
	waiting.Go(func() { // a compatible route cannot say "running"
		w.Post("/v1/stable/api-tool/report/execute?projectID=shop&environmentAlias=main", `{"inputs":{"id":"old"}}`).
			Want(200, "success", false).Mentions("error", "18s")
	})
	var atMCP string
	waiting.Go(func() {
		atMCP = w.With("Accept", "application/json, text/event-stream").Post("/mcp", `{"jsonrpc":"2.0","id":1,
			"method":"tools/call","params":{"name":"shop_export","arguments":{"id":"agent"}}}`).
			Want(200, "result.structuredContent.status", "running").Mentions("result.content.0.text", "get_execution").
			Text("result.structuredContent.id")
	})
	build, think := w.start(w.Client, "api.build", "build"), w.start(w.Client, "remote.think", "think")
	began := time.Now()
	export := w.Post(v1+"/executions", call("shop.export", "export")).Want(202).Text("data.id")
	if time.Since(began) < 30*time.Second {
		t.Error("the caller was answered before its usual wait was over")
	}
	waiting.Wait()
	w.Get(build+"?wait=1").Want(200, "data.status", "running")
	for _, id := range []string{"agent", "build", "think", "export"} {
		w.answer(id)
	}
	w.Get(build+"?wait=20").Want(200, "data.status", "succeeded", "data.output.done", "build")
	w.Get(think+"?wait=20").Want(200, "data.status", "succeeded", "data.output.content.0.text", "thought")
	w.Get(v1+"/executions/"+export+"?wait=20").Want(200, "data.output.body.done", "export")
	w.Get(v1+"/executions/"+atMCP+"?wait=20").Want(200, "data.output.body.done", "agent")
}

func TestALongCallIsSentOnceAndItsOutcomeKept(t *testing.T) {
	w := newWorld(t)
	keyed := w.With("Idempotency-Key", "once")
	first := w.start(keyed, "shop.export", "once")
	if again := w.start(keyed, "shop.export", "once"); again != first {
		t.Errorf("a repeat got %s, want %s", again, first)
	}
	read := w.start(w.Client, "shop.report", "read")
	w.answer("once")
	w.answer("read")
	keyed.Post(v1+"/executions?wait=20", call("shop.export", "once")).Want(200, "data.output.body.done", "once")
	w.Get(read+"?wait=20").Want(200, "data.output.body.done", "read")
	if w.job("once").arrivals != 1 {
		t.Error("the write was sent again")
	}

	// One that ends in time is answered as any other, and its output is not kept.
	quick := w.Post(v1+"/executions", call("shop.report", "read")).Want(200, "data.output.body.done", "read")
	w.Get(v1+"/executions/"+quick.Text("data.id")).Want(200, "data.output", nil)
	w.Post(v1+"/executions?wait=0", call("shop.brief", "read")).Want(200, "data.status", "succeeded")
}

func TestCancellingHangsUpOnAnyNode(t *testing.T) {
	env := rig.OnPostgreSQL(t)
	w := newWorld(t, env...)
	token := func(name string) string {
		return w.Post(v1+"/tokens", rig.Object{"automation": name, "tools": []string{"*"}}).Want(201).Text("data.token")
	}
	own, others := token("own"), token("other")
	second := rig.Serve(t, rig.Options{Args: rig.AllowLoopback(), Env: env, Token: w.Token})
	for id, c := range map[string]struct {
		tool, status string
		node         *rig.Server
	}{"write": {"shop.export", "unknown", second}, "read": {"shop.report", "failed", w.Server}} {
		path := w.start(w.As(own), c.tool, id)
		w.As(others).Post(path+"/cancel", nil).Want(404)
		w.Post(path+"/cancel", nil).Want(403)
		c.node.As(own).Post(path+"/cancel", nil).Want(200, "data.status", c.status, "data.error.code", "CANCELLED")
		rig.Eventually(t, "the service to be hung up on", func() bool { return w.job(id).abandoned == 1 })
		w.As(own).Post(path+"/cancel", nil).Want(200, "data.status", c.status)
		defer func() { second.As(own).Get(path).Want(200, "data.status", c.status, "data.error.code", "CANCELLED") }()
	}
	w.Stop() // so that the node has stored all that it had to say
}

func TestAStoppingServerFinishesItsLongCalls(t *testing.T) {
	w := newWorld(t)
	path := w.start(w.Client, "shop.export", "last")
	asked := w.Post(v1+"/executions", call("shop.gated", "later")).Want(202).Text("data.id")
	var stopping sync.WaitGroup
	stopping.Go(w.Stop)
	w.AwaitLog("waiting for long calls")
	w.Get("/readyz").Want(503)
	w.Get(path).Want(200, "data.status", "running")
	w.Post(v1+"/executions", call("shop.export", "new")).Want(503, "error.code", "UNAVAILABLE")
	w.Post(v1+"/executions/"+asked+"/approve", nil).Want(503)
	w.answer("last")
	stopping.Wait()
	w.Start()
	w.Get(path).Want(200, "data.status", "succeeded", "data.output.body.done", "last")
	w.Get(v1+"/executions/"+asked).Want(200, "data.status", "pending_approval")

	write, read := w.start(w.Client, "shop.export", "write"), w.start(w.Client, "shop.report", "read")
	w.Kill()
	w.Start()
	w.Get(write).Want(200, "data.status", "unknown")
	w.Get(read).Want(200, "data.status", "failed")
}

func TestTheCommandLineWaitsForALongCall(t *testing.T) {
	w := newWorld(t)
	var commands sync.WaitGroup
	commands.Go(func() { w.CLI("run", "shop.export", "id=run").Want(0, "which still runs", `"done": "run"`) })
	w.arrives("run")
	w.Get(v1+"/executions/"+w.running()+"?wait=4").Want(200, "data.status", "running", "data.mayStop", true)
	w.answer("run")
	commands.Wait()

	asked := w.Post(v1+"/executions", call("shop.gated", "gated")).Want(202).Text("data.id")
	commands.Go(func() { w.CLI("approve", asked).Want(3, "cancelled") })
	w.arrives("gated")
	w.CLI("cancel", asked).Want(0, "unknown")
	commands.Wait()
}

func TestAConnectionsToolTakesATimeout(t *testing.T) {
	w := newWorld(t)
	w.Write(rig.Files{"bad/errand.yaml": `
project: bad
connections:
  db: {connector: sql, tools: {query: {timeout: 5m}}}
  chat: {connector: slack, tools: {list_users: {timeout: 16m}}}
`})
	w.CLI("apply", "bad").Want(2, "a database query has 30 seconds", "from 1s to 15m")

	address := w.Get(v1 + "/connectors/instances/remote").Want(200).Text("data.settings.url")
	w.Post(v1+"/connectors/instances", rig.Object{
		"name": "own", "connector": "mcp", "scope": "team", "settings": rig.Object{"url": address},
	}).Want(201)
	w.CLI("connection", "tool", "own.think", "--timeout", "1s", "--requires-approval=false").Want(0)
	w.Post(v1+"/executions", call("own.think", "short")).Want(200, "data.status", "unknown").
		Mentions("data.error.message", "The limit is 1s")
	w.CLI("connection", "tool", "own.think", "--timeout", "10m").Want(0)
	w.Post(w.start(w.Client, "own.think", "long")+"/cancel", nil).Want(200)
}

func TestTheConsoleFollowsAndStopsALongCall(t *testing.T) {
	w := newWorld(t)
	ada := w.Visitor()
	invite := w.Post(v1+"/invites", `{"email":"ada@example.test"}`).Want(201).Text("data.url")
	ada.Open(invite).Submit("Join", "password", "a long enough password").Follow().Shows(200)
	ada.Open("/tools/shop.report").Submit(`value="run"`, "do", "run", "input.id", "page").
		Shows(200, `data-status="running"`)
	ada.Open("/history/"+w.running()).Submit("Stop the call", "do", "stop").Follow().
		Shows(200, "cancelled this call while it ran").Lacks("Stop the call")
}

// The sweep gives a running call up at its due time, which no test can wait for.
func TestTheSweepLeavesALongCallItsTime(t *testing.T) {
	w := newWorld(t)
	w.start(w.Client, "api.build", "slow")
	db, err := sql.Open("sqlite", "file:"+filepath.Join(w.DataDir, "errand.db")+"?_pragma=busy_timeout(20000)")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var due int64
	err = db.QueryRowContext(t.Context(), "SELECT due_at FROM executions WHERE status = 'running'").Scan(&due)
	if left := time.Until(time.UnixMilli(due)); err != nil || left < 2*time.Minute || left > 3*time.Minute {
		t.Errorf("it is due in %s (%v), want a minute after its timeout", left, err)
	}
}
