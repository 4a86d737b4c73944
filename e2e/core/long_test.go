//go:build long

package core

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/store"
)

func TestStoredOutputsAreBounded(t *testing.T) {
	onBothStores(t, "dev", func(_ *testing.T, w *world) {
		call := func(key int) *rig.Response {
			return keyed(w.Client, fmt.Sprint(key)).Post(v1+"/executions", `{"tool":"shop.get","input":{"do":"text-7500000"},"maxOutputBytes":500}`).Want(200, "data.status", "succeeded")
		}
		for key := range 19 {
			call(key)
		}
		call(0).Want(200, "data.outputExpired", true)
		call(18).Want(200, "data.outputExpired", rig.Absent{}, "data.truncated", true)
	})
}

// The times are logged for docs/performance.md; the test asserts only what the filters return.
func TestAMillionRecords(t *testing.T) {
	onBothStores(t, "dev", func(t *testing.T, w *world) {
		member := w.person("member")
		agent, _ := automation(w.Client, "busy", `"tools":["*"]`)
		automation(w.Client, "idle", `"tools":["*"]`)
		start, db := time.Now().Add(-20*24*time.Hour), w.OpenStore()
		w.exec(db, fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT CAST(0 AS BIGINT) UNION ALL SELECT i + 1 FROM n WHERE i < 999999)
			INSERT INTO executions (id, workspace_id, caller_id, user_id, owner_id, tool, status, call_key, due_at, node, detail, input)
			SELECT %d + i * 4194304000, '%s', CASE WHEN i %% 1000 = 0 THEN '%s' ELSE '%s' END, '', '', CASE WHEN i %% 2 = 0 THEN 'shop.get' ELSE 'shop.tool' || (i %% 199) END,
			CASE WHEN i %% 100000 = 1 THEN 'unknown' WHEN i %% 20 = 3 THEN 'failed' ELSE 'succeeded' END, '', 0, 0,
			'{"by":"busy","via":"native","kind":"api","env":"main","rev":"50f584e70237","ms":12,"http":200}', '{"q":"hello"}' FROM n`,
			store.SerialAt(store.TimeOf(start)), w.Get(v1+"/me").Text("data.workspace.id"), idOf(member), idOf(agent)))
		if strings.HasSuffix(t.Name(), "postgres") {
			w.exec(db, "ANALYZE executions") // as autovacuum would have by then
		}
		early := url.QueryEscape(start.Add(10 * time.Second).Format(time.RFC3339Nano))
		for _, c := range []struct {
			who    rig.Client
			filter string
			count  int
		}{
			{w.Client, "", 100}, {w.Client, "status=succeeded", 100}, {w.Client, "status=failed", 100}, {w.Client, "status=unknown", 10}, {w.Client, "status=denied", 0},
			{w.Client, "tool=shop.get", 100}, {w.Client, "tool=shop.tool7", 100}, {w.Client, "tool=shop.none", 0}, {w.Client, "caller=busy", 100}, {w.Client, "caller=idle", 0},
			{w.Client, "until=" + early, 10}, {w.Client, "since=" + early, 100},
			{w.Client, "tool=shop.get&status=failed", 0}, {w.Client, "tool=shop.get&caller=idle", 0}, {w.Client, "status=failed&caller=owner@localhost", 0}, {w.Client, "tool=shop.tool7&caller=busy&status=succeeded", 100},
			{member, "", 100}, {member, "tool=shop.get", 100}, {member, "status=failed", 0}, {agent, "", 100}, {agent, "tool=shop.none", 0},
		} {
			best := time.Hour
			for range 3 {
				began := time.Now()
				c.who.Get(v1+"/executions?"+c.filter).Want(200, "data.#", c.count)
				best = min(best, time.Since(began))
			}
			t.Logf("%8s  %s", best.Round(100*time.Microsecond), c.filter)
		}
	})
}
