package function_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/errand-run/errand/internal/runner/function"
	"github.com/errand-run/errand/internal/tool"
)

func withBase(body string) string {
	return "export default async function main({inputVars: {base}}) {" + body + "}"
}

func callAt(t *testing.T, base string) *tool.Call { return newCall(t, `{"base":"`+base+`"}`) }

func TestOutcomeFollowsWhatWasSent(t *testing.T) {
	t.Parallel()
	base := startService(t)
	for _, c := range []struct {
		name, body string
		status     tool.Status
		unsent     bool
		intents    int32
	}{
		{"a read", `await fetch(base + "/echo"); await fetch(base + "/echo", {method: "HEAD"})`, tool.StatusFailed, false, 0},
		{"two writes", `await fetch(base + "/echo", {method: "POST"}); await fetch(base + "/echo", {method: "PUT"})`, tool.StatusUnknown, false, 1},
		{"a write that nobody awaits", `fetch(base + "/echo", {method: "POST"})`, tool.StatusUnknown, false, 1},
		{"a write turned down", `await fetch(base + "/status/422", {method: "POST"})`, tool.StatusFailed, false, 1},
		{"a write answered 500", `await fetch(base + "/status/500", {method: "POST"})`, tool.StatusUnknown, false, 1},
		{"a write without an answer", `await fetch(base + "/drop", {method: "POST"})`, tool.StatusUnknown, false, 1},
		{"a write that cannot leave", `await fetch("ftp" + base.slice(4), {method: "POST"})`, tool.StatusFailed, true, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			var intents atomic.Int32
			call := callAt(t, base)
			call.BeforeWrite = func() error { intents.Add(1); return nil }
			result := run(t, prepare(t, shared, withBase(c.body+`; throw new Error("after")`)), call)
			if result.Status != c.status || result.Unsent != c.unsent || intents.Load() != c.intents {
				t.Errorf("got %s, unsent %t, %d intents: %v", result.Status, result.Unsent, intents.Load(), result.Error)
			}
		})
	}
}

func TestARefusedWriteIsNotSent(t *testing.T) {
	t.Parallel()
	service := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the request arrived") }))
	defer service.Close()
	call := callAt(t, service.URL)
	call.BeforeWrite = func() error { return errors.New("state its effect") }
	result := run(t, prepare(t, shared, withBase(`await fetch(base, {method: "POST"}).catch(() => { throw new Error("other words") })`)), call)
	if result.Status != tool.StatusFailed || !result.Unsent || !strings.Contains(result.Error.Message, "state its effect") {
		t.Errorf("got %s, unsent %t: %v", result.Status, result.Unsent, result.Error)
	}
}

// startBarrier answers nobody until count requests are open at once.
func startBarrier(t *testing.T, count int) string {
	var arrived atomic.Int32
	all := make(chan struct{})
	open := sync.OnceFunc(func() { close(all) })
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if int(arrived.Add(1)) >= count {
			open()
		}
		select {
		case <-all:
			fmt.Fprint(w, r.URL.RawQuery)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(service.Close)
	return service.URL
}

func TestRequestsRunSideBySide(t *testing.T) {
	t.Parallel()
	base := startBarrier(t, 5)
	code := withBase(`return {outputVars: {all: await Promise.all([1, 2, 3, 4, 5].map(async (n) => (await fetch(base + "?" + n)).json()))}}`)
	if got := outputVars(t, run(t, prepare(t, shared, code), callAt(t, base))); got != `{"all":[1,2,3,4,5]}` {
		t.Error(got)
	}
}

func TestADeadlineDuringAWriteIsUnknown(t *testing.T) {
	t.Parallel()
	ctx, expire := context.WithCancel(t.Context())
	service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		expire()
		<-r.Context().Done()
	}))
	defer service.Close()
	result, err := prepare(t, shared, withBase(`await fetch(base, {method: "POST"})`)).Run(ctx, callAt(t, service.URL))
	if err != nil || result.Status != tool.StatusUnknown || result.Unsent {
		t.Errorf("got %s, unsent %t, %v, %v", result.Status, result.Unsent, result.Error, err)
	}
}

func TestRepliesKeepTheirDigits(t *testing.T) {
	t.Parallel()
	code := withBase(`const reply = await (await fetch(base + "/numbers")).json();
		return {outputVars: {reply, twice: reply.count * 2, shown: reply.price.toFixed(1), sent: JSON.stringify(reply.id)}}`)
	const want = `{"reply":{"id":9007199254740993,"price":98765432109876543210.05,"count":2},"twice":4,"shown":"98765432109876543210.1","sent":"9007199254740993"}`
	if got := outputVars(t, run(t, prepare(t, shared, code), callAt(t, startService(t)))); got != want {
		t.Error(got)
	}
}

func TestVoiceflowFetch(t *testing.T) {
	t.Parallel()
	base := startService(t)
	for _, c := range []struct{ fetch, expression, want string }{
		{"voiceflow", `(await fetch(base + "/echo", {method: "POST", body: "x"}, {parseType: "json"})).json[0]`, `"POST"`},
		{"voiceflow", `await fetch(base + "/numbers").then((r) => [r.json.count, typeof r.text])`, `[2,"undefined"]`},
		{"voiceflow", `await fetch(base + "/status/200").then((r) => [typeof r.json, r.text])`, `["undefined","status 200"]`},
		{"voiceflow", `(await fetch(base + "/numbers", {}, {parseType: "json"})).json.id`, `9007199254740993`},
		{"voiceflow", `(await fetch(base + "/status/200", undefined, {parseType: "text"})).text`, `"status 200"`},
		{"voiceflow", `[...new Uint8Array((await fetch(base + "/bytes", {}, {parseType: "arrayBuffer"})).arrayBuffer)]`, `[0,255,128]`},
		{"voiceflow", `(await fetch(base + "/bytes", {}, {parseType: "blob"})).blob.size`, `3`},
		{"voiceflow", `(await fetch(base + "/status/204", {}, {parseType: "json"})).json`, `null`},
		{"voiceflow", `await fetch(base + "/status/502").then((r) => [r.ok, r.status, r.headers.get("content-length"), r.headers["content-length"]])`, `[false,502,"10","10"]`},
		{"voiceflow", `(await fetch(base + "/status/502", {}, {parseType: "json"})).ok`, `with status 502, is not JSON`},
		{"voiceflow", `await fetch(base, {}, {parseType: "xml"})`, `it must be json, text, arrayBuffer or blob`},
		{"standard", `await fetch(base, {}, {parseType: "text"})`, `set fetch: voiceflow`},
	} {
		dir := writeFiles(t, map[string]string{"main.js": withBase(`return {outputVars: {value: ` + c.expression + `}}`)})
		result := run(t, prepareSource(t, shared, function.Source{Dir: dir, File: "main.js", Fetch: c.fetch}), callAt(t, base))
		if result.Error != nil && strings.Contains(result.Error.Message, c.want) && strings.Contains(c.want, " ") {
			continue
		}
		if got := outputVars(t, result); got != `{"value":`+c.want+`}` {
			t.Errorf("%s gave %s, want %s", c.expression, got, c.want)
		}
	}
}
