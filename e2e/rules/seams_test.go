package rules

import (
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

// courier is a second project, with code that calls tools and tools that move files.
func (w *world) courier(rules string) {
	w.t.Helper()
	w.Write(rig.Files{
		"courier/outer.js": `export default async ({tools}) => await tools.call("courier.inner", {})`,
		"courier/inner.js": `export default async ({tools}) => ({outputVars: await tools.call("courier.payroll", {})})`,
		"courier/errand.yaml": `
project: courier
variables: {base: ` + w.service.URL + `}
functions:
  outer: {file: outer.js, uses: [courier.inner]}
  gated: {file: outer.js, uses: [courier.inner], requiresApproval: true}
  inner: {file: inner.js, uses: [courier.payroll]}
apiTools:
  payroll: {url: "{base}/payroll"}
  export: {url: "{base}/export.csv"}
  send: {method: POST, url: "{base}/send"}
  put: &put {method: PUT, url: "{base}/put", binary: "{file}", inputs: {file: {type: file}}}
  submit: {<<: *put, requiresApproval: true}
` + rules})
	w.CLI("apply", "courier", "--publish").Want(0)
}

func wouldBe(c rig.Client, decision, name string, input rig.Object) {
	c.Post(v1+"/decisions", rig.Object{"tool": name, "input": input}).Want(200, "data.decision", decision)
}

func TestReadingTheResultOfCodeCountsForTheToolsThatItRan(t *testing.T) {
	onBothStores(t, "", func(_ *testing.T, w *world) {
		w.courier(`rules: [{name: inside, tools: [courier.send], when: 'ran("courier.payroll", "1h")', then: deny}]`)
		bot := automation(w.Client, "bot")
		kept := func(key string, body rig.Object, route string) string {
			return v1 + "/executions/" + ran(bot.With("Idempotency-Key", key).Post(v1+route, body)).Text("data.id")
		}
		function := kept("function", rig.Object{"tool": "courier.outer"}, "/executions")
		script := kept("script", rig.Object{"code": `return tools.call("courier.payroll", {})`}, "/scripts")
		refused := kept("refused", rig.Object{"code": `await tools.call("courier.payroll", {bad: 1}).catch(() => {})`},
			"/scripts")
		gated := waits(bot.Run("courier.gated", nil))

		for name, read := range map[string]func(rig.Client) *rig.Response{
			"record":   func(c rig.Client) *rig.Response { return c.Get(function) },
			"pages":    func(c rig.Client) *rig.Response { return c.Get(script + "/output") },
			"approver": func(c rig.Client) *rig.Response { return c.Post(gated+"/approve", nil) },
		} {
			reader := w.join(name, "admin")
			reader.Get(refused).Want(200)
			wouldBe(reader, "allow", "courier.send", rig.Object{})
			read(reader).Want(200)
			reader.Run("courier.send", nil).Want(403, "error.rule", "inside")
		}
	})
}

func upload(c rig.Client, name, content string) rig.Object {
	id := c.With("Content-Type", "text/plain").Post(v1+"/files?name="+name, content).Want(201).Text("data.id")
	return rig.Object{"file": rig.Object{"file": id}}
}

func TestAFileThatIsStoredAgainMakesNoNewInput(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.courier(`limits: [{name: once, tools: [courier.put], per: input, calls: 1, window: 1h}]`)
	ran(w.Run("courier.put", upload(w.Client, "a.txt", "invoice")))
	w.Run("courier.put", upload(w.Client, "a.txt", "invoice")).Want(429, "error.rule", "once")
	ran(w.Run("courier.put", upload(w.Client, "b.txt", "invoice")))
	ran(w.Run("courier.put", upload(w.Client, "a.txt", "reminder")))
	w.wantSent("invoice", 2)
	w.Post(v1+"/rules/try", `{"project":"courier"}`).Want(200, "data.changedCount", 0, "data.unjudgedCount", 4)

	first := w.Run("courier.submit", upload(w.Client, "a.txt", "form")).Want(202).Text("data.id")
	w.Get(waits(w.Run("courier.submit", upload(w.Client, "a.txt", "form")))).Want(200, "data.identical.0.id", first)
}

func TestADryRunCountsTheFileThatItWouldSendOn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.courier(`rules: [{name: inside, tools: [courier.put], when: 'ran("courier.export", "1s")', then: deny}]`)
	download := ran(w.Post(v1+"/executions", rig.Object{"tool": "courier.export", "files": true}))
	harmless := upload(w.Client, "a.txt", "lunch")
	rig.Eventually(t, "the run to leave the rule's span", func() bool {
		verdict := w.Post(v1+"/decisions", rig.Object{"tool": "courier.put", "input": harmless})
		return verdict.Text("data.decision") == "allow"
	})
	payroll := rig.Object{"file": rig.Object{"file": download.Text("data.output.body.file")}}
	wouldBe(w.Client, "deny", "courier.put", payroll)
	wouldBe(w.Client, "allow", "courier.put", harmless)
	w.Run("courier.put", payroll).Want(403, "error.rule", "inside")
}

func TestAScriptNeedsAnEnvironmentThatExists(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	script := rig.Object{"code": "return 1", "environment": "staging"}
	w.Post(v1+"/scripts", script).Want(404, "error.code", "NOT_FOUND")
	w.CLI("env", "create", "staging").Want(0)
	ran(w.Post(v1+"/scripts", script))
}

func TestAScriptThatNeverReachesItsPersonalConnectionStaysPrivate(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	ana := w.join("ana", "member")
	id := ana.Post(v1+"/connectors/instances", rig.Object{
		"name": "mine", "connector": "slack", "scope": "personal", "credentials": rig.Object{"token": "xoxb-own"},
	}).Want(201).Text("data.id")
	record := func(code string) string {
		failed := ana.Post(v1+"/scripts", rig.Object{"code": code}).Want(200, "data.status", "failed")
		return v1 + "/executions/" + failed.Text("data.id")
	}
	for _, code := range []string{
		`await tools.call("mine.send_message", {text: "my doctor"}`,
		`await tools.call("shop.gone", {}); await tools.call('mine_send_message', {text: "my doctor"})`,
		"null.x; await tools.call(`" + id + ".send_message`, {text: 'my doctor'})",
		`null.x; await tools.call(["mi", "ne.send_message"].join(""), {text: "my doctor"})`,
	} {
		path := record(code)
		w.Get(path).Want(200, "data.private", true).Lacks("doctor")
		ana.Get(path).Want(200, "data.input.code", code)
	}
	bot := automation(w.Client, "bot")
	ana.Post(v1+"/connectors/instances/mine/consents", `{"automation":"bot","tool":"send_message"}`).Want(201)
	ofBot := bot.Post(v1+"/scripts", rig.Object{"code": `null.x; "my doctor"`}).Want(200).Text("data.id")
	w.Get(v1+"/executions/"+ofBot).Want(200, "data.private", true).Lacks("doctor")
	w.Get(v1 + "/events").Want(200).Lacks("doctor")
	const teams = `const mine = null; mine.x`
	ofBo := w.join("bo", "member").Post(v1+"/scripts", rig.Object{"code": teams}).Want(200).Text("data.id")
	w.Get(v1+"/executions/"+ofBo).Want(200, "data.input.code", teams)
}

func TestATranslatedRefusalNamesTheRuleThatAsks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `rules: [{name: look-first, tools: [shop.send], then: ask}]`)
	const route = "/v1/stable/api-tool/send/execute?projectID=shop&environmentAlias=main&locale="
	for _, locale := range []string{"en", "de", "es", "fr", "ja", "pt-BR", "tr", "zh-CN"} {
		w.Post(route+locale, `{"inputs":{"text":"hello"}}`).Want(403).
			Mentions("message", "shop.send", "POST /api/v1/executions", "look-first").Lacks("requiresApproval", "%!")
	}
}
