package production

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

func TestThreeNodes(t *testing.T) {
	t.Parallel()
	postgres := testserver.StartPostgreSQL(t)
	c := startCluster(t, slices.Repeat([]string{postgres.NewDatabase(t)}, 3))
	c.onlyOneNodeDoesTheTimedWork()
	c.onlyADeadNodesWritesBecomeUnknown()
	postgres.Stop(t)
	for _, node := range c.owners {
		awaitReadiness(t, node, http.StatusServiceUnavailable)
		node.Run("shop.post", `{"id":"never"}`).Want(503, "error.code", "UNAVAILABLE")
		node.Get("/healthz").Want(200)
		node.As(metricsToken).Get("/metrics").Want(200)
	}
	postgres.Start(t)
	for _, node := range c.owners {
		awaitReadiness(t, node, http.StatusOK)
	}
	if sent := c.service.count("never"); sent > 0 {
		t.Errorf("%d writes were sent while the database was down", sent)
	}
	for _, node := range c.agents {
		everyKindWorks(node)
	}
}

// A notice that is being sent is still due, so any other node that looked would send it too.
func (c *cluster) onlyOneNodeDoesTheTimedWork() {
	hook, owner := startService(c.t), c.owners[0]
	notifier := owner.Post(v1+"/notifiers", rig.Object{"url": hook.URL + "/stall/notice"}).Want(201).Text("data.id")
	waiting := owner.Run("shop.gated", `{"id":"noticed"}`).Want(202).Text("data.id")
	rig.Eventually(c.t, "the notice", func() bool { return hook.count("notice") > 0 })
	time.Sleep(1500 * time.Millisecond)
	if sent := hook.count("notice"); sent != 1 {
		c.t.Errorf("a notice was sent %d times at once", sent)
	}
	hook.release()
	owner.Do(http.MethodDelete, v1+"/notifiers/"+notifier, nil).Want(200)
	owner.Post(execution(waiting)+"/approve", nil).Want(200)
}

func (c *cluster) onlyADeadNodesWritesBecomeUnknown() {
	alive := c.nodes[0].hold(c.agents[0], "orphan-alive")
	c.nodes[1].hold(c.agents[1], "orphan-dead")
	c.nodes[1].Kill()
	repeat := func(id string) *rig.Response { return keyed(c.agents[2], id).Run("books.hold", rig.Object{"id": id}) }
	dead := repeat("orphan-dead").Header.Get("Errand-Execution-Id")
	c.owners[2].Get(execution(dead)+"?wait=30").Want(200, "data.status", "unknown")
	repeat("orphan-dead").Want(200, "data.status", "unknown")
	repeat("orphan-alive").Want(409)
	c.service.release()
	(<-alive).Want(200, "data.status", "succeeded")
	c.nodes[1].Start()
}

func TestAChangeReachesEveryNodeWithinASecond(t *testing.T) {
	t.Parallel()
	database := testserver.SharedPostgreSQL(t).NewDatabase(t)
	cable := testserver.LayCable(t, database)
	c := startCluster(t, []string{database, database, cable.URL})
	agent, tokenID := c.nodes[0].agent("revoked")
	near, far := c.owners[1].As(agent.Token), c.owners[2].As(agent.Token)
	time.Sleep(time.Second)
	for _, node := range []rig.Client{near, far} {
		works(node, "chat.list_channels", nil)
	}

	mend := cable.Cut()
	c.owners[0].Do(http.MethodDelete, v1+"/tokens/"+tokenID, nil).Want(200)
	c.owners[0].Do(http.MethodPatch, instances+"/chat/tools/list_channels", `{"isActive":false}`).Want(200)
	time.Sleep(time.Second)
	near.Get(v1 + "/tools").Want(401)
	c.agents[1].Run("chat.list_channels", nil).Want(400, "error.code", "CONNECTOR_ERROR")
	far.Get(v1+"/tools").Want(503, "error.code", "UNAVAILABLE")

	mend()
	awaitReadiness(t, far, http.StatusOK)
	far.Get(v1 + "/tools").Want(401)
	c.agents[2].Run("chat.list_channels", nil).Want(400, "error.code", "CONNECTOR_ERROR")
}

func TestANodeLeftOutOfAKeyRotationSaysSo(t *testing.T) {
	t.Parallel()
	database := testserver.SharedPostgreSQL(t).NewDatabase(t)
	oldKey, newKey := strings.Repeat("A", 43)+"=", strings.Repeat("B", 42)+"A="
	with := func(keys string) rig.Options {
		return rig.Options{Env: []string{"ERRAND_DATABASE=" + database, "ERRAND_MASTER_KEY=" + keys}}
	}
	left, ahead := rig.Serve(t, with(oldKey)), rig.New(t, "serve", with(newKey+","+oldKey))
	ahead.Launch()
	ahead.As(left.Token).Post(v1+"/keys/master/rotate", nil).Want(200)
	awaitReadiness(t, left.Client, http.StatusServiceUnavailable)
	left.AwaitLog("wrong master key")
	left.Get(v1+"/tools").Want(503).Mentions("error.message", "master key")
}

func TestPgBouncer(t *testing.T) {
	t.Parallel()
	pooled := testserver.StartPgBouncer(t, testserver.SharedPostgreSQL(t).NewDatabase(t))
	_, options, _ := strings.Cut(strings.TrimSpace(rig.Example(t, "docs/operations.md", "pgbouncer")), "?")
	c := startCluster(t, slices.Repeat([]string{pooled + "&" + options}, 2))
	var load sync.WaitGroup
	for i, node := range c.nodes {
		load.Go(func() { node.mixedRound(c.agents[i], fmt.Sprint("pooled-", i), false) })
	}
	c.owners[0].CLI("doctor").Want(0, "live nodes: 2")
	c.owners[1].Post(v1+"/keys/master/rotate", nil).Want(200)
	load.Wait()
	everyKindWorks(c.agents[1])
}

func TestTheReplyToACommitIsLost(t *testing.T) {
	t.Parallel()
	cable := testserver.LayCable(t, testserver.SharedPostgreSQL(t).NewDatabase(t))
	c := startCluster(t, []string{cable.URL})
	owner, agent := c.owners[0], c.agents[0]
	statuses := func() string { return agent.Get(v1 + "/executions").Want(200).Text("data.#.status") }

	cable.LoseCommitOf(`"expiresAt"`)
	agent.Run("shop.gated", `{"id":"lost"}`).Want(503)
	rig.Eventually(t, "the request to be withdrawn", func() bool { return statuses() == `["refused"]` })

	waiting := execution(agent.Run("shop.gated", `{"id":"lost"}`).Want(202).Text("data.id"))
	cable.LoseCommitOf(`"attempt"`)
	owner.Post(waiting+"/approve", nil).Want(503)
	rig.Eventually(t, "the call to wait again", func() bool { return statuses() == `["pending_approval","refused"]` })
	owner.Post(waiting+"/approve", nil).Want(200, "data.status", "succeeded")
	if sent := c.service.count("lost"); sent != 1 {
		t.Errorf("the call was sent %d times", sent)
	}
}
