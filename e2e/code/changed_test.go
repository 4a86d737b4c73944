package code

import (
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestApprovingAFunctionDoesNotCoverAToolThatChangedSince(t *testing.T) {
	t.Parallel()
	const (
		gated   = `["shop.gated",{"id":"x"}]`
		message = `["chat.send_message",{"channel":"C1","text":"hi"}]`
	)
	for name, c := range map[string]struct{ old, changed, step, sent string }{
		"definition": {"gated: {<<: *post,", "gated: {<<: *post, method: DELETE,", gated, "x"},
		"variables":  {"project: shop", "project: shop\nvariables: {region: us}", gated, "x"},
		"address":    {"/slack}", "/other}", message, "chat.postMessage"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, nil)
			outer := w.Run("shop.gated_flow", steps(c.step)).Want(202).Text("data.id")
			w.Write(rig.Files{"errand.yaml": strings.Replace(w.Options.Files["errand.yaml"], c.old, c.changed, 1)})
			w.CLI("apply", "--publish").Want(0)

			approved := w.Post(execution(outer)+"/approve", nil).Want(200, "data.status", "pending_approval")
			w.wantSent(map[string]int{c.sent: 0})
			w.Post(execution(approved.Text("data.waitsFor"))+"/approve", nil).Want(200)
			ended(w.Client, outer).Want(200, "data.status", "succeeded")
			w.wantSent(map[string]int{c.sent: 1})
		})
	}
}

func TestAnApprovalCoversUnchangedToolsAfterAPublishAndAWait(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	input := steps(`["shop.ruled"], ["shop.gated",{"id":"x"}], ["chat.send_message",{"channel":"C1","text":"hi"}]`)
	outer := w.Run("shop.gated_flow", input).Want(202).Text("data.id")
	w.Write(rig.Files{"flow.js": strings.Replace(flow, "first", "second", 1)})
	w.CLI("apply", "--publish").Want(0)

	ruled := w.Post(execution(outer)+"/approve", nil).Want(200, "data.status", "pending_approval").Text("data.waitsFor")
	w.Restart()
	w.Post(execution(ruled)+"/approve", nil).Want(200)
	ended(w.Client, outer).Want(200, "data.status", "succeeded")
	w.wantSent(map[string]int{"x": 1, "chat.postMessage": 1})
}
