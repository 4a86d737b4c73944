package rules

import (
	"cmp"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestMainBindsAToolThatNeedsNoSecretAndGoesToTheSamePlace(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `
rules: [{name: no-relay, tools: [shop.relay], then: deny}]
limits: [{name: reads, tools: [shop.payroll], per: workspace, calls: 3, window: 1h}]
hide: [{tools: [shop.payroll], kinds: [card]}]
`)
	call := func(name, environment, version string, input rig.Object) *rig.Response {
		return w.Post(v1+"/executions",
			rig.Object{"tool": name, "environment": cmp.Or(environment, "main"), "version": cmp.Or(version, "published"), "input": input})
	}
	payroll := func(environment, version string) *rig.Response {
		return call("shop.payroll", environment, version, rig.Object{})
	}
	const card = "data.output.body.card"
	ran(payroll("main", "draft")).Want(200, card, "[hidden]") // counted once, though draft and release have the limit

	w.CLI("env", "create", "staging").Want(0)
	w.apply("").Want(0)
	w.apply("", "--env", "staging", "--publish").Want(0)
	ran(payroll("main", "draft")).Want(200, card, "[hidden]")
	ran(payroll("staging", "published")).Want(200, card, "[hidden]")
	payroll("staging", "published").Want(429, "error.rule", "reads")
	payroll("main", "published").Want(429, "error.rule", "reads")
	call("shop.relay", "staging", "published", text("x")).Want(403, "error.rule", "no-relay")

	sandbox := "environments: {staging: {variables: {base: " + w.service.URL + "/sandbox}}}"
	w.apply(sandbox, "--env", "staging", "--publish").Want(0)
	ran(payroll("staging", "published")).Want(200, card, "4242 4242 4242 4242")

	w.apply("", "--publish").Want(0)
	ran(call("shop.relay", "staging", "published", text("x")))
}

func TestTheListOfRulesSaysWhoIsAsked(t *testing.T) {
	t.Parallel()
	newWorld(t, `
rules: [{name: two, tools: [shop.send], then: ask, approvers: [group:finance], quorum: 2}]
limits: [{name: few, tools: [shop.send], per: caller, calls: 3, window: 1h, then: ask}]
`).CLI("rules", "list").Want(0, "needs 2 approvals from group:finance", "past it, needs approval")
}
