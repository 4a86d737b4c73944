package console_test

import (
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestSearchingTheCatalog(t *testing.T) {
	t.Parallel()
	_, dana := serve(t, rig.Options{})
	dana.Open("/connections/new?q=text+messages").Shows(200, "Twilio", "actions").Lacks("Stripe")
	dana.Open("/connections/new?q=linear").Shows(200, "Hosted MCP server").Lacks("Twilio")
	dana.Open("/connections/new?q=zzzz").Shows(200, "No service matches")
}

func TestFittingAToolOnItsPage(t *testing.T) {
	t.Parallel()
	s, dana := serve(t, rig.Options{Args: rig.AllowLoopback()})
	s.Post("/api/v1/connectors/instances", rig.Object{
		"name": "chat", "connector": "slack", "scope": "team", "settings": rig.Object{"baseUrl": s.URL},
	}).Want(201)
	const form = `value="fit"`
	page := dana.Open("/tools/chat.send_message")
	page.Submit(form, "do", "fit", "description", "Page the team", "fixed", `{"chanel":"C1"}`).Shows(400, "did you mean channel", "Page the team")
	page.Submit(form, "do", "fit", "fixed", `{"channel":`).Shows(400, "must map each argument")
	page.Submit(form, "do", "fit", "description", "Page the team", "fixed", `{"channel":"C1"}`).Follow().Shows(200, "Page the team", "C1")
	s.Get("/api/v1/tools/chat.send_message").Want(200, "data.description", "Page the team", "data.inputSchema.required", `["text"]`)
}
