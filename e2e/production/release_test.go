package production

import (
	"database/sql"
	"flag"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jmoiron/sqlx"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

var writeRelease = flag.Bool("write-release", false, "make "+releaseData+" anew with the binary in ERRAND_BINARY")

const (
	releaseData = "testdata/release-0.1.0"
	// releaseService is fixed because the data's approvals and consents hold only for the address that they name.
	releaseService = "127.0.0.1:17341"
	adasPassword   = "a long enough password"
	aMessage       = `{"channel":"C0123456789","text":"hello"}`
)

// releaseFacts are what the callers of the released server still hold.
type releaseFacts struct {
	Assistant string   `json:"assistant"`
	AdasAgent string   `json:"adasAgent"`
	Revoked   string   `json:"revoked"`
	Kept      string   `json:"kept"`
	Waiting   []string `json:"waiting"`
	ForAda    string   `json:"forAda"`
}

func startReleaseService(t *testing.T) *service {
	var listener net.Listener
	rig.Eventually(t, releaseService+" to be free", func() bool {
		var err error
		listener, err = net.Listen("tcp", releaseService)
		return err == nil
	})
	behind := startService(t)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: behind}}
	server.Start()
	t.Cleanup(server.Close)
	behind.URL = server.URL
	return behind
}

func writeReleaseData(t *testing.T, behind *service) {
	w := prepare(t, behind, nil)
	w.Start()
	w.CLI("apply", "--publish").Want(0)
	token := func(maker rig.Client, name string) *rig.Response {
		const tenYears = 10 * 365 * 24 * 60 * 60
		return maker.Post(v1+"/tokens", rig.Object{"automation": name, "tools": []string{"*"}, "expiresIn": tenYears}).
			Want(201)
	}
	w.fillFirstFormat()
	code := w.Post(v1+"/invites", `{"email":"ada@example.test"}`).Want(201).Text("data.code")
	joined := w.As("").Post(v1+"/invites/accept", rig.Object{"code": code, "password": adasPassword}).Want(201)
	ada := w.As(joined.Text("data.token"))
	revoked := token(w.Client, "assistant")
	w.Do(http.MethodDelete, v1+"/tokens/"+revoked.Text("data.id"), nil).Want(200)
	facts := releaseFacts{
		Assistant: token(w.Client, "assistant").Text("data.token"), AdasAgent: token(ada, "helper").Text("data.token"),
		Revoked: revoked.Text("data.token"),
	}
	ada.Post(instances, `{"name":"adas","connector":"slack","credentials":{"token":"ada-canary"}}`).Want(201)
	for _, name := range []string{"list_channels", "send_message"} {
		ada.Post(instances+"/adas/consents", rig.Object{"automation": "assistant", "tool": name}).Want(201)
	}
	assistant := w.As(facts.Assistant)
	facts.Kept = works(keyed(assistant, "kept"), "shop.post", `{"id":"kept"}`).Text("data.id")
	facts.Waiting = []string{
		keyed(assistant, "waiting").Run("shop.gated", `{"id":"waiting"}`).Want(202).Text("data.id"),
		assistant.Run("chat.send_message", aMessage).Want(202).Text("data.id"),
		w.As(facts.AdasAgent).Run("shop.gated", `{"id":"for the agent"}`).Want(202).Text("data.id"),
	}
	facts.ForAda = assistant.With("Errand-User", "ada@example.test").Run("adas.send_message", aMessage).
		Want(202).Text("data.id")
	w.Stop()
	w.execute("VACUUM")
	backup := filepath.Join(t.TempDir(), "backup.db")
	run(t, "", "backup", backup, "--data", w.DataDir).Want(0)
	rig.Write(t, releaseData, rig.Files{"backup.db": read(t, backup)})
	encoded, err := json.Marshal(facts)
	rig.Must(t, err)
	rig.Write(t, releaseData, rig.Files{"facts.json": string(encoded)})
	for _, name := range []string{"errand.db", "master-key", "owner-token"} {
		rig.Write(t, releaseData, rig.Files{name: read(t, w.file(name))})
	}
}

// inPostgreSQL makes a database of format 1 that holds the rows of a SQLite file.
func inPostgreSQL(t *testing.T, file string) string {
	database := testserver.SharedPostgreSQL(t).NewDatabase(t)
	first := read(t, filepath.Join(rig.Root(), "internal/store/migrations/0001_first.sql"))
	rig.Must(t, testserver.ExecPostgreSQL(t.Context(), database, strings.ReplaceAll(first, "ROW_ID", "BIGINT PRIMARY KEY")+`
		DELETE FROM state;
		CREATE TABLE format_versions (id serial PRIMARY KEY, version_id bigint,
			is_applied boolean, tstamp timestamp DEFAULT now());
		INSERT INTO format_versions (version_id, is_applied) VALUES (0, true), (1, true)`))
	from, to := sqlx.NewDb(openDatabase(t, "sqlite", file), "sqlite"), openDatabase(t, "pgx", database)
	var tables []string
	rig.Must(t, from.Select(&tables, `SELECT name FROM sqlite_schema WHERE type = 'table'
		AND name NOT IN ('format_versions', 'sqlite_sequence') ORDER BY rowid`))
	for _, table := range tables {
		copyTable(t, from, to, table)
	}
	return database
}

func copyTable(t *testing.T, from *sqlx.DB, to *sql.DB, table string) {
	rows, err := from.Queryx("SELECT * FROM " + table)
	rig.Must(t, err)
	defer rows.Close()
	for rows.Next() {
		values, err := rows.SliceScan()
		rig.Must(t, err)
		insert := "INSERT INTO " + table + " VALUES (" + strings.Repeat("?, ", len(values)-1) + "?)"
		_, err = to.ExecContext(t.Context(), sqlx.Rebind(sqlx.DOLLAR, insert), values...)
		rig.Must(t, err)
	}
	rig.Must(t, rows.Err())
}

func TestTheReleasesDataOpensWhole(t *testing.T) {
	t.Parallel()
	behind := startReleaseService(t)
	if *writeRelease {
		writeReleaseData(t, behind)
	}
	var facts releaseFacts
	rig.Must(t, json.Unmarshal([]byte(read(t, releaseData+"/facts.json")), &facts))
	for opened, database := range []string{"sqlite", "postgres"} {
		t.Run(database, func(t *testing.T) {
			w := prepare(t, behind, nil, "--retention", "36500d")
			w.DataDir = copyOfSample(t, releaseData)
			// As if the upgrade came before any key or approval had run out.
			w.execute(fmt.Sprintf(`UPDATE executions SET due_at = %d WHERE due_at > 0;
				UPDATE payloads SET expires_at = %[1]d`,
				time.Now().Add(time.Hour).UnixMilli()))
			if database == "postgres" {
				w.Options.Env = append(w.Options.Env, "ERRAND_DATABASE="+inPostgreSQL(t, w.file("errand.db")),
					"ERRAND_MASTER_KEY="+strings.TrimSpace(read(t, w.file("master-key"))))
			}
			w.Start()
			sent := behind.count("kept")
			useReleaseData(w, facts)
			if behind.count("kept") != sent || behind.count("for the agent") != opened+1 {
				t.Errorf("want no write repeated and each approved one sent, and got %v", behind.writes())
			}
		})
	}
}

func TestTheReleasesBackupIsRestored(t *testing.T) {
	t.Parallel()
	var facts releaseFacts
	rig.Must(t, json.Unmarshal([]byte(read(t, releaseData+"/facts.json")), &facts))
	sample := copyOfSample(t, releaseData)
	s := rig.New(t, "serve", rig.Options{Args: []string{"--retention", "36500d"}})
	run(t, "", "restore", filepath.Join(sample, "backup.db"), "--data", s.DataDir,
		"--key-file", filepath.Join(sample, "master-key")).Want(0, "4 waiting are now expired")
	s.Start()
	s.Post(v1+"/checks", nil).Want(200, "data.#.ok", "[true,true,true]")
	s.Get(execution(facts.Kept)).Want(200, "data.status", "succeeded")
	works(s.Client, "shop.total", `{"price":21}`).Want(200, "data.output.outputVars.keyLength", len(shopKey))
}

func useReleaseData(w *world, facts releaseFacts) {
	w.Post(v1+"/checks", nil).Want(200, "data.#.ok", "[true,true,true]")
	w.As(facts.Revoked).Get(v1 + "/me").Want(401)
	assistant, agent := w.As(facts.Assistant), w.As(facts.AdasAgent)
	everyKindWorks(assistant)
	everyKindWorks(agent)
	works(w.Client, "granted.list_channels", nil).Want(200, "data.output.auth", "Bearer [secret]")

	works(keyed(assistant, "kept"), "shop.post", `{"id":"kept"}`).
		Want(200, "data.id", facts.Kept, "data.output.status", 200)
	keyed(assistant, "kept").Run("shop.post", `{"id":"other"}`).Want(422)
	keyed(assistant, "waiting").Run("shop.gated", `{"id":"waiting"}`).Want(202, "data.id", facts.Waiting[0])
	for _, id := range facts.Waiting {
		w.Get(v1+"/executions?status=pending_approval").Want(200).Mentions("data.#.id", id)
		w.Post(execution(id)+"/approve", nil).Want(200, "data.status", "succeeded")
	}

	// The consents hold for who had them, and an agent from before gains none.
	works(assistant.With("Errand-User", "ada@example.test"), "adas.list_channels", nil)
	agent.Run("adas.list_channels", nil).Want(404)
	session := w.As("").Post(v1+"/login", rig.Object{"email": "ada@example.test", "password": adasPassword})
	ada := w.As(session.Text("data.token"))
	ada.Get(instances+"/adas/consents").Want(200, "data.#", 2)
	ada.Get(v1+"/tokens").Want(200, "data.#.automation", `["helper"]`)
	ada.Post(execution(facts.ForAda)+"/approve", nil).Want(200, "data.status", "succeeded")

	w.CLI("apply", "--publish").Want(0)
	everyKindWorks(assistant)
}
