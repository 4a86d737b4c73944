package production

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/keyring"
)

// cluster is nodes on one database, with one service behind them.
type cluster struct {
	t       *testing.T
	nodes   []*world
	service *service
	// owners and agents hold one client for each node.
	owners, agents []rig.Client
}

// startCluster starts a node for each URL of an empty database, all at once.
func startCluster(t *testing.T, databases []string, args ...string) *cluster {
	t.Helper()
	c, key := &cluster{t: t, service: startService(t)}, "ERRAND_MASTER_KEY="+keyring.Generate()
	for _, database := range databases {
		c.nodes = append(c.nodes, prepare(t, c.service, []string{key, "ERRAND_DATABASE=" + database, "ERRAND_METRICS_TOKEN=" + metricsToken}, args...))
	}
	rig.Binary(t)
	var starting sync.WaitGroup
	for _, node := range c.nodes {
		starting.Go(node.Launch)
	}
	if starting.Wait(); t.Failed() {
		t.FailNow()
	}
	var tokens []string
	for _, node := range c.nodes {
		awaitReadiness(t, node.Client, http.StatusOK)
		if token, err := os.ReadFile(filepath.Join(node.DataDir, "owner-token")); err == nil {
			tokens = append(tokens, strings.TrimSpace(string(token)))
		}
	}
	if len(tokens) != 1 {
		t.Fatalf("%d nodes made an owner, want one", len(tokens))
	}
	for _, node := range c.nodes {
		node.Token, node.Options.Token = tokens[0], tokens[0]
	}
	c.nodes[0].CLI("apply", "--publish").Want(0)
	agent, _ := c.nodes[0].agent("load")
	for _, node := range c.nodes {
		c.owners, c.agents = append(c.owners, node.Client), append(c.agents, node.As(agent.Token))
	}
	time.Sleep(time.Second) // which is how long a change may take to reach every node
	return c
}

func awaitReadiness(t *testing.T, node rig.Client, status int) {
	t.Helper()
	rig.Eventually(t, fmt.Sprint("/readyz to answer ", status), func() bool {
		response, err := node.Try(http.MethodGet, "/readyz", nil)
		return err == nil && response.Status == status
	})
}
