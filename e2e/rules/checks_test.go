package rules

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestApplyRefusesRulesThatCannotWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.Post(v1+"/connectors/instances", rig.Object{"name": "other", "connector": "slack", "scope": "team", "credentials": rig.Object{"token": "xoxb-other"}}).Want(201)
	line := fmt.Sprint("errand.yaml:", strings.Count(manifest, "\n")+2, ":")
	for rule, want := range map[string]string{
		`rules: {name: r, tools: [shop.sned], then: deny}`:                                      "did you mean shop.send?",
		`rules: {name: r, tools: [remote.nope], then: deny}`:                                    "did you mean remote.note?",
		`rules: {name: r, tools: [other.*], then: deny}`:                                        "errand rules apply",
		`rules: {name: r, connectors: [gmail], then: deny}`:                                     "connector of no connection",
		`rules: {name: r, tools: [shop.payroll], effect: write, then: deny}`:                    "matches no tool",
		`rules: {name: r, tools: [shop.refund], when: input.amout > 1, then: deny}`:             "shop.refund has no input amout; did you mean amount?",
		`rules: {name: r, tools: [shop.*], when: input.amount > 1, then: deny}`:                 "has()",
		`rules: {name: r, tools: [chat.send_message], when: input.text.size > 1, then: deny}`:   "has no input text.size",
		`rules: {name: r, tools: [shop.send], free: [txt], then: allow}`:                        "has no input txt",
		`rules: {name: r, when: 'caller.emial == ""', then: deny}`:                              "did you mean email?",
		`rules: {name: r, when: 'ran("payrol.*", "1h")', then: deny}`:                           "payrol.* matches no tool",
		`rules: {name: r, when: 'ran("shop.*", "soon")', then: deny}`:                           "ran takes",
		`rules: {name: r, when: input.text >, then: deny}`:                                      "at character",
		`rules: {name: r, when: "", then: allow}`:                                               "must not be empty",
		`rules: {name: r, then: block}`:                                                         "allow, ask, deny",
		`rules: {name: r, then: deny, quorum: 2}`:                                               "only with then: ask",
		`rules: {name: r, then: ask, approvers: [a@acme.example], quorum: 2}`:                   "could never be met",
		`rules: {name: r, then: ask, approvers: ["*@acme.example"]}`:                            "takes no patterns",
		`limits: {name: l, per: caller, window: 1h}`:                                            "either calls",
		`limits: {name: l, per: caller, calls: 0, window: 1h}`:                                  "1 or more",
		`limits: {name: l, per: caller, calls: 1, window: hourly}`:                              "length of time",
		`limits: {name: l, tools: [shop.send], per: user, sum: input.cost, max: 1, window: 1h}`: "has no input cost",
	} {
		key, entry, _ := strings.Cut(rule, ": ")
		w.apply(key+":\n  - "+entry).Want(2, line, want)
	}
	w.apply("rules:\n  - name: r\n    tools: [shop.*]\n    when: has(input.amount) && input.amount > 1 && ran(\"other.*\", \"1h\")\n    then: deny").Want(0)

	w.apply("rules: [{name: r, callers: [group:finanse], then: deny}]").Want(0, "no group finanse")
	w.applyToWorkspace("rules: [{name: r, callers: [group:finanse], then: deny}]").Want(0, "no group finanse")

	// A workspace's rules may name what people have yet to connect, and are read as people save them.
	w.applyToWorkspace("\ufeffrules:\r\n\r\n  - {name: r, connectors: [gmail], tools: ['*.send_email'], when: size(input.to) > 9, then: deny}\r\n").Want(0, "changed")
	w.applyToWorkspace("rules:\n  - {name: r, tools: [gmail.send_email], when: size(input.too) > 9, then: deny}").Want(2, "rules.yaml:2:", "did you mean to?")
	w.Do(http.MethodPut, v1+"/rules", `{"rules":[{"name":"r","then":"deny","tools":[]}]}`).Want(400)
	w.Get(v1+"/rules").Want(200, "data.rules.0.connectors", `["gmail"]`)
}

func TestApplyRefusesApprovalSettingsThatCouldNeverMatch(t *testing.T) {
	t.Parallel()
	s := rig.Serve(t, rig.Options{})
	const project = "project: p\napiTools:\n  pay: {method: POST, url: 'https://pay.example', json: {to: '{to}', n: '{n}'}, inputs: {to: {}, n: {type: number}}, %s}"
	const connection = "project: p\nconnections:\n  chat: {connector: slack, settings: {baseUrl: '%s'}, tools: {send_message: {%s}}}"
	for setting, want := range map[string]string{
		`autoApprove: [{to: ["*@acme.test"], n: any}]`: "allow rule under rules",
		`autoApprove: [{to: any, n: ["<=100"]}]`:       "allow rule under rules",
		`autoApprove: [{to: any, n: ["5"]}]`:           "no value that this argument can have",
		`autoApprove: [{too: any}]`:                    "did you mean to?",
		`allow: ["*@acme.test"]`:                       "rule under rules",
		`allow: ["@acme.test"]`:                        "rule under rules",
	} {
		s.Write(rig.Files{"errand.yaml": fmt.Sprintf(project, setting)})
		s.CLI("apply").Want(2, "errand.yaml:3:", want)
	}
	s.Write(rig.Files{"errand.yaml": fmt.Sprintf(connection, startService(t).URL, `autoApprove: [{channel: ["team-*"], text: any}]`)})
	s.CLI("apply").Want(2, "errand.yaml:3", "allow rule under rules")
	s.Write(rig.Files{"errand.yaml": fmt.Sprintf(project, `autoApprove: [{to: ["SELECT * FROM a", "a@acme.test"], n: [5, 1.5]}]`)})
	s.CLI("apply").Want(0)
}

func TestARuleOnADescriptionIsCheckedAtTheFirstApply(t *testing.T) {
	t.Parallel()
	s := rig.Serve(t, rig.Options{Args: rig.AllowLoopback(), Files: rig.Files{
		"errand.yaml": "project: p\nconnections: {books: {connector: openapi, settings: {spec: books.json, baseUrl: '" + startService(t).URL +
			"'}}}\nrules: [{name: r, tools: [books.remov], then: deny}]",
		"books.json": `{"openapi":"3.1.0","info":{"title":"Books","version":"1"},"paths":{"/books":{"delete":{"operationId":"remove"}}}}`,
	}})
	s.CLI("apply").Want(2, "errand.yaml:3", "did you mean books.remove?")
}

func TestTryingRulesOnHistory(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	agent := automation(w.Client, "agent")
	ran(agent.Run("shop.refund", refund("a", 5)))
	big := ran(agent.Run("shop.refund", refund("b", 500))).Text("data.id")
	long := ran(agent.Run("shop.refund", refund(strings.Repeat("long", 900), 500))).Text("data.id")
	waits(agent.Run("shop.gated", text("routine")))
	ran(agent.Run("shop.send", text("before")))
	ran(agent.Run("shop.payroll", nil))
	ran(agent.Run("shop.payroll", nil))
	ran(agent.Run("shop.send", text("after")))
	agent.Run("shop.send", nil).Want(400)

	w.apply(`
rules:
  - {name: big, tools: [shop.refund], when: input.amount > 100, then: ask}
  - {name: routine, tools: [shop.gated], when: 'input.text == "routine"', then: allow}
  - {name: inside, tools: [shop.send], when: 'ran("shop.payroll", "1h")', then: deny}
limits: [{name: once, tools: [shop.payroll], per: caller, calls: 1, window: 1h}]
`).Want(0)
	w.CLI("diff").Want(0, "added    rule big", "input.amount > 100")
	w.CLI("rules", "try", "--since", "7d").Want(0, big, "allow -> ask (big)", "ask -> allow (routine)", "allow -> deny (inside)", "allow -> deny (once)",
		long+" ", "too long to be kept whole", "4 of 7 calls would be decided otherwise. 1 more could not be judged.")
	ran(agent.Run("shop.refund", refund("the draft is not live", 500)))
	w.Write(rig.Files{"rules.yaml": "rules: [{name: bots, callers: [agent], tools: [shop.send], then: deny}]"})
	w.CLI("rules", "try", "rules.yaml").Want(0, "2 of ", "(bots)")
}
