package httptools

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

// startEcho answers as Slack would, with the request that it got.
func startEcho(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		if strings.Contains(string(body), "missing") {
			io.WriteString(w, `{"ok":false,"error":"channel_not_found"}`)
			return
		}
		fmt.Fprintf(w, `{"ok":true,"request":%q,"token":%q}`, r.Method+" "+r.URL.Path+" "+string(body), r.Header.Get("Authorization"))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAConnectionsOwnActions(t *testing.T) {
	t.Parallel()
	file := rig.Example(t, "docs/connector-files.md", "own-actions.yaml", "https://slack.com/api", startEcho(t))
	s := rig.Serve(t, rig.Options{Files: rig.Files{"errand.yaml": file}, Env: []string{"SLACK_TOKEN=slack-canary"}, Args: rig.AllowLoopback()})
	s.CLI("apply", "--publish").Want(0)
	approved := func(input string) *rig.Response {
		id := s.Run("chat.add_bookmark", input).Want(202, "data.status", "pending_approval").Text("data.id")
		s.Post("/api/v1/executions/"+id+"/approve", "{}").Want(200)
		return s.Get("/api/v1/executions/" + id + "?wait=60")
	}
	approved(`{"channel":"C1","link":"x"}`).Want(200, "data.output.token", "Bearer [secret]",
		"data.output.request", `POST /bookmarks.add {"channel_id":"C1","type":"link","title":"x","link":"x"}`)
	approved(`{"channel":"missing","link":"x"}`).Want(200, "data.status", "failed", "data.error.code", "channel_not_found")
	s.Run("chat.add_bookmark", `{"channel":"C1"}`).Want(400).Mentions("error.message", "link")
	s.Run("chat.list_users", nil).Want(200, "data.status", "succeeded")
	s.CLI("tools", "bookmark").Want(0, "chat.add_bookmark")

	s.Write(rig.Files{"errand.yaml": strings.Replace(file, "/bookmarks.add", "/bookmarks.edit", 1)})
	s.CLI("apply").Want(0)
	approved(`{"channel":"C1","link":"x"}`).Mentions("data.output.request", "/bookmarks.add")
	s.CLI("apply", "--publish").Want(0)
	s.Restart()
	approved(`{"channel":"C1","link":"x"}`).Mentions("data.output.request", "/bookmarks.edit")

	s.Write(rig.Files{"errand.yaml": file + "rules: [{name: no-links, tools: [chat.add_bookmark], when: input.link == 'y', then: deny}]"})
	s.CLI("apply", "--publish").Want(0)
	s.Run("chat.add_bookmark", `{"channel":"C1","link":"y"}`).Want(403, "error.code", "DENIED_BY_RULE")

	for _, c := range [][3]string{
		{"url: /bookmarks.add", "url: https://elsewhere.example/", "add_bookmark.url: write the path"},
		{"method: POST", "methd: POST", "did you mean method?"},
		{"add_bookmark:", "send_message:", "name of a built-in action"},
		{"connector: slack", "connector: mcp", "write an API tool"},
	} {
		s.Write(rig.Files{"errand.yaml": strings.Replace(file, c[0], c[1], 1)})
		s.CLI("apply").Want(2, "errand.yaml:", c[2])
	}
	s.NoLeak("canary")
}

func TestOnlyAnAdminGivesActionsToCredentialsFromElsewhere(t *testing.T) {
	t.Parallel()
	plain := "project: shop\nconnections:\n  chat:\n    connector: slack\n    settings: {baseUrl: " + startEcho(t) + "}\n"
	s := rig.Serve(t, rig.Options{Files: rig.Files{"errand.yaml": plain}, Args: rig.AllowLoopback()})
	s.CLI("apply", "--publish").Want(0)
	s.Do(http.MethodPatch, "/api/v1/connectors/instances/chat", `{"credentials":{"token":"slack-canary"}}`).Want(200)
	deployer := s.As(s.Post("/api/v1/tokens", `{"automation":"ci","deploy":["shop"]}`).Want(201).Text("data.token"))
	s.Write(rig.Files{"errand.yaml": plain + "    actions: {anything: {description: Read anything., url: /admin.users.list}}"})
	deployer.CLI("apply", "--publish").Want(2, "only an admin")
	s.CLI("apply", "--publish").Want(0)
	s.Run("chat.anything", nil).Want(200, "data.status", "succeeded")
}
