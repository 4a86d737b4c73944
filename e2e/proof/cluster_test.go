//go:build unix

package proof

import (
	"hash/crc32"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/keyring"
	"github.com/errand-run/errand/internal/testserver"
)

const executions = "/api/v1/executions"

// scarceCalls is the limit in the manifest. It is per input, so that the service can count toward it too.
const scarceCalls = 3

const manifest = `
project: shop
apiTools:
  post: &post {method: POST, url: "SERVICE/{id}", inputs: [id], timeout: 10s}
  gated: &gated {<<: *post, requiresApproval: true}
  grave: *post
  scarce: *post
  scarce_gated: *gated
functions:
  relay: {file: relay.js, inputs: [id]}
  forward: {file: forward.js, inputs: [id], uses: [shop.post]}
  steps: {file: steps.js, inputs: [id], effect: write, uses: [shop.post, shop.gated]}
rules:
  - {name: two-people, tools: [shop.grave], then: ask, quorum: 2}
limits:
  - {name: few, tools: [shop.scarce], per: input, calls: 3, window: 24h}
  - {name: few-gated, tools: [shop.scarce_gated], per: input, calls: 3, window: 24h}
`

const relay = `export default async ({inputVars}) => { await fetch("SERVICE/" + inputVars.id, {method: "POST"}) }`

const forward = `export default async ({inputVars, tools}) => {
	await tools.call("shop.post", {id: inputVars.id + "-inner"});
}`

// steps waits for a person between two writes.
const steps = `export default async ({inputVars, tools}) => {
	await tools.call("shop.post", {id: inputVars.id + "-before"});
	await tools.call("shop.gated", {id: inputVars.id + "-gated"});
	await tools.call("shop.post", {id: inputVars.id + "-after"});
}`

// service counts the writes that reach it, by their input.
type service struct {
	mu     sync.Mutex
	writes map[string]int
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	input := r.URL.Path[1:]
	s.mu.Lock()
	s.writes[input]++
	s.mu.Unlock()
	// It takes its time, so that a fault finds writes under way.
	time.Sleep(time.Duration(crc32.ChecksumIEEE([]byte(input))%200) * time.Millisecond)
	w.Header().Set("Content-Type", "application/json")
	io.WriteString(w, `{}`)
}

func (s *service) received() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.writes)
}

// node is a server with the cables that callers reach it by, and that it reaches PostgreSQL by.
type node struct {
	*rig.Server
	fromCallers, toDatabase *testserver.Cable
	// caller goes through the first cable.
	caller rig.Client
	// down is locked while the node is dead or starting. Its other faults wait for that.
	down sync.Mutex
}

// cluster is one node on SQLite, or three on PostgreSQL.
type cluster struct {
	t         *testing.T
	nodes     []*node
	postgres  *testserver.PostgreSQL
	service   *service
	toService *testserver.Cable
	// These are tokens. Ana and Bo may approve.
	agent, ana, bo string
}

func startOnSQLite(t *testing.T) *cluster { return startCluster(t, rig.Options{}, "") }

func startOnPostgreSQL(t *testing.T) *cluster {
	postgres := testserver.StartPostgreSQL(t)
	c := startCluster(t, rig.Options{}, postgres.NewDatabase(t))
	c.postgres = postgres
	return c
}

// startCluster uses SQLite if there is no database's URL.
func startCluster(t *testing.T, options rig.Options, database string) *cluster {
	c := &cluster{t: t, service: &service{writes: map[string]int{}}}
	behind := httptest.NewServer(c.service)
	t.Cleanup(behind.Close)
	c.toService = testserver.LayCable(t, behind.URL)
	filled := strings.NewReplacer("SERVICE", c.toService.URL).Replace
	options.Files = rig.Files{"errand.yaml": filled(manifest), "relay.js": filled(relay)}
	options.Files["forward.js"], options.Files["steps.js"] = forward, steps
	options.Args = rig.AllowLoopback("--rate-limit", "100000")
	options.Env = append(options.Env, "ERRAND_MASTER_KEY="+keyring.Generate())

	owner := c.addNode(options, database)
	owner.CLI("apply", "--publish").Want(0)
	c.agent = owner.Post("/api/v1/tokens", `{"automation":"agent","tools":["*"]}`).Want(201).Text("data.token")
	code := owner.Post("/api/v1/invites", `{"email":"bo@example.test","role":"admin"}`).Want(201).Text("data.code")
	joined := owner.As("").Post("/api/v1/invites/accept", rig.Object{"code": code, "password": "a long test password"})
	c.ana, c.bo = owner.Token, joined.Want(201).Text("data.token")
	for options.Token = owner.Token; database != "" && len(c.nodes) < 3; {
		c.addNode(options, database)
	}
	return c
}

func (c *cluster) addNode(options rig.Options, database string) *node {
	n := new(node)
	if database != "" {
		n.toDatabase = testserver.LayCable(c.t, database)
		options.Env = append([]string{"ERRAND_DATABASE=" + n.toDatabase.URL}, options.Env...)
	}
	n.Server = rig.Serve(c.t, options)
	n.fromCallers = testserver.LayCable(c.t, n.URL)
	n.caller = n.Client
	n.caller.URL = n.fromCallers.URL
	c.nodes = append(c.nodes, n)
	return n
}

// revive starts a node as a supervisor would: again and again, since one that cannot reach its database exits.
func (c *cluster) revive(n *node) {
	rig.Eventually(c.t, "a node to come back", func() bool {
		if !n.Running() {
			n.Spawn()
		}
		answer, err := n.Try(http.MethodGet, "/readyz", nil)
		return err == nil && answer.Status == http.StatusOK
	})
}

// settle waits until the nodes have ended every call by themselves. It then stops them, so that nothing is sent
// while the records are read.
func (c *cluster) settle() {
	rig.Eventually(c.t, "every call to end", func() bool {
		running := c.nodes[0].Get(executions + "?status=running")
		waiting := c.nodes[0].Get(executions + "?status=pending_approval")
		return running.Text("data.#") == "0" && waiting.Text("data.#.parentId") == "[]"
	})
	for _, n := range c.nodes {
		n.fromCallers.Drop()
		n.Stop()
	}
	c.revive(c.nodes[0])
}

func (c *cluster) records() (records []record) {
	for cursor := ""; cursor != "null"; {
		page := c.nodes[0].Get(executions + "?limit=1000&cursor=" + cursor).Want(200)
		for _, row := range page.Get("data").Array() {
			records = append(records, recordOf(row))
		}
		cursor = page.Text("nextCursor")
	}
	return records
}

func (c *cluster) logs() (all string) {
	for _, n := range c.nodes {
		all += n.Logs()
	}
	return all
}
