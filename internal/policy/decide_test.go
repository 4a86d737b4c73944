package policy

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

var (
	mail  = Tool{Name: "mail.send", Connector: "gmail"}
	gated = tool.Terms{RequiresApproval: true}
	noon  = time.Date(2030, 1, 31, 12, 0, 0, 0, time.UTC)
	ana   = Caller{Kind: KindPerson, Name: "ana@acme.example", Email: "ana@acme.example", Role: "member", Groups: []string{"finance"}}
)

type fataler interface{ Fatal(...any) }

func compiled(t fataler, set Set) *Compiled {
	rules, err := Compile(set, "test")
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

func factsFor(input string) *Facts {
	return &Facts{Caller: ana, Effect: tool.EffectWrite, Environment: "main", Now: noon, CanWait: true,
		Given: jsontext.Value(input), Input: jsontext.Value(input)}
}

func decide(t fataler, terms tool.Terms, facts *Facts, rules ...Rule) Decision {
	return Bind(mail, nil, Release{Rules: compiled(t, Set{Rules: rules}), Terms: terms}).Decide(facts)
}

func when(name string, then Outcome, condition string, free ...string) Rule {
	return Rule{Name: name, Then: then, Scope: Scope{When: condition}, Free: free}
}

func TestAnAllowRuleLetsNothingSlipBy(t *testing.T) {
	const own = `addresses(input.to).all(a, a.endsWith("@acme.example"))`
	for _, c := range []struct {
		when, free, input string
		want              Outcome
	}{
		{own, "subject", `{"to":"bo@acme.example","subject":"Hi"}`, Allow},
		{own, "", `{"to":["Bo <BO@ACME.example>", "\"Ng, Cy\" <cy@acme.example>"]}`, Allow},
		{own, "subject", `{"to":"bo@acme.example","bcc":"spy@evil.example"}`, Ask},
		{own, "", `{"to":"bo@acme.example","bcc":[]}`, Ask},
		{own, "", `{"to":"spy@evil.example, bo@acme.example"}`, Ask},
		{own, "", `{"to":"spy@evil.example; bo@acme.example"}`, Ask},
		{own, "", `{"to":"\"bo@acme.example\" <spy@evil.example>"}`, Ask},
		{own, "", `{"to":"spy@evil.example (bo@acme.example)"}`, Ask},
		{own, "", `{"to":"team: spy@evil.example, bo@acme.example;"}`, Ask},
		{own, "", `{"to":"bo@acme.example\r\nBcc: spy@evil.example"}`, Ask},
		{own, "", `{"to":[]}`, Ask},
		{own, "", `{"to":""}`, Ask},
		{own, "", `{"to":null}`, Ask},
		{own, "", `{"to":[["spy@evil.example"]]}`, Ask},
		{own, "", `{}`, Ask},
		{`addresses(input.to) == ["k@acme.example"]`, "", "{\"to\":\"\u212a@acme.example\"}", Ask},

		{`input.amount <= 100`, "", `{"amount":19.99}`, Allow},
		{`input.amount <= 100`, "", `{"amount":1e2}`, Allow},
		{`input.amount <= 100`, "", `{"amount":1e5}`, Ask},
		{`input.amount <= 100`, "", `{"amount":100.00000000000000000001}`, Ask},
		{`input.amount <= 100`, "", `{"amount":"5"}`, Ask},
		{`input.id == 9007199254740992`, "", `{"id":9007199254740993}`, Ask},
		{`input.id == 9007199254740993`, "", `{"id":9007199254740993}`, Allow},
		{`input.id > 0`, "", `{"id":99999999999999999999999}`, Ask},

		{`input.message.to == "bo"`, "", `{"message":{"to":"bo"}}`, Allow},
		{`input.message.to == "bo"`, "", `{"message":{"to":"bo","bcc":"spy"}}`, Ask},
		{`input.message.to == "bo"`, "message.body", `{"message":{"to":"bo","body":{"any":["thing"]}}}`, Allow},
		{`input.message.to == "bo"`, "message.body", `{"message":{"to":"bo"},"message.body":1}`, Ask},
		{`input["message"].?to.orValue("") == "bo"`, "", `{"message":{"to":"bo"}}`, Allow},
		{`input.message == {"to": "bo"}`, "", `{"message":{"to":"bo"}}`, Allow},
		{`size(input.message) == 1`, "", `{"message":{"bcc":"spy"}}`, Ask},
		{`size(input) == 1`, "", `{"bcc":"spy"}`, Ask},
		{`has(input.bcc)`, "", `{"bcc":"spy"}`, Ask},
		{`input.to[0] == "bo"`, "", `{"to":["bo","spy"]}`, Ask},
		{`input.items.all(i, i.price < 9)`, "items.name", `{"items":[{"price":1,"name":"a"},{"price":2}]}`, Allow},
		{`input.items.all(i, i.price < 9)`, "", `{"items":[{"price":1},{"price":2,"shipTo":"spy"}]}`, Ask},
		{`cel.bind(m, input.message, m.to == "bo")`, "", `{"message":{"to":"bo"}}`, Allow},
		{`[{"bcc": 1}].all(input, input.bcc == 1)`, "", `{"bcc":"spy"}`, Ask},
		{"", "", `{}`, Allow},
		{"", "", `{"to":"bo"}`, Ask},
	} {
		if got := decide(t, gated, factsFor(c.input), when("r", Allow, c.when, strings.Fields(c.free)...)); got.Outcome != c.want {
			t.Errorf("%s with %s: %s, want %s", c.when, c.input, got.Outcome, c.want)
		}
	}
}

func TestWhatARuleSees(t *testing.T) {
	facts := factsFor(`{}`)
	facts.Ran = map[string]time.Time{"payroll.list": noon.Add(-30 * time.Minute)}
	for condition, want := range map[string]Outcome{
		`tool.name == "mail.send" && tool.connector == "gmail" && tool.effect == "write"`:  Deny,
		`"finance" in caller.groups && caller.role == "member" && caller.kind == "person"`: Deny,
		`environment == "main" && now.getHours("UTC") == 12`:                               Deny,
		`ran("payroll.*", "1h")`:  Deny,
		`ran("payroll.*", "10m")`: Allow,
		`ran("crm.*", "7d")`:      Allow,
	} {
		got := decide(t, tool.Terms{}, facts, when("r", Deny, condition))
		if got.Outcome != want || got.Refusal != nil && strings.Contains(got.Refusal.Message, "worked out") {
			t.Errorf("%s: %+v, want %s", condition, got, want)
		}
	}
}

func TestWhomARuleCovers(t *testing.T) {
	agent := Caller{Kind: KindAgent, Name: "billing", Email: "bo@acme.example", Role: "member"}
	app := Caller{Kind: KindAutomation, Name: "billing", User: "ana@acme.example"}
	for _, c := range []struct {
		entry           string
		caller          Caller
		denies, loosens bool
	}{
		{"Group:Finance", ana, true, true}, {"group:finance", agent, false, false},
		{"*@acme.example", agent, true, true}, {"member", agent, true, true}, {"guest", ana, false, false},
		{"admin", Caller{Role: "owner"}, true, true}, {"bill*", app, true, true},
		// These names are the caller's own choice.
		{"billing", agent, true, false}, {"ana@acme.example", app, true, false},
	} {
		facts := factsFor(`{}`)
		facts.Caller = c.caller
		rule := Rule{Name: "r", Then: Deny, Scope: Scope{Callers: []string{c.entry}}}
		denies := decide(t, gated, facts, rule).Outcome == Deny
		rule.Then = Allow
		if loosens := decide(t, gated, facts, rule).Outcome == Allow; denies != c.denies || loosens != c.loosens {
			t.Errorf("%s for %+v: denies %t, loosens %t", c.entry, c.caller, denies, loosens)
		}
	}
}

func TestRulesOnlyTightenWhereTheyMust(t *testing.T) {
	allow, ask := when("free", Allow, ""), Rule{Name: "two", Then: Ask, Asking: Asking{Approvers: []string{"group:finance"}, Quorum: 2}}
	only := func(rule Rule) *Compiled { return compiled(t, Set{Rules: []Rule{rule}}) }
	personal := Tool{Name: "mail.send", Personal: true}
	if got := Bind(personal, only(allow), Release{Terms: gated}).Decide(factsFor(`{}`)); got.Outcome != Ask {
		t.Errorf("an allow lifted the approval of a personal connection: %+v", got)
	}
	if got := Bind(personal, only(ask), Release{}).Decide(factsFor(`{}`)); !got.Needs[0].SameAs(Need{Rule: "two", Quorum: 1, Self: true}) {
		t.Errorf("a personal connection needs %+v", got.Needs)
	}
	for _, draft := range []Rule{allow, ask} {
		got := Bind(mail, nil, Release{Rules: only(draft), Terms: gated}, Release{Terms: gated}).Decide(factsFor(`{}`))
		if !slices.ContainsFunc(got.Needs, Usual.SameAs) {
			t.Errorf("a draft's %s replaced main's approval: %+v", draft.Then, got)
		}
	}
	compatible, unstated := factsFor(`{}`), factsFor(`{}`)
	compatible.CanWait, unstated.Effect = false, tool.EffectUnstated
	allow.Effect = tool.EffectRead
	if decide(t, gated, compatible, when("free", Allow, "")).Outcome != Ask || decide(t, gated, unstated, allow).Outcome != Ask {
		t.Error("an allow lifted an approval on a route that cannot wait, or for a function of unknown effect")
	}
}

func TestARuleThatRunsTooLongIsStopped(t *testing.T) {
	const cubic = `input.n.all(a, input.n.all(b, input.n.all(c, a + b + c >= 0)))`
	facts := factsFor(`{"n":[` + strings.Repeat("1,", 2000) + `1]}`)
	if got := decide(t, tool.Terms{}, facts, when("r", Deny, "!"+cubic)); got.Outcome != Deny || !strings.Contains(got.Refusal.Message, "too much work") {
		t.Errorf("got %+v", got)
	}
	if got := decide(t, gated, facts, when("r", Allow, cubic)); got.Outcome != Ask {
		t.Errorf("got %+v", got)
	}
}

func TestSumsAreExact(t *testing.T) {
	limit := Limit{Name: "l", Per: PerWorkspace, Sum: "input.amount", Max: jsontext.Value("0.3"), Window: "1h"}
	p := Bind(mail, compiled(t, Set{Limits: []Limit{limit}}), Release{})
	var history History
	for i, c := range []struct {
		input string
		want  Outcome
	}{
		{`{"amount":0.1}`, Allow}, {`{"amount":-5}`, Allow}, {`{"amount":0.21}`, Deny}, {`{}`, Deny}, {`{"amount":"0"}`, Deny},
		{`{"amount":1e999}`, Deny}, {`{"amount":2e-1}`, Allow}, {`{"amount":1e-300}`, Deny},
	} {
		facts := factsFor(c.input)
		got := history.Decide(p, facts)
		if got.Outcome == Allow {
			history.Count(facts, got)
		}
		if got.Outcome != c.want {
			t.Errorf("call %d, %s: %s", i, c.input, got.Outcome)
		}
	}
	if got := Decimal(big.NewRat(2999, 100)); string(got) != "29.99" {
		t.Errorf("got %s", got)
	}
}

var (
	conditions = rapid.SampledFrom([]string{"", "true", "false", "input.amount > 100", "input.amount <= 100", "has(input.to)",
		`addresses(input.to).all(a, a.endsWith("@acme.example"))`, `!has(input.amount) || input.amount < 5`, `ran("a.*", "1h")`})
	inputs = rapid.Custom(func(t *rapid.T) string {
		var given rawjson.Object
		for _, name := range []string{"amount", "to", "bcc"} {
			if value := rapid.SampledFrom([]string{"", "", "5", "1e5", "19.99", "9007199254740993.5", `"bo@acme.example"`,
				`["spy@evil.example"]`, "[]", "null", `{"x":1}`}).Draw(t, name); value != "" {
				given = append(given, rawjson.Member{Name: name, Value: jsontext.Value(value)})
			}
		}
		return string(given.JSON())
	})
)

func drawRule(t *rapid.T, name string, outcomes ...Outcome) Rule {
	rule := when(name, rapid.SampledFrom(outcomes).Draw(t, "then"), conditions.Draw(t, "when"))
	rule.Tools = rapid.SampledFrom([][]string{nil, {"mail.*"}, {"pay.*"}}).Draw(t, "tools")
	switch rule.Then {
	case Allow:
		rule.Free = rapid.SliceOfN(rapid.SampledFrom([]string{"amount", "to", "bcc"}), 0, 3).Draw(t, "free")
	case Ask:
		rule.Quorum = rapid.IntRange(0, 3).Draw(t, "quorum")
	}
	return rule
}

func TestPropertiesOfEverySetOfRules(t *testing.T) {
	strictness := map[Outcome]int{Allow: 0, Ask: 1, Deny: 2}
	property := rapid.MakeFuzz(func(t *rapid.T) {
		var rules []Rule
		for i := range rapid.IntRange(0, 5).Draw(t, "rules") {
			rules = append(rules, drawRule(t, fmt.Sprint("r", i), Allow, Ask, Deny))
		}
		terms, facts := tool.Terms{RequiresApproval: rapid.Bool().Draw(t, "gated")}, factsFor(inputs.Draw(t, "input"))
		before := decide(t, terms, facts, rules...)

		shuffled := decide(t, terms, facts, rapid.Permutation(rules).Draw(t, "order")...)
		if shuffled.Outcome != before.Outcome || shuffled.Rule != before.Rule || !slices.EqualFunc(shuffled.Needs, before.Needs, Need.SameAs) {
			t.Fatalf("order changed %+v into %+v", before, shuffled)
		}
		added := drawRule(t, "added", Ask, Deny)
		after := decide(t, terms, facts, append(rules, added)...)
		lostNeed := slices.ContainsFunc(before.Needs, func(n Need) bool { return n.Rule != "" && !slices.ContainsFunc(after.Needs, n.SameAs) })
		if strictness[after.Outcome] < strictness[before.Outcome] || after.Outcome == Ask && lostNeed {
			t.Fatalf("adding %+v changed %+v into %+v", added, before, after)
		}
		if added.When != "" && !slices.Contains(added.Tools, "pay.*") {
			condition, _ := compileCondition(added.When)
			j := judging{Policy: &Policy{lookbacks: condition.lookbacks}, facts: facts}
			if _, err := condition.Bool(j.values()); err != nil {
				loosened := decide(t, gated, facts, when("r", Allow, added.When, "amount", "to", "bcc"))
				if after.Outcome == Allow || loosened.Outcome == Allow {
					t.Fatalf("%s cannot be judged (%v), and was allowed", added.When, err)
				}
			}
		}
	})
	random := rand.NewChaCha8([32]byte{1})
	for range 600 {
		choices := make([]byte, 2048)
		_, _ = random.Read(choices)
		property(t, choices)
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`{"rules":[{"name":"r","then":"allow","when":"input.a.all(x, x.b > 1) && ran('a.*', '1h')","free":["c.d"]}]}`, `{"a":[{"b":2}]}`)
	f.Add(`{"limits":[{"name":"l","per":"input","sum":"input.a","max":1e3,"window":"1d"}]}`, `{"a":1.5}`)
	f.Add(`{"rules":[{"name":"r","then":"ask","when":"input.a > 1"}]}`, `{"properties":{"a":{"$ref":"#"}},"anyOf":[{"items":{}}]}`)
	f.Fuzz(func(t *testing.T, written, input string) {
		var set Set
		if json.Unmarshal([]byte(written), &set) != nil || tool.CheckJSON(jsontext.Value(input)) != nil {
			return
		}
		rules, err := Compile(set, "")
		if err != nil {
			return
		}
		rules.Check(Inventory{Tools: []Tool{{Name: "mail.send", Schema: jsontext.Value(input)}}})
		got := new(History).Decide(Bind(mail, rules, Release{Terms: gated}), factsFor(input))
		if (got.Outcome == Deny) != (got.Refusal != nil) || (got.Outcome == Ask) != (len(got.Needs) > 0) {
			t.Fatalf("the decision %+v contradicts itself", got)
		}
	})
}

func BenchmarkThreeConditions(b *testing.B) {
	rules := []Rule{when("a", Deny, `input.amount > 1000`), when("b", Ask, `input.currency != "usd"`), when("c", Deny, `caller.role == "guest"`)}
	p, facts := Bind(mail, compiled(b, Set{Rules: rules}), Release{}), factsFor(`{"amount":5,"currency":"usd"}`)
	b.ReportAllocs()
	for b.Loop() {
		p.Decide(facts)
	}
}
