package httpcall

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/egress"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

// fataler is a *testing.T, a *testing.B or a *rapid.T.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must[T any](value T, err error) func(fataler) T {
	return func(t fataler) T {
		t.Helper()
		if err != nil {
			t.Fatalf("%v", err)
		}
		return value
	}
}

func decode[T any](t fataler, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

// define declares every key of input, and the secret key where the tool uses it.
func define(t fataler, written, input string) (*tool.Definition, error) {
	t.Helper()
	def := &tool.Definition{Name: "test", Kind: tool.KindAPI}
	for _, member := range rawjson.Members(jsontext.Value(input)) {
		def.Inputs = append(def.Inputs, tool.Input{Name: member.Name})
	}
	if strings.Contains(written, "{key}") {
		def.Secrets = map[string]string{"key": "shop_key"}
	}
	return def, CompileAPITool(def, decode[APITool](t, written), []string{"base", "region"})
}

func runnerFor(t fataler, written, input string) *apiRunner {
	t.Helper()
	runner, _ := must(Runner(must(define(t, written, input))(t)))(t).(*apiRunner)
	return runner
}

func callWith(input string) *tool.Call {
	return &tool.Call{
		Input:     jsontext.Value(input),
		Secrets:   map[string]string{"key": "k/e y"},
		Variables: map[string]string{"base": "https://api.test/v1/", "region": "eu"},
	}
}

// build makes an API tool's request without sending it.
func build(t fataler, written, input string) (egress.Request, error) {
	t.Helper()
	return whole(runnerFor(t, written, input).endpoint.build("", callWith(input)))
}

func buildAction(t fataler, spec, input string) (egress.Request, error) {
	t.Helper()
	return whole(must(Compile(new(decode[Request](t, spec))))(t).build("https://api.test", callWith(input)))
}

// whole reads a streamed body into Body.
func whole(request egress.Request, err error) (egress.Request, error) {
	if err == nil && request.Stream != nil {
		request.Body, err = io.ReadAll(request.Stream.Open())
	}
	return request, err
}

func loopback(t testing.TB) *egress.Gate {
	t.Helper()
	network := must(egress.New(egress.Options{AllowPrivate: []string{"127.0.0.1"}}))(t)
	t.Cleanup(network.Close)
	return network.Gate(true)
}

func serve(t testing.TB, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func replying(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = []string{contentType}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}
