package code

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/errand-run/errand/e2e/rig"
)

func TestCodeOnTwoNodesThatAreKilled(t *testing.T) {
	t.Parallel()
	killNodesUnderCode(t, 3)
}

// killNodesUnderCode runs three writes with an approval between them, again and again, while nodes die at random.
func killNodesUnderCode(t *testing.T, kills int) {
	database := rig.OnPostgreSQL(t)
	first := newWorld(t, database)
	agent, _ := first.agent("agent", "shop.flow")
	nodes := []*world{first, prepare(t, first.service, database)}
	nodes[1].Options.Token = first.Token
	nodes[1].Start()
	owners := []rig.Client{nodes[0].Client, nodes[1].Client}

	var stop atomic.Bool
	var succeeded atomic.Int32
	var load sync.WaitGroup
	var outcomes sync.Map
	for caller := range 6 {
		load.Go(func() {
			for n := 0; !stop.Load() && !t.Failed(); n++ {
				id := fmt.Sprint(caller, "-", n)
				status := seeThrough(t, owners, agent.Token, id)
				if outcomes.Store(id, status); status == "succeeded" {
					succeeded.Add(1)
				}
			}
		})
	}
	random := rand.New(rand.NewPCG(18, uint64(kills)))
	for range kills {
		goal := succeeded.Load() + 3
		rig.Eventually(t, "code to succeed", func() bool { return succeeded.Load() >= goal || t.Failed() })
		time.Sleep(time.Duration(random.IntN(150)) * time.Millisecond)
		node := nodes[random.IntN(2)]
		node.Kill()
		node.Start()
	}
	stop.Store(true)
	load.Wait()

	counts := map[any]int{}
	for id, status := range outcomes.Range {
		counts[status]++
		a, b, c := first.service.count(fmt.Sprint(id, "a")), first.service.count(fmt.Sprint(id, "b")), first.service.count(fmt.Sprint(id, "c"))
		if a > 1 || b > a || c > b || status == "succeeded" && c != 1 {
			t.Errorf("%s is %s, and its writes were sent %d, %d and %d times", id, status, a, b, c)
		}
	}
	t.Log(counts)
}

// seeThrough repeats a keyed call on any node, and approves what waits, until it has succeeded or is unknown.
// A call that failed has changed nothing and freed its key, so it too is repeated.
func seeThrough(t *testing.T, owners []rig.Client, token, id string) string {
	input := steps(fmt.Sprintf(`["shop.post",{"id":"%sa"}], ["shop.gated",{"id":"%[1]sb"}], ["shop.post",{"id":"%[1]sc"}]`, id))
	for deadline := time.Now().Add(rig.Patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		agent := owners[rand.N(2)].As(token).With("Idempotency-Key", id)
		answer, err := agent.Try(http.MethodPost, v1+"/executions", `{"tool":"shop.flow","input":`+input+`}`)
		if err != nil {
			continue
		}
		switch status := answer.Text("data.status"); status {
		case "succeeded", "unknown":
			return status
		case "pending_approval":
			_, _ = owners[rand.N(2)].Try(http.MethodPost, execution(answer.Text("data.waitsFor"))+"/approve", nil)
		}
	}
	t.Errorf("%s never ended", id)
	return ""
}
