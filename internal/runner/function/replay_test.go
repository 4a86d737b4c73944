package function_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

// fakeTools answers "echo" with its input, after a while. "ask" waits for a person, who has always approved by
// the time that it is read again.
type fakeTools struct {
	mu     sync.Mutex
	inputs []string
}

func (f *fakeTools) run(t *testing.T, runner tool.Runner, input string, resumed *tool.Suspension) tool.Result {
	call := func(_ context.Context, name string, input jsontext.Value) tool.Answer {
		f.mu.Lock()
		f.inputs = append(f.inputs, string(input))
		f.mu.Unlock()
		time.Sleep(rand.N(2 * time.Millisecond))
		switch name {
		case "ask":
			return tool.Answer{Status: tool.StatusPending, ExecutionID: string(input)}
		case "echo":
			return tool.Answer{Status: tool.StatusSucceeded, Output: input}
		}
		return tool.Answer{Status: tool.StatusFailed, Code: "BROKEN", Message: "It broke.", ExecutionID: "e1"}
	}
	reread := func(_ context.Context, id string) tool.Answer {
		return tool.Answer{Status: tool.StatusSucceeded, Output: jsontext.Value(id)}
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	inner := &tool.Inner{Call: call, Reread: reread, Resumed: resumed}
	result, err := runner.(tool.CodeRunner).RunWith(ctx, newCall(t, input), inner)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// runThrough resumes code for as long as it waits.
func (f *fakeTools) runThrough(t *testing.T, runner tool.Runner, input string) (result tool.Result, waits int) {
	for ; ; waits++ {
		if result = f.run(t, runner, input, result.Suspension); result.Status != tool.StatusPending {
			return result, waits
		}
	}
}

// randomExpression gives a promise that adds to `seen` what could differ in another run.
func randomExpression(random *rand.Rand, depth int) string {
	leaves := []string{
		`Math.random()`, `Date.now()`, `new Date().toISOString()`, `Date()`, `performance.now()`, `crypto.randomUUID()`,
		`crypto.getRandomValues(new Uint8Array(3)).join()`, `new Intl.DateTimeFormat("en", {timeStyle: "medium"}).format()`,
		`new Promise((done) => setTimeout(() => done(Date.now()), Math.random() * 4))`,
		`fetch(base + "?" + ++sent).then((r) => r.text())`,
		`fetch(base + "?" + ++sent, {method: "POST", body: new FormData()}).then((r) => r.text())`,
		`fetch(base + "?aborted", {signal: AbortSignal.timeout(1)}).then(() => "in time", (error) => error.name)`,
		`tools.call("echo", {n: ++sent, r: Math.random()})`, `tools.call("ask", {n: ++sent})`,
		`tools.call("broken", {n: ++sent}).catch((error) => error.code)`,
		`(() => { const end = Date.now() + 2; while (Date.now() < end); return end })()`,
	}
	if depth == 0 || random.IntN(4) == 0 {
		return "see(" + leaves[random.IntN(len(leaves))] + ")"
	}
	parts := []string{randomExpression(random, depth-1), randomExpression(random, depth-1), randomExpression(random, depth-1)}
	if random.IntN(3) == 0 {
		return "(async () => { await " + strings.Join(parts, "; await ") + " })()"
	}
	return "see(Promise." + []string{"all", "race"}[random.IntN(2)] + "([" + strings.Join(parts, ", ") + "]))"
}

func TestAReplayGivesWhatTheFirstRunSaw(t *testing.T) {
	t.Parallel()
	var requests sync.Map
	var answers atomic.Int32
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, again := requests.LoadOrStore(r.RequestURI, true); again && r.URL.RawQuery != "aborted" {
			t.Errorf("%s was sent twice", r.RequestURI)
		}
		time.Sleep(rand.N(2 * time.Millisecond))
		fmt.Fprint(w, answers.Add(1))
	}))
	defer service.Close()
	for seed := range uint64(40) {
		// The last call carries all that was seen. Its answer is the first run's, and `seen` is the replay's.
		code := `const atLoad = Math.random();
			export default async function main({inputVars: {base}, tools}) {
				let sent = 0;
				const seen = [atLoad], see = async (value) => { value = await value; seen.push(value); return value };
				await ` + randomExpression(rand.New(rand.NewPCG(seed, 18)), 3) + `;
				const now = JSON.stringify(seen);
				return {outputVars: {same: (await tools.call("ask", {now})).now === now}};
			}`
		if seed%2 == 0 { // a worker keeps an image of this one
			code = strings.Replace(code, "Math.random()", "0", 1)
		}
		tools := new(fakeTools)
		result, waits := tools.runThrough(t, prepare(t, shared, code), fmt.Sprintf(`{"base":"%s/%d"}`, service.URL, seed))
		if got := outputVars(t, result); got != `{"same":true}` || waits == 0 {
			t.Errorf("seed %d gave %s after %d waits", seed, got, waits)
		}
		made := map[string]bool{}
		for _, input := range tools.inputs {
			if made[input] {
				t.Errorf("seed %d called a tool twice with %s", seed, input)
			}
			made[input] = true
		}
	}
}

func TestAReplayThatGoesAnotherWaySendsNothing(t *testing.T) {
	t.Parallel()
	runner := prepare(t, shared, `export default async ({inputVars: {way}, tools}) => {
		if (way === "ends") return;
		await tools.call("echo", {way});
		await tools.call("ask");
		await tools.call("echo");
	}`)
	suspension := new(fakeTools).run(t, runner, `{"way":"first"}`, nil).Suspension
	for _, way := range []string{"other", "ends"} {
		tools := new(fakeTools)
		result := tools.run(t, runner, `{"way":"`+way+`"}`, suspension)
		if result.Error == nil || !strings.Contains(result.Error.Message, "did not do what it had done") || tools.inputs != nil {
			t.Errorf("%s: %s, %v, after the calls %q", way, result.Status, result.Error, tools.inputs)
		}
	}
}

func TestScripts(t *testing.T) {
	t.Parallel()
	runner := shared.ScriptRunner(&tool.Definition{Kind: tool.KindScript})
	for code, want := range map[string]string{
		`return (await tools.call("ask", {id: 9007199254740993n})).id // note`: `9007199254740993`,
		`tools.call("ask")`: `succeeded`,
		`try { await tools.call("broken") } catch (e) { return [e.status, e.code, e.executionId] }`: `["failed","BROKEN","e1"]`,
		"const a = 1;\nawait tools.call('broken');":                                                 "ToolError: broken: It broke.",
		"const a = 1;\n  await tools.call('broken'); // two":                                        "at line 2: await tools.call('broken'); // two",
		"\n\nnull.x":                                                   "at line 3: null.x",
		"let a = 1;\nconst b: number = 2;":                             "at line 2: const b: number",
		"if (true) {\nreturn 1":                                        "at line 2",
		`tools.call("broken"); return 1`:                               "It broke.",
		`async () => { return 1 }`:                                     "Write the body of a function",
		`return [tools.call("echo")]`:                                  "Promise.all",
		`await tools.call("echo", {a: (async () => 1)()})`:             "The input a is a promise",
		`await fetch("http://127.0.0.1:1")`:                            "a script cannot fetch",
		`for (;;) await tools.call("echo")`:                            "limit of 100 calls",
		`await Promise.all([tools.call("ask"), tools.call("broken")])`: "It broke.",
		`const text = "x".repeat(9 << 20); for (const n of [1, 2, 3, 4]) await tools.call("echo", {text}); await tools.call("ask")`: "32 MiB",
	} {
		result, _ := new(fakeTools).runThrough(t, runner, `{"code":`+string(rawjson.Quote(code))+`}`)
		got := fmt.Sprint(result.Status, " ", string(result.Output))
		if result.Error != nil {
			got = result.Error.Message
		}
		if !strings.Contains(got, want) || strings.Contains(got, "errand-bundle") {
			t.Errorf("%s\ngave %s\nwant %s", code, got, want)
		}
	}
}
