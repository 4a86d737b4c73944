package mcp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

const listRequest = `{"jsonrpc":"2.0","id":"list","method":"tools/list"}`

// bridge gives the answers to input, as one JSON array.
func bridge(t *testing.T, command rig.Command, input string) rig.JSON {
	t.Helper()
	command.Stdin = input
	return rig.JSON("[" + strings.ReplaceAll(strings.TrimSpace(command.Run(t).Want(0).Stdout), "\n", ",") + "]")
}

func TestCommands(t *testing.T) {
	t.Parallel()
	const page = "docs/mcp.md"
	service := startCounter(t)
	s := rig.Dev(t, rig.Options{Args: rig.AllowLoopback(), Files: rig.Files{"errand.yaml": rig.Example(t, page, "errand.yaml", "https://api.shop.example", service.URL)}})
	everyTool := []string{"shop_list_orders", "shop_refund", "get_execution", "read_result", "connect_service"}

	t.Run("the manual", func(t *testing.T) {
		owner := s.In(t)
		settings := owner.CLI(strings.Fields(rig.Example(t, page, "config"))[1:]...).Want(0, ".mcp.json")
		token := strings.TrimPrefix(settings.Text("mcpServers.errand.headers.Authorization"), "Bearer ")
		if want := rig.JSON(rig.Example(t, page, "settings", "TOKEN", token, "http://127.0.0.1:7340", s.URL)); settings.Text("@this") != want.Text("@this") {
			t.Errorf("the settings are %s, and the manual shows %s", settings.Stdout, want)
		}
		request := rig.Example(t, "docs/mcp-endpoint.md", "request")
		id := owner.As(token).Post("/mcp", request).Want(200, status, "pending_approval").Text(executionID)
		owner.Post("/api/v1/executions/"+id+"/approve", "{}").Want(200, "data.caller", "claude-code")
		owner.As(token).Post("/mcp", request).Want(200, status, "succeeded", executionID, id)
		service.want(t, "orders/A7/refund", 1)
	})

	t.Run("each client's settings connect", func(t *testing.T) {
		for client, section := range map[string]string{"cursor": "mcpServers", "vscode": "servers", "Claude-Desktop": "mcpServers"} {
			entry := rig.JSON(s.In(t).CLI("mcp", "config", client).Want(0, "shop.*").Lacks(s.Token).Text(section + ".errand"))
			var names []string
			if url := entry.Text("url"); url != "" {
				names = s.In(t).As("").With("Authorization", entry.Text("headers.Authorization")).Post(url, listRequest).Want(200).Strings("result.tools.#.name")
			} else if entry.Text("command") == rig.Binary(t) {
				command := rig.Command{Args: entry.Strings("args"), Env: []string{"ERRAND_URL=" + entry.Text("env.ERRAND_URL"), "ERRAND_TOKEN=" + entry.Text("env.ERRAND_TOKEN")}}
				names = bridge(t, command, listRequest).Strings("0.result.tools.#.name")
			}
			if !slices.Equal(names, everyTool) {
				t.Errorf("%s lists %v", client, names)
			}
		}
		s.In(t).CLI("mcp", "config", "notepad").Want(2, "claude-code")
	})

	t.Run("the bridge finds no token by itself", func(t *testing.T) {
		rig.Command{Args: []string{"mcp"}, Dir: s.Dir, Stdin: listRequest}.Run(t).Want(2, "ERRAND_TOKEN").Lacks("shop_refund")
	})

	t.Run("the bridge answers every request", func(t *testing.T) {
		want := func(answers rig.JSON, path, text string) {
			t.Helper()
			if !strings.Contains(answers.Text(path), text) {
				t.Errorf("%s does not hold %q in %.500s", path, text, answers)
			}
		}
		call := fmt.Sprintf(`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"shop_list_orders","arguments":{"x":%q}}}`, strings.Repeat("x", 200_000))
		answers := bridge(t, s.Command("mcp", "--list", "search"), "\ufeff"+listRequest+"\r\n\r\n"+`{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\nnonsense\n"+call)
		want(answers, "#", "3")
		want(answers, `#(id=="list").result.tools.0.name`, "search_tools")
		want(answers, `#(id==7).result.content.0.text`, "customer")
		want(answers, `#.error.code`, "-32700")
		want(bridge(t, s.As("wrong").Command("mcp"), listRequest), `#(id=="list").error.message`, "token")

		dropping := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
		defer dropping.Close()
		want(bridge(t, rig.Command{Args: []string{"mcp"}, Env: []string{"ERRAND_URL=" + dropping.URL, "ERRAND_TOKEN=t"}}, call), "0.error.message", "may still have run")

		astray := rig.Command{Args: []string{"mcp"}, Env: []string{"ERRAND_URL=" + s.URL + "/mcp", "ERRAND_TOKEN=t"}}
		message := bridge(t, astray, call).Text("0.error.message")
		if !strings.Contains(message, "Check ERRAND_URL") || strings.Contains(message, "may still have run") {
			t.Errorf("a call to a wrong address is answered %q", message)
		}
	})
}
