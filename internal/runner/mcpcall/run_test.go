package mcpcall

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/errand-run/errand/internal/mcpwire"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

func TestResultsPassAsSent(t *testing.T) {
	t.Parallel()
	for result, status := range map[string]tool.Status{
		`{"content":[{"type":"text","text":"a"}],"structuredContent":{"id":9007199254740993,"n":1.10}}`:       tool.StatusSucceeded,
		`{"content":[{"type":"text","text":"a"}],"structuredContent":{"id":9007199254740993},"isError":true}`: tool.StatusFailed,
		`{"resultType":"complete","content":[{"type":"hologram","z":1e400}],"structuredContent":[1,2]}`:       tool.StatusSucceeded,
	} {
		for _, reply := range []func(incoming){
			func(x incoming) { x.result(result) },
			func(x incoming) {
				x.event(`{"jsonrpc":"2.0","method":"notifications/progress"}`)
				x.event(`{"jsonrpc":"2.0","id":"other","result":{}}`)
				x.event(`{"result":` + result + `,"id":ID,"jsonrpc":"2.0"}`)
				x.hang()
			},
		} {
			m := startMock(t, handlers{"server/discover": statelessServer, "tools/call": reply})
			if got := connect(t, m.URL, "{}").write("a", "{}"); got.Status != status || string(got.Output) != result {
				t.Errorf("%s became %s %s", result, got.Status, got.Output)
			}
			m.wantCount(t, "initialize", 0)
		}
	}
}

func TestFaultsCostOneCall(t *testing.T) {
	t.Parallel()
	const sampling = `{"jsonrpc":"2.0","id":1,"method":"sampling/createMessage","params":{}}`
	for name, test := range map[string]struct {
		reply  func(incoming)
		status tool.Status
		text   string
	}{
		"500":            {func(x incoming) { x.WriteHeader(http.StatusInternalServerError) }, tool.StatusUnknown, "HTTP 500"},
		"400":            {func(x incoming) { http.Error(x, "no such order", http.StatusBadRequest) }, tool.StatusFailed, "no such order"},
		"JSON-RPC error": {func(x incoming) { x.refuse(200, -32602, "Unknown tool") }, tool.StatusFailed, "Unknown tool"},
		"hangs up":       {func(incoming) { panic(http.ErrAbortHandler) }, tool.StatusUnknown, "NO_ANSWER"},
		"not JSON":       {func(x incoming) { fmt.Fprint(x, `{"jsonrpc":"2.0","id":`) }, tool.StatusUnknown, "without a JSON-RPC response"},
		"not an object":  {func(x incoming) { x.result("null") }, tool.StatusUnknown, "not a JSON object"},
		"broken text":    {func(x incoming) { x.result("{\"a\":\"\xff\\ud800\"}") }, tool.StatusSucceeded, "\"\ufffd\ufffd\""},
		"stream ends":    {func(x incoming) { x.event("{}") }, tool.StatusUnknown, "ended before the result"},
		"endless events": {func(x incoming) {
			for x.http.Context().Err() == nil {
				x.event(strings.Repeat("x", 64<<10))
			}
		}, tool.StatusUnknown, "TOO_LARGE"},
		"endless questions": {func(x incoming) {
			for range 100 {
				x.event(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)
			}
		}, tool.StatusUnknown, "requests of its own"},
		"sampling, then silence": {func(x incoming) { x.event(sampling); x.hang() }, tool.StatusUnknown, "sampling/createMessage"},
		"sampling, then copes":   {func(x incoming) { x.event(sampling); x.event(`{"jsonrpc":"2.0","id":ID,"result":` + done + `}`) }, tool.StatusSucceeded, "done"},
		"input required": {func(x incoming) {
			x.result(`{"resultType":"input_required","inputRequests":{"name":{"method":"elicitation/create"}}}`)
		}, tool.StatusFailed, "elicitation/create"},
		"long error with a secret": {func(x incoming) {
			x.result(`{"isError":true,"content":[{"type":"text","text":"` + strings.Repeat("x", 1992) + `canary-token and more"}]}`)
		}, tool.StatusFailed, "[secret]…"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := startMock(t, handlers{"tools/call": func(x incoming) {
				if strings.Contains(string(x.Params), "faulty") {
					test.reply(x)
				} else {
					x.result(done)
				}
			}})
			c := connect(t, m.URL, `{"token":"canary-token"}`)
			want(t, c.write("faulty", "{}"), test.status, test.text)
			want(t, c.write("sound", "{}"), tool.StatusSucceeded)
			m.wantCount(t, "tools/call", 2)
			m.wantCount(t, "initialize", 1)
		})
	}
}

func TestATimeoutIsCancelledAndNotResent(t *testing.T) {
	t.Parallel()
	cancelled := make(chan struct{})
	m := startMock(t, handlers{"tools/call": incoming.hang, "notifications/cancelled": func(incoming) { close(cancelled) }})
	c := connect(t, m.URL, "{}")
	c.discover()
	c.timeout = 2 * time.Second
	want(t, c.write("a", "{}"), tool.StatusUnknown, "may still have run")
	<-cancelled
	m.wantCount(t, "tools/call", 1)
}

func TestAStreamIsResumed(t *testing.T) {
	t.Parallel()
	ids := make(chan []byte, 1)
	m := startMock(t, handlers{
		"tools/call": func(x incoming) {
			ids <- x.ID
			x.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(x, "id: e1\nretry: 1\ndata:\n\n")
		},
		"GET": func(x incoming) {
			x.ID = <-ids
			x.event(`{"jsonrpc":"2.0","id":ID,"result":{"after":"` + x.http.Header.Get("Last-Event-ID") + `"}}`)
		},
	})
	want(t, connect(t, m.URL, "{}").write("a", "{}"), tool.StatusSucceeded, `"after":"e1"`)
	m.wantCount(t, "tools/call", 1)
}

func TestRequestStateIsEchoed(t *testing.T) {
	t.Parallel()
	m := startMock(t, handlers{"server/discover": statelessServer, "tools/call": func(x incoming) {
		if state := mcpwire.String(rawjson.Members(x.Params).Get("requestState")); state != ".." {
			x.result(`{"resultType":"input_required","requestState":"` + state + `."}`)
			return
		}
		x.result(done)
	}})
	want(t, connect(t, m.URL, "{}").write("a", "{}"), tool.StatusSucceeded, "done")
	m.wantCount(t, "tools/call", 3)
}

func BenchmarkCall(b *testing.B) {
	for _, size := range []int{1 << 10, 48 << 10} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			result := `{"content":[{"type":"text","text":"` + strings.Repeat(`{\"name\":\"abcdefghijklmnopq\"}`, size/32) + `"}]}`
			m := startMock(b, handlers{"server/discover": statelessServer, "tools/call": func(x incoming) { x.result(result) }})
			c := connect(b, m.URL, "{}")
			b.ReportAllocs()
			for b.Loop() {
				c.write("a", `{"q":"hello"}`)
			}
		})
	}
}
