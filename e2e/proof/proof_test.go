//go:build unix

// Package proof checks Errand's promise while its nodes, its database and their connections fail: no write is sent
// twice, without its approvals or past a limit, and each is recorded and reported as it happened.
package proof

import (
	"flag"
	"testing"
	"time"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

func TestMain(m *testing.M) { rig.Main(m) }

var seed = flag.Uint64("seed", 1, "chooses the calls and the faults; their timing still varies")

// prove runs the callers for as long as the trouble lasts, and compares what everyone saw.
func prove(c *cluster, trouble func()) *report {
	load := startLoad(c)
	defer load.stop()
	load.awaitProgress()
	trouble()
	load.awaitProgress()
	load.stop()
	c.settle()
	r := compare(load.ledger, c.records(), c.service.received(), c.logs())
	c.t.Logf("seed %d: %s", *seed, r)
	return r
}

func onBothStores(t *testing.T, faults int, length time.Duration) {
	for name, start := range map[string]func(*testing.T) *cluster{"sqlite": startOnSQLite, "postgres": startOnPostgreSQL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := start(t)
			prove(c, func() { c.inflict(faults, length) }).wantNothingBroken(t)
		})
	}
}

func TestThePromiseHoldsUnderFaults(t *testing.T) {
	t.Parallel()
	onBothStores(t, 80, 10*time.Second)
}

// PgBouncer is in the way because it lets no node keep a connection, and so a lock, to itself.
func TestARollingRestartLeavesNothingUnknown(t *testing.T) {
	t.Parallel()
	pooled := testserver.StartPgBouncer(t, testserver.SharedPostgreSQL(t).NewDatabase(t))
	c := startCluster(t, rig.Options{}, pooled+"&default_query_exec_mode=cache_describe")
	r := prove(c, func() {
		for _, n := range c.nodes {
			n.Restart()
		}
	})
	r.wantNothingBroken(t)
	for _, stored := range c.records() {
		// Code that is cancelled after a write is unknown without any fault.
		if stored.status == "failed" || stored.status == "unknown" && stored.code != "CANCELLED" {
			t.Errorf("a record is %+v", stored)
		}
	}
}
