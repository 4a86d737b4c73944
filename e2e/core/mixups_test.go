package core

import (
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestMixUpsAreNamed(t *testing.T) {
	t.Parallel()
	w := openWorld(t, "serve", nil)
	w.part("a consent to a name that two have", consentToANameThatTwoHave)
	w.part("credentials that the service refuses", refusedCredentials)
	w.part("an agent's tools that do not exist", unknownToolsOfAnAgent)
	w.part("a long error at /mcp", longErrorAtMCP)
	w.part("faults of allow and autoApprove", faultsOfAllowAndAutoApprove)
}

func consentToANameThatTwoHave(_ *testing.T, w *world) {
	member := w.person("member")
	_, teams := automation(w.Client, "twin", `"tools":["mine.*"]`)
	_, own := automation(member, "twin", `"tools":["mine.*"]`)
	connect(member, "mine", "first")
	ids := []string{teams.Text("data.automationId"), own.Text("data.automationId")}
	asked := rig.Object{"automation": "twin", "tool": "*"}
	member.Post(instances+"/mine/consents", asked).Want(400).Mentions("error.message", ids...)
	member.Post(v1+"/connect-links", rig.Object{"name": "mine", "consents": []rig.Object{asked}}).
		Want(400).Mentions("error.message", ids...)
	member.Post(instances+"/mine/consents", rig.Object{"automation": ids[0], "tool": "*"}).Want(201)
}

func refusedCredentials(_ *testing.T, w *world) {
	member := w.person("member")
	connect(member, "mine", "first")
	patch(member, instances+"/mine", `{"credentials":{"token":"revoked"}}`).Want(400).Mentions("error.message", "nothing was changed")
	member.Run("mine.list_channels", nil).Want(200, "data.output.account", "first")
	patch(member, instances+"/mine", `{"credentials":{"token":"revoked"},"untried":true}`).Want(200, "data.health", "refused")
}

func unknownToolsOfAnAgent(_ *testing.T, w *world) {
	w.CLI("mcp", "config", "cursor", "--tool", "shop.gett,shpo.*,shop.get,chat.*").
		Want(0, "no published tool shop.gett.", "no published tool shpo.*").Lacks("tool shop.get.", "tool chat.*")
}

func longErrorAtMCP(t *testing.T, w *world) {
	code := `throw new Error("x".repeat(3000))`
	answer := w.With("Accept", "application/json, text/event-stream").Post("/mcp?maxResultBytes=1024&list=search", rig.Object{
		"jsonrpc": "2.0", "id": 1, "method": "tools/call",
		"params": rig.Object{"name": "run_code", "arguments": rig.Object{"code": code}},
	}).Want(200, "result.isError", true).Mentions("result.content.0.text", "xxx")
	if text := strings.Join(answer.Strings("result.content.#.text"), ""); len(text) > 1024 {
		t.Errorf("the error has %d bytes", len(text))
	}
}

func faultsOfAllowAndAutoApprove(_ *testing.T, w *world) {
	w.apply("", "allow: [admin,", `allow: ["*@example.test",`, "to: [a@example.test,", `to: ["*@example.test",`,
		"{isActive: false}", `{allow: ["@example.test"]}`).
		Want(2, "admins_only.allow", "mail.autoApprove", "list_users.allow")
}
