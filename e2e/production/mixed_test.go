package production

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/errand-run/errand/e2e/rig"
)

// scripts/test also runs this on a build with the race detector.
func TestAMixedLoad(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil, "--rediscover", "1s")
	agent, _ := w.agent("mixed")
	w.Post(v1+"/notifiers", rig.Object{"url": w.service.URL + "/echo/notice"}).Want(201)
	const callers, rounds = 6, 5
	var load sync.WaitGroup
	for caller := range callers {
		load.Go(func() {
			for round := range rounds {
				w.mixedRound(agent, fmt.Sprint("mixed-", caller, "-", round), caller == 0)
			}
		})
	}
	load.Wait()
	w.Stop()
}

// mixedRound calls every kind of tool, with every kind of outcome. With changes, it also alters a token and a secret.
func (w *world) mixedRound(agent rig.Client, id string, changes bool) {
	everyKindWorks(agent)
	works(keyed(agent, id), "shop.relay", rig.Object{"id": id})
	agent.Run("shop.post", rig.Object{"do": "broken", "id": id + "-broken"}).Want(200, "data.status", "unknown")
	agent.Run("shop.total", `{"price":"none"}`).Want(400)
	agent.Post("/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"shop_get"}}`).Want(200).Mentions("result", "[secret]")
	w.As(id).Get(v1 + "/tools").Want(401)
	waiting := agent.Run("shop.gated", rig.Object{"id": id + "-gated"}).Want(202).Text("data.id")
	w.Post(execution(waiting)+"/approve", nil).Want(200, "data.status", "succeeded")
	if changes {
		passing, tokenID := w.agent(id)
		works(passing, "shop.get", nil)
		w.Do(http.MethodDelete, v1+"/tokens/"+tokenID, nil).Want(200)
		w.Do(http.MethodPut, v1+"/projects/shop/environments/main/secrets/key", rig.Object{"value": fmt.Sprintf("%0*d", len(shopKey), time.Now().Unix())}).Want(200)
	}
}
