package mcp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

const fourKinds = `project: shop
approval: writes
secrets:
  slack_token: {env: SLACK_TOKEN}
functions:
  total: {file: total.js, effect: read, inputs: {price: {type: number}}, outputs: [total]}
apiTools:
  get_order: {method: GET, url: "%[1]s/orders/{id}", inputs: [id]}
  add_note: {method: POST, url: "%[1]s/notes", json: {text: "{text}"}, inputs: [text]}
connections:
  chat: {connector: slack, settings: {baseUrl: "%[2]s/api"}, credentials: {token: "{slack_token}"}}
  everything: {connector: mcp, settings: {url: "%[3]s"}}
`

// One call of each kind of tool, and a text of its result.
var fourCalls = []struct{ name, arguments, want string }{
	{"shop_total", `{"price":21}`, `"total":42`},
	{"shop_get_order", `{"id":"7"}`, "GET /orders/7"},
	{"chat_list_channels", `{}`, "general"},
	{"everything_echo", `{"message":"hello"}`, "Echo: hello"},
}

func TestOfficialClients(t *testing.T) {
	t.Parallel()
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Method, " ", r.URL.Path) }))
	t.Cleanup(service.Close)
	s := rig.Dev(t, rig.Options{
		Args: rig.AllowLoopback(), Env: []string{"SLACK_TOKEN=xoxb-canary"},
		Files: rig.Files{
			"errand.yaml": fmt.Sprintf(fourKinds, service.URL, testserver.Emulate(t, "slack", "{}"), testserver.StartEverything(t, testserver.StreamableHTTP).URL),
			"total.js":    "export default ({inputVars}) => ({outputVars: {total: inputVars.price * 2}})",
		},
	})
	token := newAgent(s, "assistant", "shop.*", "chat.*", "everything.echo").Token

	for _, setup := range []string{"sdk http", "sdk stdio", "client http", "client stdio"} {
		t.Run("TypeScript "+setup, func(t *testing.T) {
			t.Parallel()
			var calls []string
			for _, call := range fourCalls {
				calls = append(calls, fmt.Sprintf(`{"name":%q,"arguments":%s}`, call.name, call.arguments))
			}
			env := []string{"ERRAND_URL=" + s.URL, "ERRAND_TOKEN=" + token, "OWNER_TOKEN=" + s.Token, "BINARY=" + rig.Binary(t), "CALLS=[" + strings.Join(calls, ",") + "]"}
			output, err := node(t, env, append([]string{"agent.js"}, strings.Fields(setup)...)...)
			rig.Must(t, err)
			seen := rig.JSON(output)
			for i, call := range fourCalls {
				wantListedAndCalled(t, i, seen.Strings("names"), seen.Text(fmt.Sprint("results.", i, ".content.0.text")))
				if seen.Get(fmt.Sprint("results.", i, ".isError")).Bool() {
					t.Errorf("%s failed", call.name)
				}
			}
			if !strings.Contains(seen.Text("approved.content.0.text"), "POST /notes") {
				t.Errorf("the approved call gave %s", seen.Text("approved"))
			}
		})
	}

	t.Run("Inspector", func(t *testing.T) {
		t.Parallel()
		inspect := func(era string, args ...string) rig.JSON {
			output, err := node(t, nil, append([]string{
				testserver.MCPPackage("inspector/clients/launcher/build/index.js"), "--cli", s.URL + "/mcp", "--protocol-era", era,
				"--connect-timeout", "0", "--header", "Authorization: Bearer " + token,
			}, args...)...)
			rig.Must(t, err)
			return rig.JSON(output)
		}
		call := func(era, name, arguments string) rig.JSON {
			return inspect(era, "--method", "tools/call", "--tool-name", name, "--tool-args-json", arguments)
		}
		names := inspect("modern", "--method", "tools/list", "--strict").Strings("tools.#.name")
		for i, one := range fourCalls {
			wantListedAndCalled(t, i, names, call([]string{"legacy", "modern"}[i%2], one.name, one.arguments).Text("content.0.text"))
		}
		id := call("legacy", "shop_add_note", `{"text":"from the Inspector"}`).Text("structuredContent.id")
		s.In(t).Post("/api/v1/executions/"+id+"/approve", "{}").Want(200)
		if outcome := call("modern", "get_execution", `{"id":"`+id+`"}`); !strings.Contains(outcome.Text("content.0.text"), "POST /notes") {
			t.Errorf("the approved call gave %s", outcome)
		}
	})

	t.Run("Go", func(t *testing.T) {
		t.Parallel()
		bridge := &mcp.CommandTransport{Command: s.As(token).Command("mcp").Prepare(t)}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), bridge, nil)
		rig.Must(t, err)
		defer session.Close()
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "everything_echo", Arguments: rig.Object{"message": "hello"}})
		rig.Must(t, err)
		if version := session.InitializeResult().ProtocolVersion; version != "2026-07-28" || result.Content[0].(*mcp.TextContent).Text != "Echo: hello" {
			t.Errorf("revision %s gave %+v", version, result.Content[0])
		}
	})
}

func wantListedAndCalled(t *testing.T, i int, names []string, text string) {
	t.Helper()
	if call := fourCalls[i]; !slices.Contains(names, call.name) || !strings.Contains(text, call.want) {
		t.Errorf("%s gave %q, want %q; listed: %v", call.name, text, call.want, names)
	}
}
