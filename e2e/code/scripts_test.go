package code

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func callMCP(c rig.Client, name string, arguments rig.Object) *rig.Response {
	params := rig.Object{"name": name, "arguments": arguments}
	return c.Post("/mcp?list=search", rig.Object{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
}

func TestAScriptHasExactlyItsCallersRights(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	agent, _ := w.agent("agent", "shop.get", "shop.post", "shop.limited")
	try := func(c rig.Client, call string) *rig.Response {
		return script(c, "try { await tools.call("+call+"); return 'done' } catch (error) { return error.code }")
	}
	script(agent, `return (await tools.call("shop.get", {id: "7"})).body`).Want(200, "data.tool", "script",
		"data.output.id", "7", "data.output.auth", "Bearer [secret]", "data.output.ssn", "[hidden]")
	script(agent, `return [...JSON.stringify(await tools.call("shop.get"))].join(" ")`).Want(200, "data.status", "succeeded").Lacks("c a n a r y")
	try(agent, `"shop.unused", {id: "never"}`).Want(200, "data.output", "FORBIDDEN")
	try(agent, `"shop.post", {id: "forbidden"}`).Want(200, "data.output", "DENIED_BY_RULE")
	try(agent, `"script", {code: "return 1"}`).Want(200, "data.output", "NOT_FOUND")
	try(agent, `"shop.get", {id: "{key}"}`).Want(200, "data.output", "done")
	script(agent, `return (await Promise.allSettled([1, 2, 3].map(() => tools.call("shop.limited", {id: "limited"})))).map((r) => r.reason?.code).sort()`).
		Want(200, "data.output", `["LIMIT_REACHED","LIMIT_REACHED",null]`)
	script(agent, `await fetch("`+w.service.URL+`/echo/never")`).Want(200, "data.status", "failed").Mentions("data.error.message", "cannot fetch")
	agent.Post(v1+"/scripts", `{"code":"await tools.call('shop.get', {id: 'never'})","environment":"staging"}`).
		Want(404).Mentions("error.message", "Environment not found")
	script(agent, "").Want(400)
	script(agent, "//"+strings.Repeat("x", 1<<20)).Want(413)
	w.wantSent(map[string]int{"never": 0, "forbidden": 0, "limited": 1, "key-canary": 0})

	// What a script read from a personal connection stays its owner's.
	member := w.member("member@example.test")
	w.Do(http.MethodPut, v1+"/connectors/slack", rig.Object{"settings": rig.Object{"baseUrl": w.service.URL + "/slack"}}).Want(200)
	member.Post(v1+"/connectors/instances", `{"connector":"slack","name":"mine","credentials":{"token":"personal-canary"}}`).Want(201)
	id := script(member.With("Idempotency-Key", "k"), `await tools.call("mine.list_channels"); return "diary"`).Want(200, "data.output", "diary").Text("data.id")
	member.Get(execution(id)).Want(200, "data.output", "diary")
	w.Get(execution(id)).Want(200, "data.private", true).Lacks("diary")
	try(w.Client, `"mine.list_channels"`).Want(200, "data.output", "NOT_FOUND")

	off := rig.Serve(t, rig.Options{Args: []string{"--disable", "function"}})
	script(off.Client, "return 1").Want(503).Mentions("error.message", "function")
}

func TestCallsRunSideBySide(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	answer := make(chan *rig.Response)
	go func() {
		answer <- script(w.Client, `return (await Promise.all([1, 2, 3, 4, 5].map(() => tools.call("shop.slow", {id: "side"})))).length`)
	}()
	rig.Eventually(t, "five calls at once", func() bool { return w.service.count("side") == 5 })
	w.service.release()
	(<-answer).Want(200, "data.output", 5)
}

func TestScriptsThatFillTheServerDoNotStarveTheirOwnCalls(t *testing.T) {
	t.Parallel()
	for name, w := range map[string]*world{
		"places": newWorld(t, nil, "--max-calls", "16"),
		"memory": newWorld(t, []string{"GOMEMLIMIT=256MiB"}),
	} {
		agent, _ := w.agent("agent", "shop.*")
		const code = `await new Promise((done) => setTimeout(done, 300));
			await Promise.all([1, 2, 3].map(() => tools.call("shop.flow", {steps: [["shop.post", {id: "inner"}]]})))`
		statuses := make([]string, 16)
		var scripts sync.WaitGroup
		for i := range statuses {
			scripts.Go(func() {
				answer := script(agent, code)
				if statuses[i] = answer.Text("data.status"); answer.Status != 503 && statuses[i] != "succeeded" {
					t.Errorf("%s: %s", name, answer.Body)
				}
			})
		}
		scripts.Wait()
		admitted := strings.Count(strings.Join(statuses, " "), "succeeded")
		if got := w.service.count("inner"); admitted < 4 || got != 3*admitted {
			t.Errorf("%s: %d scripts made %d writes", name, admitted, got)
		}
	}
}

func TestRunCode(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	agent, _ := w.agent("agent", "shop.*")
	const text = "result.content.0.text"
	signature := rig.JSON(callMCP(agent, "describe_tool", rig.Object{"name": "shop_get"}).Text(text)).Text("signature")
	if want := `tools.call("shop.get", input: {do?: string; id?: string}): Promise<{status: number;`; !strings.HasPrefix(signature, want) {
		t.Errorf("the signature is %s", signature)
	}
	callMCP(agent, "run_code", rig.Object{"code": `return (await tools.call("shop_get", {id: "7"})).status`}).Want(200, text, "200")
	callMCP(agent, "run_code", rig.Object{"code": "const a = await tools.call('shop.get');\nreturn a.rows.length"}).
		Want(200, "result.isError", true).Mentions(text, "at line 2: return a.rows.length")

	// A model that repeats a script which waits joins it.
	code := rig.Object{"code": `await tools.call("shop.post", {id: "first"}); return (await tools.call("shop.gated")).status`}
	asked := callMCP(agent, "run_code", code).Mentions(text, "The code has begun", "/approvals/", "get_execution")
	outer := asked.Text("result.structuredContent.id")
	callMCP(agent, "run_code", code).Want(200, "result.structuredContent.id", outer)
	w.Post(execution(w.Get(execution(outer)).Text("data.waitsFor"))+"/approve", nil).Want(200)
	callMCP(agent, "get_execution", rig.Object{"id": outer}).Want(200, text, "200")
	w.wantSent(map[string]int{"first": 1})
}

func TestTheConsoleShowsInnerCallsAsATree(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	outer, inner := waiting(w.Run("shop.outer", steps(`["shop.post"], ["shop.flow",`+steps(`["shop.get"], ["shop.gated"]`)+`]`)))
	person := w.Visitor()
	person.Open(strings.TrimSpace(rig.Command{Args: []string{"recover", "--data", w.DataDir}}.Run(t).Want(0).Stdout)).
		Submit("password", "password", password).Follow()
	page := person.Open("/history/"+outer).Shows(200, "Inner calls", "The code has begun")
	_, rest, _ := strings.Cut(page.Body, "Inner calls")
	for _, part := range []string{"shop.post", "shop.flow", `<ol class="tree">`, "shop.get", "shop.gated", "Waiting", "</ol>", "</ol>"} {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%s is not in its place:\n%s", part, page.Body)
		}
	}
	person.Open("/approvals").Shows(200, "shop.gated").Lacks("shop.outer")
	person.Open("/approvals/"+outer).Follow().Shows(200, "Inner calls")
	person.Open("/approvals/"+inner).Shows(200, "Part of").Submit("approve", "do", "approve")
	ended(w.Client, outer).Want(200, "data.status", "succeeded")

	gated := w.Run("shop.gated_flow", steps("")).Want(202).Text("data.id")
	person.Open("/approvals/"+gated).Shows(200, "May call", "chat.send_message")
	w.CLI("approvals").Want(0, "May call", "chat.send_message")
}

func TestErrandTypes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	w.CLI("types").Want(0, "errand.d.ts")
	var source strings.Builder
	source.WriteString("export default async function main({inputVars, tools}: Errand.Args<Errand.Inputs[\"secret_flow\"]>) {\n")
	source.WriteString(`await tools.call("chat.send_message", {channel: "C1", text: inputVars.key});` + "\n")
	for _, wrong := range []string{`tools.call("chat.send_message", {channel: 1})`, `tools.call("shop.unused")`, `inputVars.other`} {
		fmt.Fprintf(&source, "// @ts-expect-error\n%s;\n", wrong)
	}
	w.Write(rig.Files{"typed.ts": source.String() + "}"})
	tsc := exec.CommandContext(t.Context(), filepath.Join(rig.Root(), "e2e/node_modules/.bin/tsc"),
		"--noEmit", "--strict", "--target", "es2024", "errand.d.ts", "typed.ts")
	tsc.Dir = w.Dir
	if output, err := tsc.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
