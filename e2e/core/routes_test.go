package core

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/errand-run/errand/e2e/rig"
)

func stable(family, id string) string { return "/v1/stable/" + family + "/" + id + "/execute" + inMain }

func getInputs(do, id, q string) rig.Object {
	return rig.Object{"inputs": rig.Object{"do": do, "id": id, "q": q}}
}

func TestRunningATool(t *testing.T) {
	onBothStores(t, "dev", func(t *testing.T, w *world) {
		w.part("native route", nativeRoute)
		w.part("project routes", projectRoutes)
		w.part("schema routes", schemaRoutes)
		w.part("connection route", connectionRoute)
		w.part("secrets in inputs", secretsInInputs)
		w.part("truncation", truncation)
		w.part("bad requests", badRequests)
		w.part("outcomes", outcomes)
		w.part("approval refusal", approvalRefusal)
		w.part("large results", largeResults)
		w.NoLeak("canary")
	})
}

func nativeRoute(t *testing.T, w *world) {
	r := w.Run("shop.total", `{"price":2.5,"quantity":4}`).Want(200, "data.status", "succeeded", "data.tool", "shop.total", "data.error", "null",
		"data.httpStatus", "null", "data.approvalUrl", "null", "data.output", `{"outputVars":{"total":10},"path":"success","traces":[]}`)
	wantHeader(t, r, "Errand-Execution-Id", r.Text("data.id"))
	w.Get(execution(r.Text("data.id"))).Want(200, "data.status", "succeeded", "data.input", `{"price":2.5,"quantity":4}`, "data.caller", "owner@localhost")
	w.Run("shop.total", `{"price":3}`).Want(200, "data.output.outputVars.total", 3)

	w.Run("shop.get", `{"q":"{shop_key}"}`).Want(200, "data.httpStatus", 200, "data.output.body.auth", "Bearer [secret]", "data.output.body.big", "9007199254740993").
		Mentions("data.output.body.query", "q=%7Bshop_key%7D")
	echoed := w.Run("shop.get", rig.Object{"q": shopKey}).Want(200).Lacks("canary")
	w.Get(execution(echoed.Text("data.id"))).Want(200, "data.input.q", "[secret]")

	w.Run("shop.slack_list_channels", nil).Want(200, "data.output.account", "team")
	w.Run("chat.list_channels", nil).Want(200, "data.status", "succeeded")
	w.Get(v1+"/tools?limit=1000").Want(200, `data.#(name=="chat.list_users").isActive`, false, `data.#(name=="chat.send_message").requiresApproval`, true).Lacks("shop.slack_")
	first := w.Get(v1+"/tools?limit=2").Want(200, "data.#", 2, "data.0.name", "chat.add_reaction")
	w.Get(v1 + "/tools?limit=2&cursor=" + first.Text("nextCursor")).Want(200).Lacks(first.Text("data.1.name") + `"`)
	w.Get(v1+"/tools?q=total").Want(200, "data.0.name", "shop.total", "nextCursor", "null")

	refused := w.Run("shop.lacking", nil).Want(422, "error.code", "SECRET_MISSING").Mentions("error.message", "unset")
	w.Get(execution(refused.Header.Get("Errand-Execution-Id"))).Want(200, "data.status", "refused", "data.error.code", "SECRET_MISSING")
	w.Run("shop.misdirected", nil).Want(403, "error.code", "DESTINATION_BLOCKED").Mentions("error.message", "hosts")
	w.service.wantCount(t, "lacking", 0)
	w.service.wantCount(t, "misdirected", 0)
	w.Run("empty.list_channels", nil).Want(422, "error.code", "SECRET_MISSING")
	w.Post(instances+"/empty/tools/list_channels/execute", `{"input":{}}`).Want(400, "error.code", "CONNECTOR_ERROR", "error.message", "No credentials configured for this instance")
	for _, name := range []string{"shop.nope", "nope.total", "total", "shop.\x00"} {
		w.Run(name, nil).Want(404, "error.code", "NOT_FOUND")
	}
}

func projectRoutes(t *testing.T, w *world) {
	r := w.Post(stable("function", "total"), `{"inputs":{"price":"2","quantity":" 3 "}}`).
		Want(200, "@keys", `["success","latencyMs","error","truncated","output"]`, "success", true, "error", "null", "truncated", false, "output.outputVars.total", 6)
	w.Get(execution(r.Header.Get("Errand-Execution-Id"))).Want(200, "data.version", "draft")
	w.Post(stable("function", "total"), `{"inputs":{"price":2,"extra":"1"}}`).Want(400, "errorCode", "VALIDATION_ERROR", "statusCode", 400).
		Mentions("details.#.field", "price", "quantity", "extra")
	w.Post(stable("function", "total"), `{"inputs":{"price":"two","quantity":"1"}}`).Want(400, "details.#.field", `["price"]`)
	w.Post(stable("function", "total"), `{"input":{}}`).Want(400).Mentions("message", "did you mean inputs")
	w.Post("/v1/stable/function/total/execute", `{}`).Want(400, "details.#.field", `["projectID","environmentAlias"]`)
	w.Post("/v1/stable/function/total/execute?projectID=shop&environmentAlias=nope", `{}`).Want(404, "errorCode", "NOT_FOUND")
	w.Post(stable("function", "get"), `{}`).Want(404)
	w.Post(stable("function", "script"), `{"inputs":{"do":"throw","id":""}}`).Want(200, "success", false, "output.path", "null").Mentions("error", "on purpose")

	w.Post(stable("api-tool", "admins_only"), nil).Want(200, "success", true, "output.status", 200, "output.statusText", "OK", "output.headers.content-type", "application/json")
	w.Post(stable("api-tool", "get"), getInputs("status-404", "x", "")).Want(200, "success", false, "output.status", 404)
	w.Post(stable("api-tool", "hasty"), `{"inputs":{"do":"stall","id":"x","text":""}}`).Want(200, "success", false, "output", "null").Mentions("error", "may still have run")

	for _, name := range []string{"list_channels", "slack_list_channels"} {
		w.Post(stable("integration", "slack"), rig.Object{"toolName": name, "inputs": rig.Object{"limit": 5}}).Want(200, "success", true, "output.ok", true)
	}
	w.Post(stable("integration", "slack"), `{"toolName":"get_history","inputs":{"channel":"CMISSING"}}`).Want(200, "success", false, "output", "null").Mentions("error", "channel_not_found: ")
	w.Post(stable("integration", "slack"), `{"toolName":"nope"}`).Want(400, "details.0.field", "toolName")
	w.Post(stable("integration", "gmail"), `{"toolName":"send_email"}`).Want(400, "errorCode", "CONNECTOR_ERROR")
	w.As("").Post(stable("function", "total"), `{}`).Want(401, "errorCode", "UNAUTHORIZED")
	wantHeader(t, w.Get(stable("function", "total")).Want(405), "Allow", "POST")
}

func schemaRoutes(_ *testing.T, w *world) {
	w.Get("/v1/stable/function/total/schema"+inMain).Want(200, "paths", `["success"]`, "outputs", `[{"name":"total","description":""}]`,
		"inputs.1", `{"name":"quantity","type":"number","required":true,"description":""}`)
	w.Get("/v1/stable/api-tool/admins_only/schema"+inMain).Want(200, "@this", `{"inputs":[]}`)
	w.Get("/v1/stable/integration/slack/schema"+inMain).Want(200, "connected", true, `tools.#(toolName=="slack_send_message").inputs.#(name=="channel").required`, true)
	w.Get("/v1/stable/integration/gmail/schema"+inMain).Want(200, "connected", false).Mentions("tools.#.name", "send_email")
	w.Get("/v1/stable/integration/nope/schema" + inMain).Want(404)
}

func connectionRoute(_ *testing.T, w *world) {
	id := w.Get(instances).Want(200).Lacks("canary").Text(`data.#(name=="chat").id`)
	toolID := w.Get(instances+"/chat/tools").Want(200, `data.#(name=="list_users").isActive`, false).Text(`data.#(name=="list_channels").id`)
	for _, path := range []string{"/chat/tools/list_channels", "/" + id + "/tools/" + toolID} {
		w.Post(instances+path+"/execute", `{"input":{}}`).Want(200, "data.success", true, "data.output.ok", true, "data.error", "null", "data.httpStatus", 200)
	}
	w.Post(instances+"/chat/tools/get_history/execute", `{"input":{"channel":"CMISSING"}}`).Want(200, "data.success", false, "data.output", "{}").Mentions("data.error", "channel_not_found: ")
	w.Post(instances+"/chat/tools/list_channels/execute", `{}`).Want(400, "error.details.0.field", "input")
	w.Post(instances+"/chat/tools/list_channels/execute", `{"input":{"limit":"many"}}`).Want(400, "error.details.0.field", "limit")
	w.Post(instances+"/chat/tools/list_users/execute", `{"input":{}}`).Want(400, "error.message", "Tool is disabled on this instance")
	w.Post(instances+"/nope/tools/list_users/execute", `{"input":{}}`).Want(404, "error.message", "Connector instance not found")

	w.Post(instances, rig.Object{"name": "down", "connector": "slack", "scope": "team", "settings": rig.Object{"baseUrl": "http://" + closedPort(w.t)}, "credentials": rig.Object{"token": slackToken}}).
		Want(201, "data.status", "active").Mentions("data.reason", "Could not reach")
	w.Post(instances+"/down/tools/list_channels/execute", `{"input":{}}`).Want(502, "error.code", "CONNECTION_FAILED", "error.message", "Could not reach the external service")
	w.Run("down.list_channels", nil).Want(200, "data.status", "failed", "data.error.code", "CONNECTION_FAILED")
}

func secretsInInputs(t *testing.T, w *world) {
	send := func(c rig.Client, text string) *rig.Response {
		return c.Post(stable("api-tool", "post"), rig.Object{"inputs": rig.Object{"do": "echo", "id": "named", "text": text}})
	}
	send(w.Client, "<{shop_key}>").Want(200).Mentions("output.body.body", "<[secret]>").Lacks("canary")
	if got := rig.JSON(w.service.received("named")[0]).Text("text"); got != "<"+shopKey+">" {
		t.Fatalf("the service got %q", got)
	}
	for written, sent := range map[string]string{`{ id }`: `{ id }`, `\d{3}`: `\d{3}`, `{"a":1}`: `{"a":1}`, `\{name}`: `{name}`} {
		send(w.Client, written).Want(200, "output.body.body|@fromstr|text", sent)
	}
	before := len(w.service.received("named"))
	send(w.Client, "{user.first name}").Want(422, "errorCode", "SECRET_MISSING").Mentions("message", `\{user.first name}`)
	send(w.Client, "{unset}").Want(422, "errorCode", "SECRET_MISSING")
	send(w.Client, "{elsewhere_key}").Want(403, "errorCode", "DESTINATION_BLOCKED")
	send(w.agent(`"tools":["shop.*"],"draft":true,"secrets":["slack_token"]`), "{shop_key}").Want(403, "errorCode", "FORBIDDEN")
	w.service.wantCount(t, "named", before)
	send(w.agent(`"tools":["shop.*"],"draft":true,"secrets":["shop_key"]`), "{shop_key}").Want(200, "success", true)

	history := func(channel string) *rig.Response {
		return w.Post(stable("integration", "slack"), rig.Object{"toolName": "list_channels", "inputs": rig.Object{"cursor": channel}})
	}
	history("{shop_key}").Want(200, "success", true).Mentions("output.sent", "[secret]").Lacks("canary")
	history("{elsewhere_key}").Want(403, "errorCode", "DESTINATION_BLOCKED")
}

func truncation(t *testing.T, w *world) {
	const limit = 65536
	w.Post(stable("api-tool", "get"), getInputs(fmt.Sprint("text-", limit/2-1), "x", "")).Want(200, "truncated", false)
	body := w.Post(stable("api-tool", "get"), getInputs(fmt.Sprint("text-", limit/2), "x", "")).Want(200, "truncated", true, "output.status", 200).Text("output.body")
	if len(body) != limit-1 || !utf8.ValidString(body) || !strings.HasPrefix(body, `"éé`) {
		t.Fatalf("the body has %d bytes and starts %.9q", len(body), body)
	}
	r := w.Post(stable("function", "script"), `{"inputs":{"do":"large","id":""}}`).Want(200, "truncated", true, "output.outputVars.small", 1, "output.traces.0.type", "text")
	if large, payload := r.Text("output.outputVars.large"), r.Text("output.traces.0.payload"); len(large) != limit-1 || len(payload) != limit || !strings.HasPrefix(payload, `{"message":"x`) {
		t.Fatalf("the variable has %d bytes and the payload %d", len(large), len(payload))
	}
	if whole := w.Run("shop.script", `{"do":"large","id":""}`).Want(200).Text("data.output.outputVars.large"); len(whole) != 80000 {
		t.Fatalf("the native route gave %d bytes", len(whole))
	}
}

func badRequests(_ *testing.T, w *world) {
	post := func(body string) *rig.Response { return w.Post(v1+"/executions", body) }
	post(`{"tol":"a","version":7,"environment":[]}`).Want(400, "error.details.#.field", `["tool","environment","version","tol"]`)
	post(`{"tool":"shop.total","input":{"price":"x","quantity":true,"z":1}}`).Want(400, "error.details.#", 3)
	post(`{"tool":"shop.total","input":{"price":1,"price":2}}`).Want(400, "error.details.0.field", "input.price")
	post(`{"tool":"shop.get","input":{"q":"`+"\xff"+`"}}`).Want(400, "error.code", "VALIDATION_ERROR").Mentions("error.message", "UTF-8")
	for _, body := range []string{`[]`, `null`, `{"tool":"shop.get"} {}`, `{"tool":`, `{"tool":"shop.get","input":[]}`, `{"tool":"shop.get","version":"live"}`} {
		post(body).Want(400, "error.code", "VALIDATION_ERROR")
	}
	post("\uFEFF" + `{"tool":"shop.get"}`).Want(200)
	nested := func(depth int) string {
		return `{"tool":"shop.mail","input":{"text":"","to":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + `}}`
	}
	post(nested(128)).Want(202)
	post(nested(129)).Want(413, "error.code", "TOO_LARGE")
	post(nested(20000)).Want(413, "error.code", "TOO_LARGE")
	post(strings.Repeat(" ", 10<<20+1)).Want(413, "error.code", "TOO_LARGE")
	w.Get(v1+"/executions?limit=1001").Want(400, "error.details.0.field", "limit")
	w.Get(v1+"/nothing").Want(404, "error.code", "NOT_FOUND")
	w.Do(http.MethodPut, mainEnv+"/secrets/short", `{"value":"abc"}`).Want(400).Mentions("error.message", "4 characters")
}

func outcomes(t *testing.T, w *world) {
	for _, c := range []struct {
		tool, do, status string
		sent             int
	}{
		{"post", "status-400", "failed", 1}, {"post", "status-429", "failed", 1}, {"post", "status-501", "failed", 1},
		{"post", "status-500", "unknown", 1}, {"post", "status-503", "unknown", 1}, {"post", "drop", "unknown", 1}, {"hasty", "stall", "unknown", 1},
		{"get", "status-500", "failed", 1}, {"get", "busy", "failed", 1}, {"get", "drop-2", "succeeded", 3},
		{"get", "flaky-429", "succeeded", 3}, {"get", "flaky-502", "succeeded", 3}, {"get", "flaky-503", "succeeded", 3},
		{"free_script", "throw", "failed", 0}, {"free_script", "post", "succeeded", 1}, {"free_script", "post-throw", "unknown", 1},
		{"script", "post", "failed", 0},
	} {
		id := fresh(c.tool + "-" + c.do)
		w.Run("shop.get", nil) // a warm connection is what Go's transport would resend on
		r := keyed(w.Client, id).Run("shop."+c.tool, rig.Object{"do": c.do, "id": id}).Want(200, "data.status", c.status)
		w.Get(execution(r.Text("data.id"))).Want(200, "data.status", c.status)
		w.service.wantCount(t, id, c.sent)
		if c.tool == "script" {
			r.Mentions("data.error.message", "effect")
		}
	}
}

func approvalRefusal(t *testing.T, w *world) {
	const code = "connector_tool_approval_required"
	send := instances + "/chat/tools/send_message/execute"
	alert := `{"input":{"channel":"CALERTS","text":"a rule would approve this"}}`
	for locale, word := range map[string]string{"": "requires approval", "xx": "requires approval", "de-AT": "Genehmigung", "es": "aprobación", "fr": "approbation",
		"ja": "承認", "pt-BR": "aprovação", "pt_br": "aprovação", "tr": "onay", "zh-CN": "审批"} {
		w.Post(send+"?locale="+locale, alert).Want(403, "error.code", code).Mentions("error.message", word, "chat.send_message", "POST /api/v1/executions", "requiresApproval: false")
	}
	french := w.With("Accept-Language", "nl, fr;q=0.8, en;q=0.5")
	french.Post(send, alert).Want(403).Mentions("error.message", "approbation")
	french.Post(send+"?locale=ja", alert).Want(403).Mentions("error.message", "承認")
	w.Post(stable("api-tool", "gated")+"&locale=de", `{"inputs":{"do":"echo","id":"refused","text":""}}`).Want(403, "errorCode", code).Mentions("message", "Genehmigung")
	w.service.wantCount(t, "refused", 0)
	w.service.wantCount(t, "chat.postMessage", 0)
}

func largeResults(t *testing.T, w *world) {
	r := w.Post(v1+"/executions", `{"tool":"shop.get","input":{"do":"rows-500","id":"paged"},"maxOutputBytes":4096}`).
		Want(200, "data.truncated", true, "data.output.body.ok", true, "data.omitted.0.pointer", "/body/rows", "data.omitted.0.total", 500)
	if size := len(r.Text("data.output")); size > 4096 || size < 3000 {
		t.Fatalf("the output has %d bytes", size)
	}
	output := execution(r.Text("data.id")) + "/output"
	rows := r.Strings("data.output.body.rows.#.n")
	for cursor := r.Text("data.omitted.0.cursor"); cursor != "null"; {
		page := w.Get(output + "?pointer=/body/rows&maxOutputBytes=20000&cursor=" + cursor).Want(200)
		rows, cursor = append(rows, page.Strings("data.value.#.n")...), page.Text("nextCursor")
	}
	for i := range 500 {
		if len(rows) != 500 || rows[i] != fmt.Sprint(i) {
			t.Fatalf("paging gave %v", rows)
		}
	}
	w.service.wantCount(t, "paged", 1)
	w.Get(output+"?pointer=/body/rows/7/n").Want(200, "data.value", 7)
	w.Get(output+"?pointer=/nope").Want(400, "error.details.0.field", "pointer")
	w.agent(`"tools":["*"]`).Get(output).Want(404)
}

// Replies of this size share their buffers, so each caller must get back its own.
func TestRepliesStayApart(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var callers sync.WaitGroup
	for caller := range 8 {
		callers.Go(func() {
			for n := range 10 {
				text := strings.Repeat(fmt.Sprint(caller, "-", n, " "), 5000)
				r := keyed(w.Client, fresh("key")).Run([]string{"shop.post", "shop.gated"}[n%2], rig.Object{"id": "apart", "text": text})
				at := execution(r.Text("data.id"))
				if r.Status == http.StatusAccepted {
					r = w.Post(at+"/approve", nil)
				}
				for _, answer := range []*rig.Response{r, w.Get(at)} {
					if answer.Text("data.output.body.body|@fromstr|text") != text {
						t.Errorf("caller %d got %.300s", caller, answer.Body)
					}
				}
			}
		})
	}
	callers.Wait()
}

func TestDeadlines(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Post(instances, rig.Object{"name": "slow", "connector": "openapi", "scope": "team", "settings": rig.Object{"spec": "api.json", "baseUrl": w.service.URL},
		"files": map[string][]byte{"api.json": []byte(`{"openapi":"3.0.0","paths":{"/stall/slow":{"get":{"operationId":"wait"}}}}`)}}).Want(201)
	answers := make(chan *rig.Response)
	go func() {
		answer, _ := w.Try(http.MethodPost, instances+"/slow/tools/wait/execute", `{"input":{}}`)
		answers <- answer
	}()
	// Only the lower bounds are certain on a busy machine; that the calls end at all shows the upper ones.
	write := w.Run("shop.patient", `{"do":"stall","id":"patient"}`).Want(200, "data.status", "unknown", "data.error.code", "TIMEOUT")
	read := (<-answers).Want(200, "data.success", false, "data.output", "{}").Mentions("data.error", "may still have run")
	if write, read := write.Get("data.durationMs").Int(), read.Get("data.durationMs").Int(); write < 17900 || write >= 30000 || read < 29900 {
		t.Fatalf("the calls took %d and %d ms", write, read)
	}
}

func TestOperatorsLimits(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "--rate-limit", "0.01", "--disable", "function", "--disable", "slack")
	w.agent(`"tools":["*"]`).Run("shop.total", `{"price":1}`).Want(503, "error.code", "UNAVAILABLE").Mentions("error.message", "--disable function")
	w.agent(`"tools":["*"]`).Run("chat.list_channels", nil).Want(503, "error.code", "UNAVAILABLE")
	w.Get(v1+"/tools").Want(200).Lacks("shop.total", "chat.")
	w.service.wantCount(t, "auth.test", 0)

	w.Run("shop.get", nil).Want(200)
	wantHeader(t, w.Run("shop.get", nil).Want(429, "error.code", "RATE_LIMITED"), "Retry-After", "100")
	w.Post(stable("api-tool", "admins_only"), nil).Want(429, "errorCode", "RATE_LIMITED")
	w.agent(`"tools":["*"]`).Run("shop.get", nil).Want(200)
	w.Get(v1+"/executions").Want(200, "data.#", 2)
}

func TestPrivateAddressesNeedListing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Options.Args = nil
	w.Restart()
	w.Run("shop.get", `{"id":"private"}`).Want(403, "error.code", "DESTINATION_BLOCKED").Mentions("error.message", "--allow-private")
	w.Run("chat.list_channels", nil).Want(403, "error.code", "DESTINATION_BLOCKED")
	w.service.wantCount(t, "private", 0)
}
