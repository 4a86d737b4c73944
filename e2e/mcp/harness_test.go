// Package mcp_test runs MCP in both directions through the real binary.
package mcp_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/testserver"
)

func TestMain(m *testing.M) {
	if driver := os.Getenv(driverVariable); driver != "" {
		os.Exit(relayScenario(driver))
	}
	rig.Main(m)
}

// agent speaks to /mcp without any SDK.
type agent struct {
	rig.Client
	query string
}

func newAgent(s *rig.Server, name string, tools ...string) agent {
	token := s.Post("/api/v1/tokens", rig.Object{"automation": name, "tools": tools}).Want(201).Text("data.token")
	return agent{Client: s.As(token)}
}

func (a agent) with(query string) agent {
	a.query = "?" + query
	return a
}

func (a agent) ask(method, params string) *rig.Response {
	return a.Post("/mcp"+a.query, fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params))
}

func (a agent) call(name, arguments string) *rig.Response {
	return a.ask("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, name, arguments)).Want(200)
}

func (a agent) names() []string {
	return a.ask("tools/list", "{}").Want(200).Strings("result.tools.#.name")
}

const (
	firstText   = "result.content.0.text"
	isError     = "result.isError"
	executionID = "result._meta.errand/executionId"
	status      = "result._meta.errand/status"

	statelessMeta = `"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}`
)

// remote is a stateless MCP server whose tools a test writes out in full, and may change.
type remote struct {
	*httptest.Server
	mu    sync.Mutex
	tools []remoteTool
	calls []string // the arguments of each call
}

// remoteTool answers with result, in which ARGUMENTS stands for the call's arguments.
type remoteTool struct{ name, fields, result string }

const (
	anyInput = `"inputSchema":{"type":"object"}`
	aRead    = `"description":"Reads.","annotations":{"readOnlyHint":true},` + anyInput
	echoed   = `{"content":[{"type":"text","text":"echo"}],"structuredContent":ARGUMENTS}`
)

func startRemote(t testing.TB, tools ...remoteTool) *remote {
	r := &remote{tools: tools}
	r.Server = httptest.NewServer(r)
	t.Cleanup(r.Close)
	return r
}

func (r *remote) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, rig.JSON(body).Get("id").Raw, r.answer(rig.JSON(body)))
}

func (r *remote) answer(request rig.JSON) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if request.Text("method") == "server/discover" {
		return `{"supportedVersions":["2026-07-28"]}`
	}
	var listed []string
	called := request.Text("params.name")
	for _, one := range r.tools {
		if called == one.name {
			r.calls = append(r.calls, request.Text("params.arguments"))
			return strings.ReplaceAll(one.result, "ARGUMENTS", request.Text("params.arguments"))
		}
		listed = append(listed, fmt.Sprintf(`{"name":%s,%s}`, rawjson.Quote(one.name), one.fields))
	}
	return `{"tools":[` + strings.Join(listed, ",") + `]}`
}

func (r *remote) set(tools ...remoteTool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tools = tools
}

func (r *remote) wantCalls(t testing.TB, count int) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.calls) != count {
		t.Fatalf("the remote server got %d calls, want %d: %.300q", len(r.calls), count, r.calls)
	}
}

// connect adds a team connection and gives its path.
func connect(owner rig.Client, name, url, approval string) string {
	owner.Post("/api/v1/connectors/instances", rig.Object{
		"name": name, "connector": "mcp", "scope": "team", "settings": rig.Object{"url": url}, "approval": approval,
	}).Want(201)
	return "/api/v1/connectors/instances/" + name
}

// node runs a script to its end with nothing of this machine's settings, and gives its standard output.
func node(t testing.TB, env []string, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "node", append([]string{testserver.LoopbackOnly()}, args...)...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "NO_COLOR=1"}, env...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%w\n%s", err, stderr.String()[max(0, stderr.Len()-1500):])
	}
	return string(stdout), err
}
