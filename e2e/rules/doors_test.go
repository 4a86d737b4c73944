package rules

import (
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

const everyKind = `
rules:
  - {name: denies, tools: &all [shop.send, shop.gated, shop.relay, chat.send_message, remote.note], when: 'input.text.startsWith("deny")', then: deny, message: Not that.}
  - {name: asks, tools: *all, when: 'input.text.startsWith("ask")', then: ask}
  - {name: after-payroll, tools: *all, when: 'input.text.startsWith("ran") && ran("shop.payroll", "1h")', then: deny}
  - {name: lifts, tools: [shop.gated], when: 'input.text.startsWith("allow")', then: allow}
limits:
  - {name: full, tools: *all, when: 'input.text.startsWith("limit")', per: workspace, calls: 1, window: 1h}
  - {name: soft, tools: *all, when: 'input.text.startsWith("soft")', per: workspace, sum: size(input.text), max: 1, window: 1h, then: ask}
`

func TestEveryDoorMeetsEveryKindOfRule(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	admin, console := w.join("ana", "admin"), w.Visitor()
	console.Open("/sign-in").Submit("password", "email", "ana@acme.example", "password", password)
	w.applyToWorkspace(everyKind).Want(0, "rule denies", "limit soft")
	ran(admin.Run("shop.payroll", nil))
	ran(admin.Run("shop.send", text("limit is used up")))

	const inMain = "/execute?projectID=shop&environmentAlias=main"
	message := func(words string) rig.Object { return rig.Object{"channel": "C0123456789", "text": words} }
	type door struct {
		queues bool
		// call takes the name of a project's API tool, if the door can run one.
		call func(tool, words string) *rig.Response
	}
	doors := map[string]door{
		"native": {true, func(tool, words string) *rig.Response { return admin.Run("shop."+tool, text(words)) }},
		"mcp": {true, func(tool, words string) *rig.Response {
			params := rig.Object{"name": "shop__" + tool, "arguments": text(words)}
			return admin.With("Accept", "application/json, text/event-stream").With("MCP-Protocol-Version", "2025-06-18").
				Post("/mcp", rig.Object{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
		}},
		"console": {true, func(tool, words string) *rig.Response {
			return console.Open("/tools/shop."+tool).Submit("Run", "do", "run", "input.text", words).Response
		}},
		"api-tool": {false, func(tool, words string) *rig.Response {
			return admin.Post("/v1/stable/api-tool/"+tool+inMain, rig.Object{"inputs": text(words)})
		}},
		"function": {false, func(_, words string) *rig.Response {
			return admin.Post("/v1/stable/function/relay"+inMain, rig.Object{"inputs": text(words)})
		}},
		"integration": {false, func(_, words string) *rig.Response {
			return admin.Post("/v1/stable/integration/slack"+inMain, rig.Object{"toolName": "send_message", "inputs": message(words)})
		}},
		"mcp-tool": {false, func(_, words string) *rig.Response {
			return admin.Post("/v1/stable/mcp-tool/remote.note"+inMain, rig.Object{"inputs": text(words)})
		}},
		"connection": {false, func(_, words string) *rig.Response {
			return admin.Post(v1+"/connectors/instances/chat/tools/send_message/execute", rig.Object{"input": message(words)})
		}},
	}
	const needsApproval = "connector_tool_approval_required"
	kinds := []struct {
		words, rule, code string
		status            int
	}{
		{"plain", "", "", 200}, {"deny", "denies", "DENIED_BY_RULE", 403}, {"ran", "after-payroll", "DENIED_BY_RULE", 403},
		{"limit", "full", "LIMIT_REACHED", 429}, {"ask", "asks", needsApproval, 403}, {"soft", "soft", needsApproval, 403},
	}
	latest := func() *rig.Response { return w.Get(v1 + "/executions?limit=1") }
	for name, door := range doors {
		for _, kind := range kinds {
			words, sent := kind.words+"-"+name+"-end", 0
			answer := door.call("send", words)
			switch {
			case kind.rule == "":
				latest().Want(200, "data.0.status", "succeeded", "data.0.rule", rig.Absent{})
				sent = 1
			case kind.code == needsApproval && door.queues:
				latest().Want(200, "data.0.status", "pending_approval", "data.0.rule", kind.rule)
			default:
				latest().Want(200, "data.0.status", "refused", "data.0.rule", kind.rule, "data.0.error.code", kind.code)
				speaksHTTP := name != "mcp" && name != "console"
				if !strings.Contains(answer.Body, kind.rule) || speaksHTTP && answer.Status != kind.status {
					t.Errorf("%s got %d: %s", words, answer.Status, answer.Body)
				}
				if speaksHTTP && kind.status == 429 && answer.Header.Get("Retry-After") == "" {
					t.Errorf("%s got no Retry-After", words)
				}
			}
			w.wantSent(words, sent)
		}
		if door.queues {
			door.call("gated", "allow-"+name)
			latest().Want(200, "data.0.status", "succeeded", "data.0.rule", "lifts", "data.0.approval.automatic", true)
		}
	}
	doors["api-tool"].call("gated", "allow-compatible").Want(403, "errorCode", needsApproval)

	// A dry run and an approved call are decided by the same rules.
	w.applyToWorkspace("rules: []").Want(0, "removed")
	waiting := map[string]string{}
	for _, kind := range kinds {
		waiting[kind.words] = waits(admin.Run("shop.gated", text(kind.words+"-approved")))
	}
	w.applyToWorkspace(everyKind).Want(0)
	before := latest().Text("data.0.id")
	for _, kind := range kinds {
		verdict := admin.Post(v1+"/decisions", rig.Object{"tool": "shop.send", "input": text(kind.words + "-dry")})
		approved := w.Post(waiting[kind.words]+"/approve", nil)
		switch kind.code {
		case "":
			verdict.Want(200, "data.decision", "allow", "data.rule", "null")
			ran(approved)
		case needsApproval:
			verdict.Want(200, "data.decision", "ask", "data.rule", kind.rule)
			ran(approved).Want(200, "data.rule", kind.rule)
		default:
			verdict.Want(200, "data.decision", "deny", "data.rule", kind.rule)
			approved.Want(200, "data.status", "refused", "data.error.code", kind.code, "data.rule", kind.rule)
			w.wantSent(kind.words+"-approved", 0)
		}
	}
	admin.CLI("run", "shop.send", "text=deny-dry", "--dry-run").Want(0, "deny, by denies", "Not that.")
	latest().Want(200, "data.0.id", before)
	w.wantSent("-dry", 0)
}
