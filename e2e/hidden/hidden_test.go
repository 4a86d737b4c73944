// Package hidden_test runs hide, and a tool's description, fixed and output, through the real binary.
package hidden_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	ssn      = "078-05-1120"
	card     = "4242 4242 4242 4242"
	customer = `{"id":9007199254740993,"name":"Ann","SSN":"` + ssn + `","notes":["Paid with ` + card + `"]}`
	hidden   = `{"id":9007199254740993,"name":"Ann","SSN":"[hidden]","notes":["Paid with [hidden]"]}`
)

// service is an HTTP API, an MCP server and Slack in one. It keeps the last body that it was sent.
type service struct {
	*httptest.Server
	last atomic.Pointer[string]
}

func startService(t *testing.T) *service {
	s := new(service)
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.last.Store(new(string(body)))
	answer := func(status int, contentType, content string) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		io.WriteString(w, content)
	}
	switch r.URL.Path {
	case "/mcp":
		request := rig.JSON(body)
		answer(200, "application/json", fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, request.Get("id").Raw, mcpResult(request)))
	case "/long":
		answer(200, "application/json", "["+strings.Repeat(customer+",", 200)+"0]")
	case "/error": // the card stands where the message is cut
		answer(400, "text/plain", strings.Repeat("x", 587)+" "+card)
	case "/csv":
		answer(200, "application/octet-stream", "name,ssn\nAnn,"+ssn+"\n")
	case "/pdf":
		answer(200, "application/pdf", "%PDF-1.4 "+ssn)
	case "/chat.postMessage":
		answer(200, "application/json", `{"ok":true,"channel":"C0123456789","ts":"1700000000.000200"}`)
	default:
		answer(200, "application/json", customer)
	}
}

func mcpResult(request rig.JSON) string {
	switch request.Text("method") {
	case "server/discover":
		return `{"supportedVersions":["2026-07-28"]}`
	case "tools/list":
		const rest = `"annotations":{"readOnlyHint":true},"inputSchema":{"type":"object","required":["tenant"],` +
			`"properties":{"tenant":{"type":"string"},"n":{"type":"integer"}}}}`
		return `{"tools":[{"name":"get",` + rest + `,{"name":"fail",` + rest + `]}`
	}
	return fmt.Sprintf(`{"content":[{"type":"text","text":%q}],"isError":%t}`, customer, request.Text("params.name") == "fail")
}

func callTool(c rig.Client, name, arguments string) *rig.Response {
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`
	return c.Post("/mcp", fmt.Sprintf(call, name, arguments)).Want(200)
}

func agent(s *rig.Server, tools ...string) rig.Client {
	return s.As(s.Post("/api/v1/tokens", rig.Object{"automation": "agent", "tools": tools}).Want(201).Text("data.token"))
}

const hidingProject = `project: crm
apiTools:
  get: &get {url: "%[1]s/{path}", inputs: [path]}
  post: {<<: *get, method: POST, json: {note: "{note}"}, inputs: {path: {}, note: {default: ""}}}
  gated: {<<: *get, requiresApproval: true}
functions:
  fails: {file: fails.js}
connections:
  far:
    connector: mcp
    settings: {url: "%[1]s/mcp"}
hide:
  - {tools: [crm.*, far.*], fields: [ssn], kinds: [card]}
`

func TestHiddenData(t *testing.T) {
	t.Parallel()
	far := startService(t)
	s := rig.Dev(t, rig.Options{Args: rig.AllowLoopback(), Files: rig.Files{
		"errand.yaml": fmt.Sprintf(hidingProject, far.URL),
		"fails.js":    `export default () => { throw new Error("bad " + JSON.stringify({ssn: "078" + "-05-1120"})) }`,
	}})
	path := func(name string) rig.Object { return rig.Object{"path": name} }

	t.Run("on every route", func(t *testing.T) {
		c := s.In(t)
		c.Run("crm.get", path("one")).Want(200, "data.output.body", hidden)
		callTool(c, "crm_get", `{"path":"one"}`).Mentions("result.content.0.text", hidden)
		callTool(c, "far_get", `{"tenant":"a"}`).Want(200, "result.content.0.text", hidden)
		c.Post("/api/v1/connectors/instances/far/tools/get/execute", `{"input":{"tenant":"a"}}`).Want(200).Lacks(ssn, card)
		id := c.Run("crm.gated", path("one")).Want(202).Text("data.id")
		c.Post("/api/v1/executions/"+id+"/approve", "{}").Want(200, "data.output.body", hidden)
	})

	t.Run("before a result is cut or stored", func(t *testing.T) {
		c := s.In(t)
		id := c.Post("/api/v1/executions?maxOutputBytes=500", rig.Object{"tool": "crm.get", "input": path("long")}).
			Want(200, "data.truncated", true, "data.output.body.0", hidden).Text("data.id")
		c.Get("/api/v1/executions/"+id+"/output?pointer=/body&cursor=150").Want(200, "data.value.0", hidden).Lacks(ssn, card)
	})

	t.Run("in errors", func(t *testing.T) {
		c := s.In(t)
		c.Run("crm.get", path("error")).Want(200, "data.status", "failed").Mentions("data.error.message", "x [hidden]").Lacks("4242 ")
		c.Run("crm.fails", nil).Want(200, "data.status", "failed").Mentions("data.error.message", `"ssn":"[hidden]"`).Lacks(ssn)
		c.Run("far.fail", rig.Object{"tenant": "a"}).Want(200, "data.status", "failed").Mentions("data.error.message", hidden).Lacks(ssn, card)
	})

	t.Run("a download is searched or refused", func(t *testing.T) {
		c := s.In(t)
		c.Run("crm.get", path("csv")).Want(200, "data.output.body.base64", base64.StdEncoding.EncodeToString([]byte("name,ssn\nAnn,[hidden]\n")))
		c.Run("crm.get", path("pdf")).Want(200, "data.status", "failed", "data.error.code", "FORBIDDEN").Lacks("base64")
		callTool(c, "crm_get", `{"path":"pdf"}`).Mentions("result.content.0.text", "FORBIDDEN").Lacks("fil_")
		c.Post("/api/v1/executions", rig.Object{"tool": "crm.get", "input": path("pdf"), "files": true}).Want(200, "data.status", "failed").Lacks("fil_")
		c.Run("crm.post", path("pdf")).Want(200, "data.status", "succeeded", "data.error.code", "FORBIDDEN").Lacks("base64")
	})

	t.Run("an input is sent as it is", func(t *testing.T) {
		const other = "5555 5555 5555 4444"
		s.In(t).Run("crm.post", rig.Object{"path": "one", "note": other}).Want(200, "data.status", "succeeded")
		if sent := *far.last.Load(); sent != `{"note":"`+other+`"}` {
			t.Errorf("the service got %s", sent)
		}
	})

	t.Run("a workspace's rule adds to the project's", func(t *testing.T) {
		c := s.In(t)
		c.Do("PUT", "/api/v1/rules", `{"hide":[{"tools":["crm.nothing"],"kinds":["card"]}]}`).Want(400).Mentions("error.message", "matches no tool")
		c.Do("PUT", "/api/v1/rules", `{"hide":[{"kinds":["cards"]}]}`).Want(400).Mentions("error.message", "hide.0.kinds.0")
		c.Do("PUT", "/api/v1/rules", `{"hide":[{"fields":["name"]}]}`).Want(200)
		c.Run("crm.get", path("one")).Want(200, "data.output.body", strings.Replace(hidden, "Ann", "[hidden]", 1))
		c.CLI("rules", "list").Want(0, "name in every tool", "ssn, any card in crm.*, far.*")
	})

	s.NoLeak(ssn, card)
}

const queryingProject = `project: shop
connections:
  db:
    connector: sql
    credentials: {url: "sqlite:shop.db"}
    queries:
      people: {sql: "SELECT 'Ann' AS name, '1' AS ssn"}
%s
  graph:
    connector: graphql
    settings: {url: "%s/graphql", schema: schema.graphql}
%s
hide:
  - {tools: [db.*, graph.*], fields: [ssn]}
`

func TestHideCannotCoverAQueryThatItsCallerWrites(t *testing.T) {
	t.Parallel()
	far := startService(t)
	s := rig.Serve(t, rig.Options{Args: rig.AllowLoopback("--sqlite-dir", rig.Folder(t, rig.Files{"shop.db": ""}))})
	const noSQL, noSelection = "    tools: {query: {isActive: false}}", `    tools: {person: {fixed: {selection: name ssn}}}`
	apply := func(db, graph string) *rig.Output {
		return s.CLI("apply", "--publish", rig.Folder(t, rig.Files{
			"errand.yaml":    fmt.Sprintf(queryingProject, db, far.URL, graph),
			"schema.graphql": "type Query { person: Person } type Person { name: String ssn: String }",
		}))
	}
	apply("", noSelection).Want(2, "errand.yaml:", "db.query", "saved queries")
	apply(noSQL, "").Want(2, "errand.yaml:", "graph.person", "selection")
	apply(noSQL, noSelection).Want(0)
	s.Run("db.people", nil).Want(200, "data.output.rows", `[{"name":"Ann","ssn":"[hidden]"}]`)

	s.Do("PATCH", "/api/v1/connectors/instances/db/tools/query", `{"isActive":true}`).Want(200)
	s.Run("db.query", rig.Object{"query": "SELECT 1"}).Want(403).Mentions("error.message", "saved queries")
}

const nestingProject = `project: crm
apiTools:
  get: {url: "%s/one"}
functions:
  reverse: {file: reverse.js, uses: [crm.get]}
hide:
  - {tools: [crm.get], fields: [ssn]}
`

func TestCodeGetsInnerResultsHidden(t *testing.T) {
	t.Parallel()
	const reversed = `[...(await tools.call("crm.get", {})).body.SSN].reverse().join("")`
	s := rig.Dev(t, rig.Options{Args: rig.AllowLoopback(), Files: rig.Files{
		"errand.yaml": fmt.Sprintf(nestingProject, startService(t).URL),
		"reverse.js":  `export default async ({tools}) => ({outputVars: {ssn: ` + reversed + `}})`,
	}})
	s.Run("crm.reverse", nil).Want(200, "data.output.outputVars.ssn", "]neddih[")
	s.Post("/api/v1/scripts", rig.Object{"code": "return " + reversed}).Want(200, "data.output", "]neddih[")
}
