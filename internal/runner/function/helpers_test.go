package function_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/egress"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/redact"
	"github.com/errand-run/errand/internal/runner/function"
	"github.com/errand-run/errand/internal/tool"
)

var shared *function.Pool

func TestMain(m *testing.M) {
	if function.IsWorker() {
		function.RunWorker()
		return
	}
	shared = function.NewPool(function.Options{})
	code := m.Run()
	shared.Close()
	os.Exit(code)
}

func writeFiles(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func prepareSource(t testing.TB, pool *function.Pool, source function.Source) tool.Runner {
	t.Helper()
	compiled, err := function.Compile(source)
	if err != nil {
		t.Fatal(err)
	}
	runner, err := pool.Runner(&tool.Definition{Name: "f", Kind: tool.KindFunction, Paths: []string{"success"}, Spec: compiled.Spec})
	if err != nil {
		t.Fatal(err)
	}
	return runner
}

func prepare(t testing.TB, pool *function.Pool, code string) tool.Runner {
	t.Helper()
	return prepareSource(t, pool, function.Source{Dir: writeFiles(t, map[string]string{"main.js": code}), File: "main.js"})
}

// newCall may reach the test's own loopback listeners.
func newCall(t testing.TB, input string) *tool.Call {
	t.Helper()
	network, err := egress.New(egress.Options{AllowPrivate: []string{"127.0.0.1"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(network.Close)
	return &tool.Call{Workspace: "w", Input: jsontext.Value(input), Gate: network.Gate(true), Mask: redact.New(), BeforeWrite: func() error { return nil }}
}

func run(t testing.TB, runner tool.Runner, call *tool.Call) tool.Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	result, err := runner.Run(ctx, call)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// outputVars is what a call that must succeed returned.
func outputVars(t testing.TB, result tool.Result) string {
	t.Helper()
	if result.Status != tool.StatusSucceeded {
		t.Fatalf("status %s: %v", result.Status, result.Error)
	}
	output, err := rawjson.ParseObject(result.Output)
	if err != nil {
		t.Fatal(err)
	}
	return string(output.Get("outputVars"))
}
