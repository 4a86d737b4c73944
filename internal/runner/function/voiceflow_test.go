package function_test

import (
	"strings"
	"testing"

	"github.com/errand-run/errand/internal/runner/function"
	"github.com/errand-run/errand/internal/tool"
)

func TestCodeForVoiceflowsFetchIsRefusedAtApply(t *testing.T) {
	t.Parallel()
	code := withBase("\nconst r = await fetch(base, {method: 'POST'});\nreturn {outputVars: {a: (await r.json).answer}}")
	_, err := function.Compile(function.Source{Dir: writeFiles(t, map[string]string{"main.js": code}), File: "main.js"})
	if err == nil || !strings.HasPrefix(err.Error(), "main.js:3:") || !strings.Contains(err.Error(), "fetch: voiceflow") {
		t.Errorf("got %v", err)
	}
}

func TestCodeForVoiceflowsFetchNeverSucceedsWithTheStandardOne(t *testing.T) {
	t.Parallel()
	base := startService(t)
	for _, body := range []string{
		`return {outputVars: {a: (await (await fetch(base + "/numbers")).json).count}}`,
		`const {json} = await fetch(base + "/numbers"); return {outputVars: {list: Array.isArray(json)}}`,
		`try { (await fetch(base + "/numbers")).json.rows.map(String) } catch { return {next: {path: "success"}} }`,
		`(await fetch(base + "/numbers")).json.rows.map(String)`,
		`return {outputVars: {a: "" + (await fetch(base + "/status/200")).text}}`,
		`await fetch(base + "/echo", {}, {parseType: "text"}).catch(() => {})`,
		// A write would make these unknown.
		`const {json} = await fetch(base + "/numbers"); await fetch(base + "/echo", {method: "POST", body: json.id})`,
		`await fetch(base, {}, {parseType: "text"}).catch(() => fetch(base + "/echo", {method: "POST"}))`,
	} {
		result := run(t, prepare(t, shared, withBase(body)), callAt(t, base))
		if result.Status != tool.StatusFailed || !strings.Contains(result.Error.Message, "fetch: voiceflow") {
			t.Errorf("%s: %s, %v", body, result.Status, result.Error)
		}
	}
}

func TestStandardUsesOfAReplyPass(t *testing.T) {
	t.Parallel()
	base := startService(t)
	for _, body := range []string{
		`const count = typeof r.json === "function" ? (await r.json()).count : r.json.count`,
		`const count = typeof r.json === "function" && JSON.parse(await r.text()).count`,
		`const count = (await r.clone().json()).count`,
		`const read = r.json.bind(r); r.json = read; const count = (await r.json()).count`,
		`const count = (await Response.prototype.json.call(r)).count`,
		`const note = {text: 2}; const count = note.text`,
	} {
		code := withBase(`const r = await fetch(base + "/numbers");` + body + `; return {outputVars: {count}}`)
		if got := outputVars(t, run(t, prepare(t, shared, code), callAt(t, base))); got != `{"count":2}` {
			t.Errorf("%s gave %s", body, got)
		}
	}
}

func TestATraceKeepsItsOtherKeys(t *testing.T) {
	t.Parallel()
	code := `export default () => ({trace: [{type: "form", defaultPath: 0, paths: [{label: "done"}], gone: undefined}]})`
	const want = `"traces":[{"type":"form","payload":null,"defaultPath":0,"paths":[{"label":"done"}]}]`
	if got := run(t, prepare(t, shared, code), newCall(t, `{}`)).Output; !strings.Contains(string(got), want) {
		t.Errorf("got %s", got)
	}
}
