package rules

import (
	"net/http"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestWhoWasJustRemovedDecidesNothingOnAnotherNode(t *testing.T) {
	t.Parallel()
	shared := rig.OnPostgreSQL(t)
	w := newWorld(t, "", shared...)
	second := rig.Serve(t, rig.Options{Args: w.Options.Args, Env: shared, Token: w.Token})
	call := waits(w.Run("shop.gated", rig.Object{"text": "waits"}))
	for _, decision := range []string{"approve", "deny", "approval-link"} {
		admin := second.As(w.join(decision, "admin").Token)
		id := admin.Get(v1 + "/me").Want(200).Text("data.id")
		w.Do(http.MethodDelete, v1+"/people/"+id, nil)
		if answer := admin.Post(call+"/"+decision, nil); answer.Status < 400 {
			t.Errorf("%s by a removed admin was answered %d", decision, answer.Status)
		}
	}
	ran(w.Post(call+"/approve", nil).Want(200, "data.approval.assents.#", 1))
}
