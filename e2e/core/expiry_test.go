package core

import (
	"database/sql"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func (w *world) exec(db *sql.DB, statement string) {
	w.t.Helper()
	if _, err := db.ExecContext(w.t.Context(), statement); err != nil {
		w.t.Fatal(err)
	}
}

// Days pass by moving the stored times back.
func TestTimePassing(t *testing.T) {
	onBothStores(t, "dev", func(t *testing.T, w *world) {
		w.Options.Args = append(w.Options.Args, "--retention", "1s")
		w.Restart()
		db := w.OpenStore()
		pass := func(hours string) {
			w.exec(db, "UPDATE executions SET due_at = due_at - "+hours+" * 3600000.0 WHERE due_at > 0")
			w.exec(db, "UPDATE payloads SET expires_at = expires_at - "+hours+" * 3600000.0")
		}
		gone := func(at string) {
			t.Helper()
			rig.Eventually(t, "pruning", func() bool { return w.Get(at).Status == 404 })
		}
		waiting := ask(w.Client, "shop.gated", `{"id":"late"}`)
		repeat := func() *rig.Response { return keyed(w.Client, "k").Run("shop.post", `{"id":"daily"}`).Want(200) }
		withKey := execution(repeat().Text("data.id"))
		cut := execution(w.Post(v1+"/executions", `{"tool":"shop.get","input":{"do":"rows-50"},"maxOutputBytes":500}`).Text("data.id"))
		gone(execution(w.Run("shop.get", nil).Text("data.id")))
		w.Get(cut + "/output").Want(200)

		pass("23")
		gone(cut)
		wantHeader(t, repeat().Want(200, "data.output.status", 200), "Idempotent-Replayed", "true")
		w.exec(db, "DELETE FROM payloads WHERE kind = 'output'") // as the quota does
		repeat().Want(200, "data.status", "succeeded", "data.outputExpired", true, "data.output", "null")

		pass("2")
		wantHeader(t, repeat(), "Idempotent-Replayed", "")
		w.service.wantCount(t, "daily", 2)
		gone(withKey)
		w.Get(waiting).Want(200, "data.status", "pending_approval")

		w.Options.Args = w.Options.Args[:len(w.Options.Args)-2]
		w.Restart()
		pass("143")
		w.Post(waiting+"/approve", nil).Want(409)
		w.Get(waiting).Want(200, "data.status", "expired")
		w.service.wantCount(t, "late", 0)
	})
}
