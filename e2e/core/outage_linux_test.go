package core

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/errand-run/errand/e2e/rig"
)

// outage checks that nothing is sent while the store takes no write, and that all goes on afterwards.
func outage(t *testing.T, w *world, begin, end func()) {
	waiting := ask(w.Client, "shop.gated", `{"id":"approved"}`)
	underWay := make(chan *rig.Response)
	go func() { underWay <- keyed(w.Client, "during").Run("shop.patient", `{"do":"stall","id":"during"}`) }()
	w.service.await(t, "during")

	begin()
	w.service.release()
	refused := make(chan *rig.Response)
	go func() { refused <- keyed(w.Client, "blocked").Run("shop.post", `{"id":"blocked"}`) }()
	go func() { refused <- w.Post(waiting+"/approve", nil) }()
	go func() { refused <- w.Run("shop.get", nil) }()
	for range 3 {
		(<-refused).Want(503, "error.code", "UNAVAILABLE")
	}
	during := execution((<-underWay).Want(200, "data.status", "succeeded").Text("data.id"))
	w.service.wantCount(t, "blocked", 0)
	w.service.wantCount(t, "approved", 0)

	end()
	keyed(w.Client, "blocked").Run("shop.post", `{"id":"blocked"}`).Want(200, "data.status", "succeeded")
	w.Post(waiting+"/approve", nil).Want(200, "data.status", "succeeded")
	w.Get(during+"?wait=60").Want(200, "data.status", "succeeded", "data.output.status", 200)
}

// A limit on the size of files fails every write as a full disk does, and needs no mount.
func TestFullDisk(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	limit := func(bytes uint64) func() {
		return func() {
			if err := unix.Prlimit(w.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil); err != nil {
				t.Fatal(err)
			}
		}
	}
	readiness := func(status int) {
		rig.Eventually(t, fmt.Sprint("/readyz to answer ", status), func() bool {
			return w.Get("/readyz").Status == status
		})
	}
	// Small changes still fit here, as they do in SQLite's log on a disk that is full.
	limit(1<<20 - 1)()
	readiness(503)
	w.CLI("doctor").Want(1, "FAILED").Lacks("takes writes")
	limit(unix.RLIM_INFINITY)()
	readiness(200)

	outage(t, w, limit(1), limit(unix.RLIM_INFINITY))
	readiness(200)
}

func TestLockedDatabase(t *testing.T) {
	onBothStores(t, "dev", func(t *testing.T, w *world) {
		lock := "BEGIN IMMEDIATE"
		if strings.HasSuffix(t.Name(), "postgres") {
			lock = "BEGIN; LOCK TABLE executions IN EXCLUSIVE MODE"
		}
		conn, err := w.OpenStore().Conn(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		run := func(statement string) func() {
			return func() {
				if _, err := conn.ExecContext(t.Context(), statement); err != nil {
					t.Fatal(err)
				}
			}
		}
		outage(t, w, run(lock), run("ROLLBACK"))
	})
}
