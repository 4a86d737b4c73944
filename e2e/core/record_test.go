package core

import (
	"net/http"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestTheRecordHoldsWhatRan(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	id := w.Run("shop.gated", `{"id":"defaults"}`).Want(202).Text("data.id")
	w.Post(execution(id)+"/approve", nil).Want(200)
	w.Get(execution(id)).Want(200, "data.input.text", "hello", "data.input.id", "defaults")

	id = w.Run("shop.mail", `{"text":"`+strings.Repeat("long ", 700)+`","to":["c@example.test"]}`).Want(202).Text("data.id")
	w.Post(execution(id)+"/approve", nil).Want(200)
	w.Get(execution(id)).Want(200, "data.input.to", `["c@example.test"]`, "data.inputTruncated", true).Mentions("data.input.text", "long long")
}

func TestANamedApproverFindsTheCallsThatAskedThem(t *testing.T) {
	onBothStores(t, "dev", func(_ *testing.T, w *world) {
		approver := w.join("approver@example.test", "member")
		w.Run("shop.post", `{"do":"status-500","id":"unasked"}`).Want(200, "data.status", "unknown")
		id := w.Run("shop.gated", `{"do":"status-500","id":"lost"}`).Want(202).Text("data.id")
		approver.Post(execution(id)+"/approve", nil).Want(200, "data.status", "unknown")
		approver.Get(v1+"/executions?status=unknown").Want(200, "data.#", 1, "data.0.id", id, "data.0.maySettle", true)
		approver.Post(execution(id)+"/settle", `{"outcome":"done"}`).Want(200)
		approver.Get(v1+"/executions").Want(200, "data.#", 1, "data.0.status", "succeeded")
		w.person("member").Get(v1+"/executions").Want(200, "data.#", 0)
	})
}

func TestChartsAgreeWithHistoryForEveryFinalStatus(t *testing.T) {
	onBothStores(t, "serve", func(t *testing.T, w *world) {
		waiting := func() string {
			return execution(w.Run("shop.gated", rig.Object{"id": fresh("waits")}).Want(202).Text("data.id"))
		}
		unknown := func() string {
			return execution(w.Run("shop.post", `{"do":"status-500","id":"lost"}`).Want(200, "data.status", "unknown").Text("data.id"))
		}
		w.Run("shop.get", nil).Want(200, "data.status", "succeeded")
		keyed(w.Client, "once").Run("shop.get", nil).Want(200)
		keyed(w.Client, "once").Run("shop.get", nil).Want(200)
		w.Post(v1+"/executions?maxOutputBytes=2000", `{"tool":"shop.get","input":{"do":"rows-99"}}`).Want(200, "data.truncated", true)
		w.Run("shop.get", `{"do":"status-404"}`).Want(200, "data.status", "failed")
		w.Run("shop.get", `{"nothing":1}`).Want(400)
		w.Run("shop.nothing", nil).Want(404)
		w.Post(waiting()+"/approve", nil).Want(200, "data.status", "succeeded")
		w.Post(waiting()+"/deny", nil).Want(200)
		w.Post(waiting()+"/cancel", nil).Want(200)
		unknown()
		w.Post(unknown()+"/settle", `{"outcome":"done"}`).Want(200)
		w.Post(unknown()+"/settle", `{"outcome":"not_done"}`).Want(200)

		// Removing a person expires what they left waiting.
		leaver := w.join("leaver@example.test", "member")
		expiring := execution(leaver.Run("shop.gated", `{"id":"expires"}`).Want(202).Text("data.id"))
		w.Do(http.MethodDelete, v1+"/people/"+idOf(leaver), nil).Want(200)
		w.Get(expiring+"?wait=60").Want(200, "data.status", "expired")

		go func() {
			_, _ = w.Try(http.MethodPost, v1+"/executions", `{"tool":"shop.patient","input":{"do":"stall","id":"crashed"}}`)
		}()
		w.service.await(t, "crashed")
		w.Kill()
		w.Start()

		statuses := w.Get(v1 + "/executions").Want(200).Strings("data.#.status")
		succeeded := w.Get(v1 + "/executions?status=succeeded").Get("data.#").Int()
		for _, table := range []string{"hours", "tools"} {
			var calls, failures int64
			for _, row := range w.Get(v1 + "/stats").Want(200).Get("data." + table).Array() {
				calls, failures = calls+row.Get("calls").Int(), failures+row.Get("failures").Int()
			}
			if len(statuses) != 14 || calls != 14 || failures != calls-succeeded {
				t.Errorf("by %s there are %d calls and %d failures, and History has %v", table, calls, failures, statuses)
			}
		}
	})
}

func TestAWebhookStopsWhenItsMakerIsNoLongerAnAdmin(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	admin := w.person("admin")
	admin.Post(v1+"/notifiers", rig.Object{"url": w.service.URL + "/echo/theirs"}).Want(201)
	w.Post(v1+"/notifiers", rig.Object{"url": w.service.URL + "/echo/ours"}).Want(201)
	w.Run("shop.gated", `{"id":"before"}`).Want(202)
	w.service.await(t, "theirs")
	w.Do(http.MethodDelete, v1+"/people/"+idOf(admin), nil).Want(200)
	w.Post(execution(w.Run("shop.gated", `{"id":"after"}`).Want(202).Text("data.id"))+"/deny", nil).Want(200)
	rig.Eventually(t, "the other webhook", func() bool { return len(w.service.received("ours")) == 3 })
	w.service.wantCount(t, "theirs", 1)
	w.Get(v1+"/notifiers").Want(200, "data.1.problem", rig.Absent{}).Mentions("data.0.problem", "no longer an admin")
}
