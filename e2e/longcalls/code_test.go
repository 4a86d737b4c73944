package longcalls

import (
	"path"
	"sync"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

// withChain adds a function with little time of its own, which calls each tool in turn with that tool's name as id.
func withChain(w *world) *world {
	w.Write(rig.Files{
		"errand.yaml": w.Options.Files["errand.yaml"] + `
functions:
  chain:
    file: chain.js
    inputs: {names: {type: json}}
    timeout: 3s
    uses: [shop.report, shop.export, shop.gated]
`,
		"chain.js": `export default async function main({inputVars: {names}, tools}) {
  const done = [];
  for (const id of names) done.push((await tools.call("shop." + id, {id})).body.done);
  return {outputVars: {done: done.join()}};
}`,
	})
	w.CLI("apply", "--publish").Want(0)
	return w
}

func (w *world) startChain(names ...string) string {
	w.t.Helper()
	started := w.Run("shop.chain", rig.Object{"names": names}).
		Want(202, "data.status", "running", "data.approvalUrl", nil)
	return v1 + "/executions/" + started.Text("data.id")
}

func TestCodeWaitsForALongCallThroughAStop(t *testing.T) {
	w := withChain(newWorld(t))
	chain := w.startChain("report", "export")
	w.Get(chain+"?wait=3").Want(200, "data.status", "running", "data.mayStop", true)
	w.Get(v1+"/executions?status=running").Want(200, "data.#", 2)
	w.Get(v1+"/executions?status=pending_approval").Want(200, "data.#", 0)

	var stopping sync.WaitGroup
	stopping.Go(w.Stop)
	w.AwaitLog("waiting for long calls")
	w.answer("report")
	stopping.Wait()
	w.Start()
	w.arrives("export")
	w.answer("export")
	w.Get(chain+"?wait=20").Want(200, "data.status", "succeeded", "data.output.outputVars.done", "report,export")
	if w.job("report").arrivals != 1 || w.job("export").arrivals != 1 {
		t.Error("a call was sent again")
	}
}

func TestCancellingCodeHangsUpOnItsLongCall(t *testing.T) {
	w := withChain(newWorld(t))
	for id, status := range map[string]string{"report": "failed", "export": "unknown"} {
		chain := w.startChain(id, "gated")
		w.Post(chain+"/cancel", nil).Want(200, "data.status", status, "data.error.code", "CANCELLED")
		rig.Eventually(t, "the service to be hung up on", func() bool { return w.job(id).abandoned == 1 })
		w.Get(v1+"/executions?parent="+path.Base(chain)).Want(200, "data.#", 1, "data.0.status", status)
	}
}

func TestAKillDuringTheLongWriteOfCode(t *testing.T) {
	w := withChain(newWorld(t))
	chain := w.startChain("export", "gated")
	w.Kill()
	w.Start()
	w.Get(chain+"?wait=20").Want(200, "data.status", "unknown")
	w.Get(v1+"/executions?parent="+path.Base(chain)).Want(200, "data.#", 1, "data.0.status", "unknown")
}

func TestTheCommandLineFollowsCodeFromALongCallToAnApproval(t *testing.T) {
	w := withChain(newWorld(t))
	var command sync.WaitGroup
	command.Go(func() {
		w.CLI("run", "shop.chain", `names=["report","gated"]`, "--wait", "1m").Want(0, "report,gated")
	})
	w.arrives("report")
	chain := w.Get(v1 + "/executions?tool=shop.chain").Want(200).Text("data.0.id")
	w.Get(v1+"/executions/"+chain+"?wait=3").Want(200, "data.status", "running")
	w.answer("report")
	w.answer("gated")
	var inner string
	rig.Eventually(t, "the approval", func() bool {
		inner = w.Get(v1 + "/executions/" + chain).Text("data.waitsFor")
		return inner != ""
	})
	w.Post(v1+"/executions/"+inner+"/approve", nil).Want(200)
	command.Wait()
}
