package production

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

func TestABackupOutlivesARotation(t *testing.T) {
	t.Parallel()
	w, backup := newWorld(t, nil), filepath.Join(t.TempDir(), "backup.db")
	run(t, "", "backup", backup, "--data", w.DataDir).Want(0)
	restore := func(dir string) *rig.Output {
		return run(t, "", "restore", backup, "--data", dir, "--key-file", w.file("master-key"))
	}
	w.CLI("key", "rotate", "master").Want(0)
	w.CLI("key", "rotate", "master").Want(0)
	restored := prepare(t, w.service, nil)
	restore(restored.DataDir).Want(0)
	restored.Start()
	everyKindWorks(restored.Client)

	w.CLI("key", "rotate", "master", "--drop-old-keys").Want(0)
	restore(t.TempDir()).Want(2, "wrong master key")
	w.Restart()
	everyKindWorks(w.Client)
}

func TestLocalCommandsReadTheServicesSettings(t *testing.T) {
	t.Parallel()
	database := testserver.SharedPostgreSQL(t).NewDatabase(t)
	settings := rig.OnDatabase(database)
	s := rig.Serve(t, rig.Options{Env: settings})
	text := "\uFEFF# Settings\r\n" + strings.Join(settings, "\r\n") + "\r\nERRAND_PUBLIC_URL=https://errand.example\r\n"
	file := filepath.Join(rig.Folder(t, rig.Files{"env": text}), "env")

	run(t, "", "recover", "--data", s.DataDir, "--env-file", file).Want(0, "https://errand.example/")
	run(t, "", "backup", filepath.Join(t.TempDir(), "backup.db"), "--env-file", file).Want(0, "Copied")
	run(t, "", "recover", "--env-file", file+".missing").Want(2, "--env-file")
}

func TestASlowWebhookHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	// The slow one never answers, so its first request ends only when Errand gives up on it.
	var asked, givenUp atomic.Bool
	slow := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		asked.Store(true)
		<-r.Context().Done()
		givenUp.Store(true)
	}))
	t.Cleanup(func() {
		w.Kill()
		slow.Close()
	})
	w.Post(v1+"/notifiers", rig.Object{"url": slow.URL}).Want(201)
	w.Run("shop.gated", `{"id":"first"}`).Want(202)
	rig.Eventually(t, "the slow webhook to be asked", asked.Load)

	w.Post(v1+"/notifiers", rig.Object{"url": w.service.URL + "/echo/quick"}).Want(201)
	const calls = 20
	for n := range calls {
		w.Run("shop.gated", rig.Object{"id": fmt.Sprint(n)}).Want(202)
	}
	rig.Eventually(t, "the quick webhook to hear of each", func() bool { return w.service.count("quick") >= calls })
	if givenUp.Load() || w.service.count("quick") != calls {
		t.Fatalf("the quick webhook waited for the slow one, or got %d notices", w.service.count("quick"))
	}
}

func TestAReadOnlyDatabaseIsNotReady(t *testing.T) {
	t.Parallel()
	server := testserver.SharedPostgreSQL(t)
	database := server.NewDatabase(t)
	s := rig.Serve(t, rig.Options{Env: rig.OnDatabase(database)})
	name := rowsOf(t, openDatabase(t, "pgx", database), "SELECT current_database()")[0]
	// Hosts of PostgreSQL do this when its disk runs full.
	setReadOnly := func(on bool) {
		admin := server.URL("postgres")
		rig.Must(t, testserver.ExecPostgreSQL(t.Context(), admin,
			fmt.Sprintf("ALTER DATABASE %s SET default_transaction_read_only = %t", name, on)))
		rig.Must(t, testserver.ExecPostgreSQL(t.Context(), admin,
			"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '"+name+"'"))
	}
	setReadOnly(true)
	rig.Eventually(t, "the refused writes to fail /readyz", func() bool {
		return s.Get("/readyz").Status == 503 && strings.Contains(s.Logs(), "its disk has room")
	})
	setReadOnly(false)
	awaitReadiness(t, s.Client, 200)
}

// A newer release adds columns with defaults, and tables, while nodes of this one still serve.
func TestAnOlderNodeServesOnANewerSchema(t *testing.T) {
	t.Parallel()
	database := testserver.SharedPostgreSQL(t).NewDatabase(t)
	w := newWorld(t, rig.OnDatabase(database))
	before := w.Run("shop.gated", `{"id":"before"}`).Want(202).Text("data.id")
	db := openDatabase(t, "pgx", database)
	for _, table := range rowsOf(t, db, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'") {
		_, err := db.ExecContext(t.Context(), "ALTER TABLE "+table+" ADD COLUMN from_later TEXT NOT NULL DEFAULT ''")
		rig.Must(t, err)
	}
	w.CLI("apply", "--publish").Want(0)
	after := w.fill()
	_, err := db.ExecContext(t.Context(), newerFormat)
	rig.Must(t, err)

	for _, id := range []string{before, after} {
		w.Post(execution(id)+"/approve", nil).Want(200, "data.status", "succeeded")
	}
	for _, list := range []string{
		"/executions", "/audit", "/tokens", "/notifiers", "/invites", "/guests", "/projects",
	} {
		w.Get(v1 + list).Want(200)
	}
	w.Post(v1+"/checks", nil).Want(200, "data.#.ok", "[true,true,true]")
}
