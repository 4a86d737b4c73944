//go:build long

package production

import (
	"slices"
	"testing"
	"time"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

func TestManyNodesStartTogether(t *testing.T) {
	for range 5 {
		t.Run("", func(t *testing.T) {
			startCluster(t, slices.Repeat([]string{testserver.SharedPostgreSQL(t).NewDatabase(t)}, 6))
		})
	}
}

// After a freeze every node looks dead to the first that gets through.
func TestAFrozenDatabaseKillsNoNode(t *testing.T) {
	database := testserver.SharedPostgreSQL(t).NewDatabase(t)
	cables := []*testserver.Cable{testserver.LayCable(t, database), testserver.LayCable(t, database)}
	c := startCluster(t, []string{cables[0].URL, cables[1].URL})
	// The restart leaves the timed work to the first node, and the wait lets that one trust its view of the others.
	c.nodes[1].Stop()
	time.Sleep(7 * time.Second)
	c.nodes[1].Start()
	answer := c.nodes[1].hold(c.agents[1], "frozen")

	mendFirst, mendSecond := cables[0].Cut(), cables[1].Cut()
	time.Sleep(8 * time.Second)
	mendFirst()
	time.Sleep(3 * time.Second)
	keyed(c.agents[0], "frozen").Run("books.hold", rig.Object{"id": "frozen"}).Want(409)
	mendSecond()
	c.service.release()
	(<-answer).Want(200, "data.status", "succeeded")
}
