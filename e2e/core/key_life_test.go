package core

import "testing"

// An agent that waited for a person may be resumed days after they decided.
func TestTheKeyOfAnApprovedCallLastsAWeek(t *testing.T) {
	onBothStores(t, "dev", func(t *testing.T, w *world) {
		db, agent := w.OpenStore(), keyed(w.Client, "resumed")
		const input = `{"id":"weekly"}`
		call := ask(agent, "shop.gated", input)
		w.Post(call+"/approve", nil).Want(200, "data.status", "succeeded")

		w.exec(db, "UPDATE executions SET due_at = due_at - 167 * 3600000.0 WHERE due_at > 0")
		agent.Run("shop.gated", input).Want(200, "data.status", "succeeded")
		w.Get(v1+"/executions?idempotencyKey=resumed").Want(200, "data.#.status", `["succeeded"]`)
		w.CLI("logs", "--idempotency-key", "resumed").Want(0, "shop.gated")
		w.CLI("logs", "--idempotency-key", "other").Want(0).Lacks("shop.gated")
		w.Get(v1+"/executions?idempotencyKey=other").Want(200, "data.#", 0)
		w.Get(v1 + "/executions?idempotencyKey=resumed&status=failed").Want(400)

		w.exec(db, "UPDATE executions SET due_at = due_at - 2 * 3600000.0 WHERE due_at > 0")
		agent.Run("shop.gated", input).Want(202)
		w.service.wantCount(t, "weekly", 1)
	})
}
