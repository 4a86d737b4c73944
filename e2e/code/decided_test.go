package code

import (
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestCodeRunsOnceNobodyHasAnythingToDecide(t *testing.T) {
	t.Parallel()
	const stalls = `["shop.gated",{"do":"stall","id":"held"}]`
	for name, list := range map[string]string{
		"shop.flow":  stalls,
		"shop.outer": `["shop.flow",` + steps(stalls) + `]`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, nil)
			keyed := w.With("Idempotency-Key", "once")
			outer, inner := waiting(keyed.Run(name, steps(list)))
			approved := make(chan *rig.Response, 1)
			go func() { approved <- w.Post(execution(inner)+"/approve", nil) }()
			rig.Eventually(t, "the approved write", func() bool { return w.service.count("held") == 1 })

			w.Get(execution(outer)).Want(200, "data.status", "running", "data.approvalUrl", nil)
			keyed.Run(name, steps(list)).Want(202, "data.status", "running", "data.approvalUrl", nil)
			w.service.release()
			(<-approved).Want(200, "data.status", "succeeded")
			ended(w.Client, outer).Want(200, "data.status", "succeeded")
		})
	}
}
