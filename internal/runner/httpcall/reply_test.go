package httpcall

import (
	"bytes"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/redact"
	"github.com/errand-run/errand/internal/tool"
)

func runAgainst(t *testing.T, write bool, handler http.HandlerFunc) tool.Result {
	t.Helper()
	call := callWith(`{}`)
	call.Gate, call.Mask, call.Write = loopback(t), redact.New("cänary"), write
	return must(runnerFor(t, `{"url":"`+serve(t, handler)+`"}`, `{}`).Run(t.Context(), call))(t)
}

func TestRepliesAreDecodedByTheirDeclaredType(t *testing.T) {
	for _, c := range [][3]string{
		{"application/json", `{"id":9007199254740993,"p":1.10,"id":2}`, `{"id":9007199254740993,"p":1.10,"id":2}`},
		{"Application/Problem+JSON; v=1", "\uFEFF [1.10,\n2]", `[1.10,2]`},
		{"application/json; charset=iso-8859-1", "\"caf\xe9\"", `"café"`},
		{"application/json", "\"caf\xe9\"", `{"contentType":"application/json","base64":"ImNhZuki"}`},
		{"text/plain; charset=Shift_JIS", "\x81", `{"contentType":"text/plain; charset=Shift_JIS","base64":"gQ=="}`},
		{"application/json", `{"cut":`, `"{\"cut\":"`},
		{"application/json", `1,"status":500`, `"1,\"status\":500"`},
		{"application/json", ``, `null`},
		{"text/plain", `{"a":1}`, `"{\"a\":1}"`},
		{"text/csv; charset=Shift_JIS", "\x93\xfa\x96\x7b", `"日本"`},
		{"text/plain; charset=utf-16", "\xfe\xff\x00a", `"a"`},
		{"text/plain; charset=nonsense", "ü", `"ü"`},
		{"text/plain; charset=iso-8859-1", "cänary", `"[secret]"`},
		{"application/atom+xml", "<a/>", `"<a/>"`},
		{"text/xml", "<?xml version='1.0' encoding='ISO-8859-1'?><a>\xe9</a>", `"<?xml version='1.0' encoding='ISO-8859-1'?><a>é</a>"`},
		{"text/html", "<meta charset=windows-1251>\xe4\xe0", `"<meta charset=windows-1251>да"`},
		{"text/html", "<meta charset=windows-1251>да", `"<meta charset=windows-1251>да"`},
		{"text/plain", strings.Repeat("\x00", 30), `{"contentType":"text/plain","base64":"` + strings.Repeat("A", 40) + `"}`},
		{"", "plain", `"plain"`},
		{"text/plain", "caf\xe9", `{"contentType":"text/plain","base64":"Y2Fm6Q=="}`},
		{"image/png; charset=utf-8", "PNG", `{"contentType":"image/png; charset=utf-8","base64":"UE5H"}`},
		{"application/octet-stream", "\x00cänary", `{"contentType":"application/octet-stream","base64":"AFtzZWNyZXRd"}`},
	} {
		output := runAgainst(t, false, replying(200, c[0], c[1])).Output
		if got := string(rawjson.Members(output).Get("body")); got != c[2] || !isJSON(output) {
			t.Errorf("%q as %s: got %s, want %s", c[1], c[0], output, c[2])
		}
	}
}

func TestOutput(t *testing.T) {
	result := runAgainst(t, false, func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Date"], w.Header()["X-Many"] = nil, []string{"A", `"b"`}
		w.WriteHeader(http.StatusNoContent)
	})
	if want := `{"status":204,"statusText":"No Content","headers":{"x-many":"A, \"b\""},"body":null}`; string(result.Output) != want || result.HTTPStatus != 204 {
		t.Errorf("got %s", result.Output)
	}
}

func TestErrorStatuses(t *testing.T) {
	for _, c := range []struct {
		write             bool
		status            int
		contentType, body string
		want              tool.Status
		message           string
	}{
		{true, 422, "application/json", `{"error":"no such order"}`, tool.StatusFailed, "The service answered 422 Unprocessable Entity: no such order"},
		{true, 400, "application/json", `{"ok": false}`, tool.StatusFailed, `The service answered 400 Bad Request: {"ok":false}`},
		{true, 500, "text/html", `<h1>Oops</h1>`, tool.StatusUnknown, "The service answered 500 Internal Server Error."},
		{true, 501, "application/json", ``, tool.StatusFailed, "The service answered 501 Not Implemented."},
		{false, 500, "application/json", `{"a": 1, "b": 2}`, tool.StatusFailed, `The service answered 500 Internal Server Error: {"a":1,"b":2}`},
		{false, 400, "text/plain", strings.Repeat("x", 596) + "cänary", tool.StatusFailed, "The service answered 400 Bad Request: " + strings.Repeat("x", 596) + "[sec…"},
	} {
		result := runAgainst(t, c.write, replying(c.status, c.contentType, c.body))
		if result.Status != c.want || result.Error.Message != c.message || string(rawjson.Members(result.Output).Get("status")) != strconv.Itoa(c.status) {
			t.Errorf("%d: got %s, %q and %s", c.status, result.Status, result.Error, result.Output)
		}
	}
}

func FuzzReply(f *testing.F) {
	f.Add("application/json; charset=utf-16le", []byte("\xff\xfe1\x00"))
	f.Add("text/plain; charset=gbk", []byte("\x81"))
	f.Add("a/b+json", []byte(`{"a":"\ud800"} x`))
	f.Fuzz(func(t *testing.T, contentType string, raw []byte) {
		var reply Reply
		body := unread{bytes.NewReader(raw), int64(len(raw)), contentType}
		err := new(Endpoint).read(t.Context(), &reply, []byte(`{"body":`), body, new(tool.Call), -1)
		if err != nil || !isJSON(append(reply.framed, '}')) {
			t.Fatalf("%q is not JSON: %v", reply.framed, err)
		}
	})
}

func BenchmarkAPITool(b *testing.B) {
	for _, kib := range []int{1, 48} {
		b.Run(strconv.Itoa(kib)+"KiB", func(b *testing.B) {
			const row = `{"id":12345,"name":"A customer's name","email":"someone@example.com","ok":true},`
			body := "[" + strings.Repeat(row, kib<<10/len(row)) + "0]"
			base := serve(b, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				_, _ = io.WriteString(w, body)
			})
			runner := runnerFor(b, `{"url":"`+base+`/small","query":{"q":"{q}"},"headers":{"Authorization":"Bearer {key}"}}`, `{"q":""}`)
			call := callWith(`{"q":"hello"}`)
			call.Gate, call.Memory = loopback(b), budget.New(1<<30).Lease()
			b.ReportAllocs()
			for b.Loop() {
				if result, err := runner.Run(b.Context(), call); err != nil || result.Output.Kind() != '{' {
					b.Fatal(result, err)
				}
				call.Memory.Release()
			}
		})
	}
}

func FuzzBothValidatorsAgree(f *testing.F) {
	for _, seed := range []string{`{"a":[1,-0.5e+3,true,null,"é\n"],"a":2}`, ` 1 `, `01`, `[1,]`, "\"\xff\"", "\"\t\"", `"\ud800"`, `1 2`, ``, `-`, `"\x"`, "1\x00",
		strings.Repeat("[", 10000) + strings.Repeat("]", 10000), strings.Repeat("[", 10001) + strings.Repeat("]", 10001), strings.Repeat(`{"":`, 10001) + "1" + strings.Repeat("}", 10001)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		if want := jsontext.Value(raw).IsValid(jsontext.AllowDuplicateNames(true)); isJSON(raw) != want {
			t.Fatalf("%q is valid: %t", raw, want)
		}
	})
}
