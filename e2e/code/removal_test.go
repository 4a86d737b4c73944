package code

import (
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestWaitingCodeOfARemovedPersonIsUnknownOnlyIfItWrote(t *testing.T) {
	onBothStores(t, func(t *testing.T, w *world) {
		leaver := w.member("leaver@example.test")
		const gated = `["shop.gated", {"id": "gated"}]`
		read, readInner := waiting(leaver.Run("shop.flow", steps(`["shop.get"],`+gated)))
		nested, _ := waiting(leaver.Run("shop.outer", steps(`["shop.flow",`+steps(gated)+`]`)))
		scripted, _ := waiting(script(leaver, `await tools.call("shop.gated", {id: "gated"})`))
		wrote, _ := waiting(leaver.Run("shop.flow", steps(`["shop.post", {"id": "sent"}],`+gated)))
		w.CLI("people", "remove", "leaver@example.test").Want(0)

		for _, id := range []string{read, readInner, nested, scripted} {
			ended(w.Client, id).Want(200, "data.status", "expired").Mentions("data.error.message", "was removed")
		}
		ended(w.Client, wrote).Want(200, "data.status", "unknown").Mentions("data.error.message", "was removed")
		w.wantSent(map[string]int{"sent": 1, "gated": 0})
	})
}

func TestOnlyThoseWhoMayOpenTheCodeGetALinkToIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	signedIn := func(email string) rig.Visitor {
		person := w.Visitor()
		person.Open("/sign-in").Submit("password", "email", email, "password", password).Follow()
		return person
	}
	w.member("clerk@example.test")
	outer, inner := waiting(w.member("asker@example.test").Run("shop.flow", steps(`["shop.gated"]`)))
	clerk, asker := signedIn("clerk@example.test"), signedIn("asker@example.test")

	clerk.Open("/history/" + outer).Shows(404)
	for _, page := range []string{"/approvals/" + inner, "/history/" + inner} {
		clerk.Open(page).Shows(200, "a function or script").Lacks("/history/" + outer)
		asker.Open(page).Shows(200, "/history/"+outer)
	}
}
