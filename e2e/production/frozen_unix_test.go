//go:build unix

package production

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

func TestAFrozenNodeSendsNothingWhenItWakes(t *testing.T) {
	t.Parallel()
	database := testserver.SharedPostgreSQL(t).NewDatabase(t)
	c := startCluster(t, []string{database, database})
	frozen, healthy, service := c.nodes[0], c.nodes[1], c.service
	frozen.Write(rig.Files{
		"errand.yaml": strings.NewReplacer("SERVICE", service.URL, "effect: write}", "effect: write, timeout: 18s}").Replace(manifest),
		"relay.js": `export default async ({inputVars: v}) => {
			await fetch("` + service.URL + `/stall/before-" + v.id);
			await fetch("` + service.URL + `/echo/" + v.id, {method: "POST"});
		}`,
	})
	frozen.CLI("apply", "--publish").Want(0)
	frozen.Post(v1+"/notifiers", rig.Object{"url": service.URL + "/echo/notices"}).Want(201)

	// One write has left, and two have only their intent on disk.
	sent := frozen.hold(frozen.Client, "sent")
	var unsent sync.WaitGroup
	for _, id := range []string{"unsent", "locked"} {
		unsent.Go(func() {
			_, _ = keyed(frozen.Client, id).Try(http.MethodPost, v1+"/executions", call("shop.relay", "id", id))
		})
		rig.Eventually(t, id+" to begin", func() bool { return service.count("before-"+id) > 0 })
	}
	rig.Must(t, syscall.Kill(frozen.PID(), syscall.SIGSTOP))
	recordOf := func(id string) string {
		return execution(healthy.Get(v1 + "/executions").Text(`data.#(input.id=="` + id + `").id`))
	}

	// A frozen node may hold a row's lock. That must keep no other call from being given up.
	locker, err := pgx.Connect(t.Context(), database)
	rig.Must(t, err)
	_, err = locker.Exec(t.Context(), `BEGIN; SELECT 1 FROM executions WHERE input LIKE '%locked%' FOR UPDATE`)
	rig.Must(t, err)
	for _, id := range []string{"sent", "unsent"} {
		rig.Eventually(t, id+" to be given up", func() bool { return healthy.Get(recordOf(id)).Text("data.status") == "unknown" })
		healthy.Post(recordOf(id)+"/settle", rig.Object{"outcome": "not_done"}).Want(200, "data.status", "failed")
	}
	rig.Must(t, locker.Close(t.Context()))

	service.release()
	rig.Must(t, syscall.Kill(frozen.PID(), syscall.SIGCONT))
	unsent.Wait()
	(<-sent).Want(200, "data.status", "succeeded")
	if service.count("unsent")+service.count("locked") > 0 {
		t.Errorf("the woken node sent writes that had been given up: %v", service.writes())
	}
	healthy.Get(recordOf("unsent")).Want(200, "data.status", "failed", "data.settlement.contradicted", rig.Absent{})
	healthy.Get(recordOf("sent")).Want(200, "data.status", "succeeded", "data.settlement.contradicted", true)
	healthy.Get(v1+"/audit").Want(200, "data.0.action", "execution.correct")
	rig.Eventually(t, "the correction's notice", func() bool { return service.count("notices") == 1 })
	works(frozen.Client, "shop.post", nil)
}

func TestAChangeThatMeetsALockHoldsUpNoOtherCall(t *testing.T) {
	t.Parallel()
	database := testserver.SharedPostgreSQL(t).NewDatabase(t)
	node := startCluster(t, []string{database}).nodes[0]
	id := node.Run("shop.gated", nil).Want(202).Text("data.id")
	locker, err := pgx.Connect(t.Context(), database)
	rig.Must(t, err)
	_, err = locker.Exec(t.Context(), `BEGIN; SELECT 1 FROM executions FOR UPDATE`)
	rig.Must(t, err)
	approved := make(chan *rig.Response, 1)
	go func() { approved <- node.Post(execution(id)+"/approve", nil) }()
	// Were these to wait behind the approval, they would end only once it had been refused.
	for range 30 {
		works(node.Client, "shop.get", nil)
		works(node.Client, "shop.post", `{"id":"other"}`)
	}
	rig.Must(t, locker.Close(t.Context()))
	(<-approved).Want(200, "data.status", "succeeded")
}

func TestNodesThatRaceLetOnlyAHundredCallsWait(t *testing.T) {
	t.Parallel()
	database := testserver.SharedPostgreSQL(t).NewDatabase(t)
	c := startCluster(t, []string{database, database})
	var waiting, refused atomic.Int64
	var calls sync.WaitGroup
	for i := range 300 {
		calls.Go(func() {
			switch c.agents[i%2].Run("shop.gated", nil).Status {
			case http.StatusAccepted:
				waiting.Add(1)
			case http.StatusTooManyRequests:
				refused.Add(1)
			}
		})
	}
	calls.Wait()
	if waiting.Load() != 100 || refused.Load() != 200 {
		t.Errorf("%d calls wait, and %d were refused", waiting.Load(), refused.Load())
	}
}
