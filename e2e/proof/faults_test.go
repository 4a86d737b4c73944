//go:build unix

package proof

import (
	"cmp"
	"database/sql"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

// fullRun is the number of faults that each store's shares add up to.
const fullRun = 2000

// fault is one kind of trouble.
type fault struct {
	// part is what fails. It has one fault at a time, while those of different parts overlap.
	part, name string
	share      int
	lasts      span
	strike     func(n *node) (mend func())
}

type span struct{ least, most time.Duration }

var (
	instant = span{}
	brief   = span{5 * time.Millisecond, 300 * time.Millisecond}
	// pastLockWait outlasts SQLite's wait for a lock, and pastDeath the silence after which a node counts as dead.
	pastLockWait = span{2500 * time.Millisecond, 3500 * time.Millisecond}
	pastDeath    = span{6500 * time.Millisecond, 9 * time.Second}
)

// isShared reports whether the part exists once. Every node has the others to itself.
func (f fault) isShared() bool { return f.part == database || f.part == serviceCable }

const (
	database     = "database"
	serviceCable = "service's cable"
)

func (c *cluster) faults() []fault {
	fromCallers := func(n *node) *testserver.Cable { return n.fromCallers }
	toService := func(*node) *testserver.Cable { return c.toService }
	if c.postgres == nil {
		return slices.Concat([]fault{
			{"node", "killed", 150, instant, c.kill},
			{"node", "frozen", 197, brief, c.freeze},
			{"node", "frozen for long", 3, pastDeath, c.freeze},
			{database, "locked", 294, brief, c.lockSQLite},
			{database, "locked for long", 6, pastLockWait, c.lockSQLiteUnderALiveNode},
		}, cableFaults("callers' cable", 225, fromCallers), cableFaults(serviceCable, 225, toService))
	}
	toDatabase := func(n *node) *testserver.Cable { return n.toDatabase }
	return slices.Concat([]fault{
		{"node", "killed", 30, instant, c.kill},
		{"node", "frozen", 400, brief, c.freeze},
		{"node", "frozen for long", 9, pastDeath, c.freeze},
		{database, "restarted", 15, brief, c.stopPostgreSQL},
		{"database's cable", "cut for long", 6, pastDeath, func(n *node) func() { return n.toDatabase.Cut() }},
		{"database's cable", "lost a commit's reply", 250, instant, loseCommit},
	}, cableFaults("database's cable", 250, toDatabase),
		cableFaults("callers' cable", 90, fromCallers), cableFaults(serviceCable, 90, toService))
}

func cableFaults(part string, each int, cableOf func(*node) *testserver.Cable) []fault {
	return []fault{
		{part, "cut", each, brief, func(n *node) func() { return cableOf(n).Cut() }},
		{part, "delayed", each, brief, func(n *node) func() { return cableOf(n).Delay(40 * time.Millisecond) }},
		// What was sent during the cut is lost with its connection.
		{part, "dropped", each, span{0, 20 * time.Millisecond}, func(n *node) func() {
			mend := cableOf(n).Cut()
			return func() {
				cableOf(n).Drop()
				mend()
			}
		}},
	}
}

func (c *cluster) kill(n *node) func() {
	n.down.Lock()
	n.Kill()
	return func() {
		defer n.down.Unlock()
		c.revive(n)
	}
}

func (c *cluster) freeze(n *node) func() {
	rig.Must(c.t, syscall.Kill(n.PID(), syscall.SIGSTOP))
	return func() { rig.Must(c.t, syscall.Kill(n.PID(), syscall.SIGCONT)) }
}

func (c *cluster) stopPostgreSQL(*node) func() {
	c.postgres.Stop(c.t)
	return func() { c.postgres.Start(c.t) }
}

func (c *cluster) lockSQLite(n *node) func() {
	options := "?_txlock=immediate&_pragma=busy_timeout(60000)"
	db, err := sql.Open("sqlite", "file:"+filepath.Join(n.DataDir, "errand.db")+options)
	rig.Must(c.t, err)
	tx, err := db.BeginTx(c.t.Context(), nil)
	rig.Must(c.t, err)
	return func() { rig.Must(c.t, cmp.Or(tx.Rollback(), db.Close())) }
}

// lockSQLiteUnderALiveNode holds the kills back, since no call would otherwise last long enough to be refused.
func (c *cluster) lockSQLiteUnderALiveNode(n *node) func() {
	n.down.Lock()
	unlock := c.lockSQLite(n)
	return func() {
		defer n.down.Unlock()
		unlock()
	}
}

func loseCommit(n *node) func() {
	n.toDatabase.LoseCommitOf(`"via"`) // which is in every call's record
	return func() {}
}

// blow is one fault in a part's schedule.
type blow struct {
	fault
	at, length time.Duration
}

func (b blow) land(n *node) {
	if !b.isShared() { // a fault that met a dead node would prove nothing
		n.down.Lock()
		n.down.Unlock() //nolint:staticcheck // it only waits
	}
	mend := b.strike(n)
	time.Sleep(b.length)
	mend()
	// A part that has fallen behind still gets a moment in which calls can go on.
	rest := 50 * time.Millisecond
	if b.part == "node" {
		rest = 250 * time.Millisecond
	}
	time.Sleep(rest)
}

type place struct {
	part string
	node *node
}

// schedule spreads at least this many faults over a length of time, with every kind among them.
func (c *cluster) schedule(total int, length time.Duration) map[place][]blow {
	random := rand.New(rand.NewPCG(*seed, 0))
	within := func(s span) time.Duration { return s.least + time.Duration(random.Int64N(int64(s.most-s.least)+1)) }
	schedule, turn := map[place][]blow{}, 0
	for _, f := range c.faults() {
		for range (f.share*total + fullRun - 1) / fullRun {
			where := place{f.part, c.nodes[turn%len(c.nodes)]}
			if turn++; f.isShared() {
				where.node = c.nodes[0]
			}
			lasts := within(f.lasts)
			schedule[where] = append(schedule[where], blow{f, within(span{0, max(length-lasts, 0)}), lasts})
		}
	}
	return schedule
}

// inflict plays a schedule, and returns when every part works again.
func (c *cluster) inflict(total int, length time.Duration) {
	var parts sync.WaitGroup
	began, counts, all := time.Now(), map[string]int{}, 0
	for where, blows := range c.schedule(total, length) {
		for _, b := range blows {
			counts[b.part+" "+b.name]++
		}
		all += len(blows)
		slices.SortFunc(blows, func(a, b blow) int { return cmp.Compare(a.at, b.at) })
		parts.Go(func() {
			for _, b := range blows {
				time.Sleep(b.at - time.Since(began))
				b.land(where.node)
			}
		})
	}
	if parts.Wait(); c.t.Failed() {
		c.t.FailNow()
	}
	c.t.Logf("%d faults in %s: %v", all, time.Since(began).Round(time.Second), counts)
}
