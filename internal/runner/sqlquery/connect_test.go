package sqlquery_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/runner/sqlquery"
	"github.com/errand-run/errand/internal/testserver"
	"github.com/errand-run/errand/internal/tool"
)

// Opening sends nothing, so none of these hosts is dialled.
func TestURLsAsProvidersPrintThem(t *testing.T) {
	t.Parallel()
	for url, target := range map[string]string{
		"postgresql://app:canary@ep-1.db.example/main?sslmode=require&channel_binding=require":   "postgres://app@ep-1.db.example:5432/main",
		"postgres://app.ref:canary@db.example:6543/postgres?pgbouncer=true&supa=base-pooler.x":   "postgres://app.ref@db.example:6543/postgres",
		"postgres://app:canary@DB.example?sslmode=verify-full&sslrootcert=system\r\n":            "postgres://app@db.example:5432/app",
		"postgresql+psycopg2://app:canary@[2001:db8::1]/a%20b?options=endpoint%3Dep-1":           "postgres://app@[2001:db8::1]:5432/a%20b?options=endpoint%3Dep-1",
		"jdbc:postgresql://db.example/main?user=app&password=canary&ssl=true&currentSchema=shop": "postgres://app@db.example:5432/main?currentschema=shop",
		"mysql://app:canary@db.example:25060/main?ssl-mode=REQUIRED":                             "mysql://app@db.example:25060/main",
		`mysql://app:canary@db.example/main?ssl={"rejectUnauthorized":true}`:                     "mysql://app@db.example:3306/main",
		"mysql2://app:c%61nary@db.example/main?reconnect=true&sslaccept=strict":                  "mysql://app@db.example:3306/main",
		"MariaDB://app:canary@db.example":                                                        "mysql://app@db.example:3306/",
	} {
		client := new(scratch).openWith(t, url, `{}`)
		if client.Target != target || fmt.Sprint(client.Secrets) != "[canary]" || !client.PlainOutput {
			t.Errorf("%s has the target %s and the secrets %v", url, client.Target, client.Secrets)
		}
	}
}

func TestBadAccountsAreExplained(t *testing.T) {
	t.Parallel()
	const good = "postgres://app:canary@db.example/main"
	for _, c := range []struct{ url, settings, want string }{
		{"", "{}", "must start with"}, {"host=db.example password=canary", "{}", "must start with"}, {"mssql://app:canary@db.example", "{}", "must start with"},
		{"postgres://app:can/ary@db.example/main", "{}", "percent-encode"}, {"postgres://app:12#canary@db.example/main", "{}", "percent-encode"},
		{"postgres://app:12?canary@db.example/main", "{}", "percent-encode"}, {"postgres://app:canary%@db.example/main", "{}", "percent-encode"},
		{"postgres://db.example/main", "{}", "needs a user"}, {"postgres://app:canary@/main", "{}", "one host"}, {"postgres://app:canary@a.example,b.example/main", "{}", "one host"},
		{"postgres://app:canary@db.example:0/main", "{}", "port"}, {"postgres://app:canary@db.example/a%00b", "{}", "NUL"},
		{good + "?host=/some/folder", "{}", "socket"}, {good + "?passfile=some-file", "{}", "local file"}, {good + "?service=x", "{}", "local file"},
		{good + "?sslkey=some-file", "{}", "local file"}, {good + "?sslrootcert=some-file", "{}", "caCertificate"},
		{good + "?sslmod=require", "{}", "sslmod"}, {good + "?sslmode=verify", "{}", "verify-full"},
		{"mysql://app:canary@db.example/main?allowAllFiles=true", "{}", "local file"}, {"mysql://app:canary@db.example/main?multiStatements=true", "{}", "not known"},
		{"sqlite::memory:", "{}", "must name a file"}, {"sqlite:a.db?_pragma=x", "{}", "no parameters"},
		{good, `{"maxConnections":0}`, "maxConnections"}, {good, `{"allowPrivileged":"yes"}`, "true or false"}, {good, `{"caCertificate":"ca.pem"}`, "BEGIN CERTIFICATE"},
	} {
		_, err := open(t, sqlquery.Options{}, c.url, c.settings, true)
		if !tool.HasCode(err, tool.CodeValidation) || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "canary") {
			t.Errorf("%s %s: got %v, want %q", c.url, c.settings, err, c.want)
		}
	}
}

func TestLoginsAndTheAddressGuard(t *testing.T) {
	onEveryEngine(t, "", func(t *testing.T, db *scratch) {
		account, err := db.open(t).Test(t.Context(), "")
		must(t, err)
		untrusted, err := open(t, db.options, db.url, `{}`, false)
		if db.engine == "sqlite" {
			wantError(t, refusal(err), tool.CodeDestinationBlocked, "admin")
			return
		}
		must(t, err)
		wantError(t, untrusted.query("SELECT 1"), tool.CodeDestinationBlocked, "private address")
		if !strings.HasPrefix(account, "test_") {
			t.Errorf("the account is given as %q", account)
		}
		wrong := db.openWith(t, strings.Replace(db.url, testserver.WriterPassword, "wrong", 1), `{}`)
		wantError(t, wrong.query("SELECT 1"), tool.CodeUnauthorized, "refused the login")
		if _, err := wrong.Test(t.Context(), ""); !tool.HasCode(err, tool.CodeUnauthorized) {
			t.Errorf("the test of a wrong password gave %v", err)
		}
		if rest, ok := strings.CutPrefix(db.url, "mysql:"); ok {
			wantError(t, db.openWith(t, "postgres:"+rest, `{}`).query("SELECT 1"), tool.CodeConnectionFailed, "does not answer as PostgreSQL")
		}
	})
}

func TestTheEnvironmentFillsNoGap(t *testing.T) {
	db := newPostgres(t, `CREATE SCHEMA "Shop"; CREATE TABLE "Shop".t AS SELECT 1 AS v`)
	passfile := filepath.Join(t.TempDir(), "pgpass")
	must(t, os.WriteFile(passfile, []byte("*:*:*:*:"+testserver.WriterPassword), 0o600))
	for name, value := range map[string]string{
		"PGPASSWORD": testserver.WriterPassword, "PGPASSFILE": passfile, "PGOPTIONS": "-c work_mem=77MB", "PGSSLMODE": "verify-full", "PGSSLROOTCERT": passfile,
		"PGSSLCERT": passfile, "PGDATABASE": "none", "PGPORT": "x", "PGTARGETSESSIONATTRS": "standby", "PGCHANNELBINDING": "require", "PGREQUIREAUTH": "gss",
	} {
		t.Setenv(name, value)
	}
	wantRows(t, db.openWith(t, db.url+"?schema=Shop", `{}`).query("SELECT v, current_setting('work_mem') AS memory FROM t"), `[{"v":1,"memory":"4MB"}]`)
	wantError(t, db.openWith(t, strings.Replace(db.url, ":"+testserver.WriterPassword, "", 1), `{}`).query("SELECT 1"), tool.CodeUnauthorized)
}

func TestTLS(t *testing.T) {
	t.Parallel()
	// httptest's certificate signs itself, and is for 127.0.0.1 but not for localhost.
	source := httptest.NewTLSServer(nil)
	source.Close()
	key, err := x509.MarshalPKCS8PrivateKey(source.TLS.Certificates[0].PrivateKey)
	must(t, err)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: source.Certificate().Raw})
	file := filepath.Join(testserver.Dir(t, "tls"), "server.pem")
	must(t, testserver.WriteFile(filepath.Dir(file), "server.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))+string(certificate)))
	withCA := fmt.Sprintf(`{"caCertificate":%s}`, rawjson.Quote(certificate))

	postgres, _ := testserver.StartPostgreSQL(t, "ssl=on", "ssl_cert_file="+file, "ssl_key_file="+file).NewWriter(t, "")
	mariaDB, _ := testserver.StartMariaDB(t, "--ssl-cert="+file, "--ssl-key="+file).NewWriter(t, "DO 0")
	for url, encrypted := range map[string]string{
		postgres: "SELECT ssl::int AS tls FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
		mariaDB:  "SELECT variable_value <> '' AS tls FROM " + either("information_schema", "performance_schema") + ".session_status WHERE variable_name = 'ssl_cipher'",
	} {
		byName := strings.Replace(url, "127.0.0.1", "localhost", 1)
		try := func(url, settings string) tool.Result {
			return new(scratch).openWith(t, url, settings).query(encrypted)
		}
		wantRows(t, try(url, `{}`), `[{"tls":1}]`)
		wantRows(t, try(url+"?sslmode=disable", `{}`), `[{"tls":0}]`)
		wantRows(t, try(url+"?sslmode=require", `{}`), `[{"tls":1}]`)
		wantRows(t, try(url+"?sslmode=verify-full", withCA), `[{"tls":1}]`)
		wantRows(t, try(byName+"?sslmode=verify-ca", withCA), `[{"tls":1}]`)
		wantError(t, try(url+"?sslmode=verify-full", `{}`), tool.CodeConnectionFailed, "certificate")
		wantError(t, try(url+"?sslmode=verify-ca", `{}`), tool.CodeConnectionFailed, "certificate")
		wantError(t, try(byName+"?sslmode=verify-full", withCA), tool.CodeConnectionFailed, "localhost")
	}
	wantRows(t, new(scratch).openWith(t, postgres+"?sslmode=require&channel_binding=require", `{}`).query("SELECT 1 AS v"), `[{"v":1}]`)
	for _, plain := range []*scratch{newPostgres(t, ""), newMariaDB(t, "")}[:either(2, 1)] { // MySQL makes itself a certificate
		wantError(t, plain.openWith(t, plain.url+"?sslmode=require", `{}`).query("SELECT 1"), tool.CodeConnectionFailed, "TLS")
	}
}

func TestErrandsOwnPostgresStoreIsRefused(t *testing.T) {
	t.Parallel()
	const schema = "CREATE TABLE executions (id int)"
	store, other := newPostgres(t, schema), newPostgres(t, schema)
	store.options.StoreURL = store.adminURL + "&pool_max_conns=4"
	for _, url := range []string{store.url, store.adminURL, strings.Replace(store.url, "127.0.0.1", "localhost", 1), testserver.StartPgBouncer(t, store.url)} {
		wantError(t, store.openWith(t, url, `{"allowPrivileged":true}`).query("SELECT 1"), tool.CodeConnector, "own store")
	}
	wantRows(t, store.openWith(t, other.url, `{}`).query("SELECT current_database() AS name"), `[{"name":"`+path.Base(other.url)+`"}]`)
}

func TestSQLiteFilesStayInTheirFolder(t *testing.T) {
	t.Parallel()
	db, outside := newSQLite(t, oneTable), newSQLite(t, oneTable)
	dir := filepath.Dir(db.path)
	db.options.DataDir = filepath.Join(dir, ".errand")
	store := filepath.Join(db.options.DataDir, "errand.db")
	must(t, os.Mkdir(db.options.DataDir, 0o700))
	testserver.ExecSQLite(t, store, oneTable)
	must(t, os.Symlink(db.path, filepath.Join(dir, "inner link.db")))
	must(t, os.Symlink(outside.path, filepath.Join(dir, "outer.db")))
	must(t, os.Symlink(store, filepath.Join(dir, "soft.db")))
	must(t, os.Link(store, filepath.Join(dir, "hard.db")))
	must(t, os.WriteFile(filepath.Join(dir, "notes.txt"), []byte("These are only some notes."), 0o600))
	try := func(url string) tool.Result { return db.openWith(t, url, `{}`).query("SELECT note FROM t") }

	for _, url := range []string{"sqlite:./test.db", "sqlite://test.db", "sqlite:" + db.path, "sqlite://" + db.path, "sqlite:inner link.db", "sqlite:inner%20link.db"} {
		wantRows(t, try(url), `[{"note":"kept"}]`)
	}
	for _, name := range []string{outside.path, outside.path + ".missing", "outer.db", "../" + filepath.Base(filepath.Dir(outside.path)) + "/test.db"} {
		wantError(t, try("sqlite:"+name), tool.CodeDestinationBlocked, "--sqlite-dir")
	}
	for _, name := range []string{".errand/errand.db", store, "soft.db", "hard.db"} {
		wantError(t, try("sqlite:"+name), tool.CodeConnector, "own store")
	}
	wantError(t, try("sqlite:missing.db"), tool.CodeConnectionFailed, "no file missing.db")
	wantError(t, try("sqlite:.errand"), tool.CodeConnectionFailed, "not a file")
	wantError(t, try("sqlite:notes.txt"), tool.CodeQuery, "not a database")
	if _, err := open(t, sqlquery.Options{}, "sqlite:"+db.path, `{}`, true); !tool.HasCode(err, tool.CodeDestinationBlocked) {
		t.Errorf("with no folder allowed, opening gave %v", err)
	}
}
