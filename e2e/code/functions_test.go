package code

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

const seen = "data.output.outputVars.seen"

func TestAFunctionGoesOnAfterAnApproval(t *testing.T) {
	onBothStores(t, func(t *testing.T, w *world) {
		agent, _ := w.agent("agent", "shop.flow")
		agent = agent.With("Idempotency-Key", "once")
		input := steps(`["shop.get",{"id":"read"}], ["shop.post",{"id":"first"}], ["fetch","` + w.service.URL + `/echo/fetched"],
			["shop.gated",{"id":"second"}], ["chat.send_message",{"channel":"C1","text":"hi"}]`)
		outer, inner := waiting(agent.Run("shop.flow", input))
		agent.Run("shop.flow", input).Want(202, "data.id", outer, "data.waitsFor", inner)
		w.wantSent(map[string]int{"read": 1, "first": 1, "fetched": 1, "second": 0})
		w.Post(execution(outer)+"/approve", nil).Want(409).Mentions("error.message", inner)
		agent.Post(execution(inner)+"/approve", nil).Want(403)
		w.CLI("approvals").Want(0, "shop.gated").Lacks("shop.flow")

		// It goes on as it began, after a restart and a new release.
		w.Write(rig.Files{"flow.js": strings.Replace(flow, "first", "second", 1)})
		w.CLI("apply", "--publish").Want(0)
		w.Restart()
		w.Post(execution(inner)+"/approve", nil).Want(200, "data.status", "succeeded", "data.parentId", outer)
		w.Post(execution(nextApproval(t, agent, outer, inner))+"/approve", nil).Want(200, "data.tool", "chat.send_message")
		ended(agent, outer).Want(200, "data.status", "succeeded", seen, "done,done,done,done,done", "data.output.outputVars.version", "first")
		agent.Run("shop.flow", input).Want(200, "data.id", outer, seen, "done,done,done,done,done")
		w.wantSent(map[string]int{"read": 1, "first": 1, "fetched": 1, "second": 1, "chat.postMessage": 1})

		const tools = `["chat.send_message","shop.gated","shop.post","shop.get"]`
		w.Get(v1+"/executions?parent="+outer).Want(200, "data.#.tool", tools, "data.1.caller", "agent", "data.1.input.id", "second")
		w.Get(v1+"/executions?status=succeeded&parent="+outer).Want(200, "data.#", 4)
		w.Get(v1+"/executions?status=failed&parent="+outer).Want(200, "data.#", 0)
		w.Get(v1 + "/executions?parent=none").Want(400)
		// Of the tools that it lacks, the agent learns only names and statuses.
		agent.Get(v1+"/executions?parent="+outer).Want(200, "data.#.tool", tools, "data.1.input", rig.Absent{})
		agent.Get(execution(inner)).Want(200, "data.status", "succeeded", "data.output", "null").Lacks("second")
		agent.Get(execution(inner) + "/output").Want(404)
		agent.Run("shop.get", nil).Want(403)
		w.NoLeak("canary")
	})
}

func TestStoppingWhatWaits(t *testing.T) {
	onBothStores(t, func(t *testing.T, w *world) {
		agent, _ := w.agent("agent", "shop.*")

		outer, inner := waiting(agent.Run("shop.flow", steps(`["shop.gated",{"id":"denied"},"catch"], ["shop.get"]`)))
		w.Post(execution(inner)+"/deny", nil).Want(200)
		ended(agent, outer).Want(200, "data.status", "succeeded", seen, "denied DENIED,done")

		outer, inner = waiting(agent.Run("shop.flow", steps(`["shop.gated",{"id":"denied"}]`)))
		w.Post(execution(inner)+"/deny", `{"reason":"too much"}`).Want(200)
		ended(agent, outer).Want(200, "data.status", "failed").Mentions("data.error.message", "too much", "flow.js:6")

		outer, inner = waiting(agent.Run("shop.outer", steps(`["shop.flow",`+steps(`["shop.gated",{"id":"cancelled"},"catch"], ["shop.post",{"id":"cancelled"}]`)+`]`)))
		agent.Post(execution(outer)+"/cancel", nil).Want(200, "data.status", "denied", "data.error.code", "CANCELLED")
		w.Get(execution(inner)).Want(200, "data.status", "denied")
		w.Post(execution(inner)+"/approve", nil).Want(409)

		// After a write, no ending says that nothing happened, and the key stays.
		keyed, input := agent.With("Idempotency-Key", "half"), steps(`["shop.post",{"id":"half"}], ["shop.gated",{"id":"cancelled"}]`)
		outer, _ = waiting(keyed.Run("shop.flow", input))
		agent.Post(execution(outer)+"/cancel", nil).Want(200, "data.status", "unknown").Lacks("nothing was sent")
		keyed.Run("shop.flow", input).Want(200, "data.id", outer, "data.status", "unknown")

		w.agent("leaver", "shop.flow") // with a token left, its calls wait on
		leaver, tokenID := w.agent("leaver", "shop.flow")
		outer, inner = waiting(leaver.Run("shop.flow", steps(`["shop.gated",{"id":"revoked"},"catch"], ["shop.post",{"id":"revoked"}]`)))
		w.Do(http.MethodDelete, v1+"/tokens/"+tokenID, nil).Want(200)
		w.Post(execution(inner)+"/approve", nil).Want(200, "data.status", "refused")
		ended(w.Client, outer).Want(200, "data.status", "refused").Mentions("data.error.message", "revoked")

		member := w.member("member@example.test")
		outer, inner = waiting(member.Run("shop.flow", steps(`["shop.post",{"id":"before"}], ["shop.gated",{"id":"revoked"}]`)))
		w.Write(rig.Files{"errand.yaml": strings.Replace(w.Options.Files["errand.yaml"], "    timeout: 18s\n    uses", "    allow: [admin]\n    uses", 1)})
		w.CLI("apply", "--publish").Want(0)
		w.Post(execution(inner)+"/approve", nil).Want(200, "data.status", "refused")
		ended(member, outer).Want(200, "data.status", "unknown", "data.error.code", "FORBIDDEN")

		w.wantSent(map[string]int{"denied": 0, "cancelled": 0, "half": 1, "revoked": 0})
		w.Get(v1+"/executions?status=pending_approval").Want(200, "data.#", 0)
	})
}

func TestFunctionsInsideFunctions(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	agent, _ := w.agent("agent", "shop.outermost")
	deepest := steps(`["shop.gated",{"id":"a"}], ["shop.gated",{"id":"b"}]`)
	input := steps(`["shop.outer",` + steps(`["shop.flow",`+deepest+`], ["shop.post",{"id":"c"}]`) + `]`)
	outer, inner := waiting(agent.Run("shop.outermost", input))
	w.Post(execution(inner)+"/approve", nil).Want(200)
	w.Post(execution(nextApproval(t, agent, outer, inner))+"/approve", nil).Want(200)
	ended(agent, outer).Want(200, "data.status", "succeeded")
	w.wantSent(map[string]int{"a": 1, "b": 1, "c": 1})

	script(w.Client, `await tools.call("shop.outermost", `+input+`)`).Want(200, "data.status", "failed").Mentions("data.error.message", "3 deep")
}

func TestWhatAFunctionMayCall(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	for _, c := range []struct{ function, steps, message string }{
		{"flow", `["shop.unused",{"id":"never"}]`, "uses in errand.yaml"},
		{"plain", `["shop.get",{"id":"never"}]`, "under its uses"},
		{"flow", `["shop.post",{"id":"forbidden"}]`, "The rule never denies"},
		{"flow", `["shop.post",{"id":"never","other":1}]`, "other"},
		{"reading_flow", `["shop.post",{"id":"never"}]`, "effect: write"},
		{"reading_flow", `["shop.gated",{"id":"never"}]`, "effect: write"},
		{"reading_outer", `["shop.flow",` + steps(`["shop.post",{"id":"never"}]`) + `]`, "effect: write"},
		{"secret_flow", `["shop.get",{"id":"KEY"}]`, "one of the function's secrets"},
	} {
		w.Run("shop."+c.function, steps(c.steps)).Want(200, "data.status", "failed").Mentions("data.error.message", c.message)
	}
	w.wantSent(map[string]int{"never": 0, "forbidden": 0, "key-canary": 0})

	// The error of a tool that the caller lacks does not reach them.
	narrow, _ := w.agent("narrow", "shop.flow")
	narrow.Run("shop.flow", steps(`["shop.get",{"do":"missing"}]`)).Want(200, "data.status", "failed").
		Mentions("data.error.message", "Its status is failed").Lacks("404")

	// The compatible routes never queue.
	w.Post("/v1/stable/function/flow/execute?projectID=shop&environmentAlias=main",
		rig.Object{"inputs": rig.Object{"steps": `[["shop.gated",{"id":"never"},"catch"]]`}}).
		Want(200, "output.outputVars.seen", "refused connector_tool_approval_required")

	for uses, message := range map[string]string{
		"a: {file: f.js, uses: [p.b]}, b: {file: f.js, uses: [p.a]}": "cycle: p.a uses p.b uses p.a",
		"a: {file: f.js, uses: [p.a]}":                               "cycle",
		"a: {file: f.js, uses: [shop.get]}":                          "only the project's tools",
		"a: {file: f.js, uses: [talk.*]}":                            "full name",
		"a: {file: f.js, uses: [talk.send_mesage]}":                  "talk.send_message",
	} {
		project := "project: p\nfunctions: {" + uses + "}\nconnections: {talk: {connector: slack, settings: {baseUrl: " + w.service.URL + "}}}"
		w.CLI("apply", rig.Folder(t, rig.Files{"errand.yaml": project, "f.js": flow})).Want(2, "errand.yaml:2", message)
	}
}

func TestApprovingAFunctionCoversWhatItsApproverCouldApprove(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	agent, _ := w.agent("agent", "shop.gated_flow")
	clerk := w.member("clerk@example.test")
	approve := func(by rig.Client, list string) *rig.Response {
		id := agent.Run("shop.gated_flow", steps(list)).Want(202).Text("data.id")
		by.Get(execution(id)).Mentions("data.approval.uses", "shop.gated", "chat.send_message")
		return by.Post(execution(id)+"/approve", nil)
	}
	const message = `["chat.send_message",{"channel":"C1","text":"hi"}]`
	approve(w.Client, `["shop.gated",{"id":"covered"}], `+message).Want(200, "data.status", "succeeded")

	// The clerk approves the project's tools, and not the connection's.
	partly := approve(clerk, `["shop.gated",{"id":"covered"}], `+message).Want(200, "data.status", "pending_approval")
	w.wantSent(map[string]int{"covered": 2, "chat.postMessage": 1})
	w.Post(execution(partly.Text("data.waitsFor"))+"/approve", nil).Want(200, "data.tool", "chat.send_message")
	ended(agent, partly.Text("data.id")).Want(200, "data.status", "succeeded")

	ruled := approve(w.Client, `["shop.ruled",{"id":"ruled"}]`).Want(200, "data.status", "pending_approval")
	w.Get(execution(ruled.Text("data.waitsFor"))).Want(200, "data.rule", "ask-first")
	w.wantSent(map[string]int{"ruled": 0})
}

func TestNoWriteFollowsOneWhoseOutcomeIsUnknown(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	w.Run("shop.flow", steps(`["shop.post",{"do":"broken"},"catch"], ["shop.post",{"id":"never"},"catch"],
		["fetch","`+w.service.URL+`/echo/never","catch"], ["shop.get",{"id":"read"}]`)).
		Want(200, "data.status", "unknown").Mentions("data.error.message", "shop.post")

	outer, first := waiting(script(w.Client, `await Promise.allSettled([tools.call("shop.gated", {do: "broken"}), tools.call("shop.gated", {id: "never"})])`))
	both := w.Get(v1 + "/executions?parent=" + outer)
	w.Post(execution(first)+"/approve", nil).Want(200, "data.status", "unknown")
	w.Post(execution(both.Text(`data.#(input.id=="never").id`))+"/approve", nil).Lacks("succeeded")
	ended(w.Client, outer).Want(200, "data.status", "unknown")

	// The code's time is up while its write is still under way. The write keeps its own outcome.
	late := w.Run("shop.quick", steps(`["shop.slow",{"id":"late"}]`)).Want(200, "data.status", "unknown", "data.error.code", "TIMEOUT")
	w.service.release()
	ended(w.Client, w.Get(v1+"/executions?parent="+late.Text("data.id")).Text("data.0.id")).Want(200, "data.status", "succeeded")
	w.wantSent(map[string]int{"never": 0, "read": 1, "late": 1})
}

func TestAKillInTheMiddleOfAnInnerWrite(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	const code = `await Promise.all([tools.call("shop.gated", {id: "stranded"}), tools.call("shop.slow", {id: "cut"})])`
	keyed := w.With("Idempotency-Key", "cut")
	go func() { _, _ = keyed.Try(http.MethodPost, v1+"/scripts", rig.Object{"code": code}) }()
	rig.Eventually(t, "both calls", func() bool {
		return w.service.count("cut") == 1 && w.Get(v1+"/executions?status=pending_approval").Text("data.#") == "1"
	})
	w.Kill()
	w.Start()
	outer := script(keyed, code).Want(200, "data.status", "unknown").Text("data.id")
	w.Get(v1+"/executions?tool=shop.slow&parent="+outer).Want(200, "data.#.status", `["unknown"]`)
	ended(w.Client, w.Get(v1+"/executions?tool=shop.gated").Text("data.0.id")).Want(200, "data.status", "denied")
	w.wantSent(map[string]int{"cut": 1, "stranded": 0})
}

func TestAnExpiryIsThrownIntoTheCode(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	outer, _ := waiting(w.Run("shop.flow", steps(`["shop.gated",{"id":"never"},"catch"], ["shop.post",{"id":"after"}]`)))
	w.Stop()
	testserver.ExecSQLite(t, filepath.Join(w.DataDir, "errand.db"), "UPDATE executions SET due_at = 100 WHERE tool = 'shop.gated'")
	w.Start()
	ended(w.Client, outer).Want(200, "data.status", "succeeded", seen, "expired EXPIRED,done")
	w.wantSent(map[string]int{"never": 0, "after": 1})
}

func TestInnerCallsStayInTheirEnvironment(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	staging := startService(t)
	w.CLI("env", "create", "staging").Want(0)
	w.Write(rig.Files{"errand.yaml": strings.ReplaceAll(manifest, "SERVICE", staging.URL)})
	w.CLI("apply", "--env", "staging", "--publish").Want(0)
	input := steps(`["shop.post",{"id":"a"}], ["chat.send_message",{"channel":"C1","text":"hi"}], ["shop.post",{"id":"b"}]`)
	outer, inner := waiting(w.Post(v1+"/executions", `{"tool":"shop.flow","environment":"staging","input":`+input+`}`))
	w.Post(execution(inner)+"/approve", nil).Want(200, "data.status", "succeeded", "data.environment", "staging")
	ended(w.Client, outer).Want(200, "data.status", "succeeded")
	w.wantSent(map[string]int{"a": 0, "b": 0, "chat.postMessage": 0})
	if a, b, message := staging.count("a"), staging.count("b"), staging.count("chat.postMessage"); a*b*message != 1 {
		t.Errorf("staging got %d, %d and %d", a, b, message)
	}
}
