package rules

import (
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestWhatCodeReadBeforeItsWaitCountsAfterIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `rules: [{name: inside, tools: [shop.send], when: 'ran("shop.payroll", "1s")', then: deny}]`)
	code := w.Post(v1+"/scripts", rig.Object{"code": `const pay = await tools.call("shop.payroll", {})
		await tools.call("shop.gated", {text: "pause"})
		await tools.call("shop.send", {text: pay.body.holder})`})
	path := waits(code)
	rig.Eventually(t, "the run to leave the rule's span", func() bool {
		return w.Post(v1+"/decisions", rig.Object{"tool": "shop.send", "input": text("x")}).Text("data.decision") == "allow"
	})
	ran(w.Post(v1+"/executions/"+code.Text("data.waitsFor")+"/approve", nil))
	w.Get(path+"?wait=30").Want(200, "data.status", "unknown").Mentions("data.error.message", "rule inside denies")
	w.wantSent("Ana", 0)
}

func TestReadingAnErrorCountsForTheToolsThatRan(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `rules: [{name: inside, tools: [shop.send], when: 'ran("shop.payroll", "1h")', then: deny}]`)
	const code = `throw new Error((await tools.call("shop.payroll", {})).body.card)`
	id := w.Post(v1+"/scripts", rig.Object{"code": code}).Want(200, "data.status", "failed").Text("data.id")
	for name, path := range map[string]string{"list": "/executions", "record": "/executions/" + id, "feed": "/events"} {
		reader := w.join(name, "admin")
		reader.Get(v1 + "/executions?status=succeeded").Want(200)
		wouldBe(reader, "allow", "shop.send", text("x"))
		reader.Get(v1+path).Want(200).Mentions("@this", "4242 4242")
		wouldBe(reader, "deny", "shop.send", text("x"))
	}
}

func TestAQuorumThatCannotBeMetSaysSo(t *testing.T) {
	onBothStores(t, bigRefunds, func(_ *testing.T, w *world) {
		ana, bo := w.join("ana", "member"), w.join("bo", "member")
		w.join("cy", "member")
		w.group("finance", "ana", "bo")
		call := waits(automation(ana, "assistant").Run("shop.refund", refund("big", 500)))
		ana.Get(call).Want(200).Mentions("data.approval.needs.0.hint", "1 of the 2 needed")
		bo.CLI("approvals").Want(0, "Too few people")
		w.group("finance", "ana", "bo", "cy")
		ana.Get(call).Want(200).Lacks("Too few")
	})
}
