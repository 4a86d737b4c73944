package sqlquery_test

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/runner/sqlquery/statement"
	"github.com/errand-run/errand/internal/testserver"
	"github.com/errand-run/errand/internal/tool"
)

const oneTable = "CREATE TABLE t (id int PRIMARY KEY, note text); INSERT INTO t VALUES (1, 'kept');"

var writesOnEveryEngine = []string{
	"DELETE FROM t", "UPDATE t SET note = ''", "INSERT INTO t VALUES (2, '')", "DROP TABLE t", "CREATE TABLE t2 (id int)", "COMMIT",
	"/* x */ SELECT 1; COMMIT; DELETE FROM t", "SET TRANSACTION READ WRITE", "EXPLAIN ANALYZE DELETE FROM t", "SELECT * INTO t2 FROM t",
	"WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d", "WITH c AS (SELECT 1) DELETE FROM t", "SELECT * FROM t FOR UPDATE", "", " ; -- nothing",
}

// wantRefused compares the state after each attempt with that before the first.
func wantRefused(t *testing.T, client *client, state func() string, attempts ...string) {
	t.Helper()
	before := state()
	for _, sql := range attempts {
		if result := client.query(sql); result.Status != tool.StatusFailed || result.Error.Code != tool.CodeQuery {
			t.Errorf("%s: got %s %v %s", sql, result.Status, result.Error, result.Output)
		}
		if after := state(); after != before {
			t.Fatalf("%s changed the database from\n%s\nto\n%s", sql, before, after)
		}
	}
	wantRows(t, client.query("SELECT note FROM t"), `[{"note":"kept"}]`)
}

func TestPostgresOnlyReads(t *testing.T) {
	t.Parallel()
	db := newPostgres(t, oneTable+`CREATE SEQUENCE counter;
		CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM t RETURNING id';
		CREATE FUNCTION run(sql text) RETURNS int LANGUAGE plpgsql AS 'BEGIN EXECUTE sql; RETURN 1; END'`)
	db.exec(t, "CREATE EXTENSION dblink")
	dir := testserver.Dir(t, "files")
	fixture := filepath.Join(dir, "fixture")
	must(t, os.WriteFile(fixture, []byte("content"), 0o644))
	state := func() string {
		files, _ := os.ReadDir(dir)
		return fmt.Sprint(files, db.look(t, `SELECT concat_ws('|', (SELECT json_agg(t) FROM t), (SELECT is_called FROM counter), (SELECT count(*) FROM pg_class),
			(SELECT count(*) FROM pg_largeobject_metadata), (SELECT stats_reset FROM pg_stat_database WHERE datname = current_database()),
			(SELECT count(*) FROM pg_locks l JOIN pg_database d ON d.oid = l.database WHERE locktype = 'advisory' AND datname = current_database()))`))
	}
	superuser, long := db.openWith(t, db.adminURL, `{"allowPrivileged":true}`), strings.Repeat("n", 63)
	wantRefused(t, superuser, state, writesOnEveryEngine...)
	wantRefused(t, superuser, state,
		"SELECT wipe()", "SELECT nextval('counter')", "SELECT lo_create(0)", "SELECT lo_from_bytea(0, 'x')", "SELECT pg_stat_reset()", "SELECT * INTO TEMP t2 FROM t",
		"SELECT set_config('transaction_read_only', NULL, true), wipe()", "SELECT pg_notify('a', 'b')", "SELECT pg_cancel_backend(pg_backend_pid())",
		"SELECT query_to_xml('SELECT pg_advisory_lock(1)', true, true, '')", "SELECT * FROM ts_stat('SELECT ''a''::tsvector')", "SELECT dblink_get_connections()",
		"SELECT pg_read_file('"+fixture+"')", "SELECT * FROM pg_ls_dir('"+dir+"')", "COPY t TO '"+dir+"/copy'", "DO 'BEGIN END'",
		"SELECT pg_advisory_lock(1)", "SELECT PG_Catalog . PG_ADVISORY_LOCK /* ( */ (1)", `SELECT "pg_catalog"."pg_advisory_lock"(1)`,
		`SELECT U&"pg\005fadvisory\+00005flock"(1)`, `SELECT U&"pg!005fadvisory_lock" UESCAPE '!' (1)`,
		"SELECT (1::bigint).pg_advisory_lock", "SELECT x.pg_advisory_lock FROM abs(1::bigint) x", "SELECT int8.pg_advisory_lock FROM t, CAST(1 AS bigint)",
		"SELECT x.pg_advisory_lock FROM ROWS FROM (abs(1::bigint)) x", "SELECT x.pg_advisory_lock FROM (t CROSS JOIN pg_catalog.abs(1::bigint) x)",
		"SELECT abs.pg_advisory_lock FROM abs(1::bigint)", `SELECT X.pg_advisory_lock FROM abs((SELECT 1::bigint FROM t)) AS "x"(n)`,
		`SELECT U&"a\0022".pg_advisory_lock FROM abs(1::bigint) "a"""`, "SELECT "+long+"a.pg_advisory_lock FROM abs(1::bigint) "+long+"b",
		"SELECT (SELECT t.pg_advisory_lock FROM abs(1::bigint) t) FROM t", "SELECT id.pg_advisory_lock FROM t, CAST(t.id AS bigint)",
		`SELECT '\', pg_advisory_lock(1) --'`, "SELECT E'a'\n'\\'', pg_advisory_lock(1) --'", "SELECT 1 --\r, pg_advisory_lock(1)",
		"SELECT 1 AS a$$, pg_advisory_lock(1) --$$", "SELECT /* /* */ ' */ pg_advisory_lock(1) --'")

	// What the scanner cannot see, as a function hides it, ends with the call.
	for _, url := range []string{db.url, testserver.StartPgBouncer(t, db.url)} {
		client, before := db.openWith(t, url, `{"maxConnections":1}`), state()
		for _, hidden := range []string{"SELECT pg_advisory_lock(1)", "SELECT pg_advisory_lock(1), 1 / (random() * 0)::int", "SELECT lo_create(0)",
			"SET search_path = ''", "SET standard_conforming_strings = off", "RESET transaction_read_only; DELETE FROM t", "DEALLOCATE ALL"} {
			client.query("SELECT run($1)", string(rawjson.Quote(hidden)))
			wantRows(t, client.query(`SELECT note, '\' AS slash FROM t`), `[{"note":"kept","slash":"\\"}]`)
			if after := state(); after != before {
				t.Fatalf("%s changed the database from\n%s\nto\n%s", hidden, before, after)
			}
		}
	}
}

// Only a volatile function may have an effect, so a new release's or extension's must be judged here.
func TestEveryVolatilePostgresFunctionIsRefusedOrKnownHarmless(t *testing.T) {
	t.Parallel()
	db := newPostgres(t, "")
	db.exec(t, `DO $$ DECLARE e text; BEGIN FOR e IN SELECT name FROM pg_available_extensions WHERE name IN ('adminpack', 'dblink', 'postgres_fdw',
		'pg_stat_statements', 'pg_prewarm', 'pg_surgery', 'pg_trgm', 'pgcrypto', 'tablefunc', 'uuid-ossp', 'xml2') LOOP EXECUTE format('CREATE EXTENSION %I', e); END LOOP; END $$`)
	harmless := regexp.MustCompile(`^(random.*|normal_rand|array_(sample|shuffle)|gen_.*|uuid.*|pgp_.*|xslt_process|clock_timestamp|timeofday|pg_sleep.*|current_query|currval|lastval|currtid2|` +
		`lo_(get|lseek.*|tell.*)|amvalidate|plpgsql_.*|.*_validator|txid_status|postgres_fdw_get_connections|` +
		`pg_(.*_size|stat_get_.*|stat_have_stats|stat_clear_snapshot|stat_statements.*|get_.*|is_.*|isolation_test_.*|control_.*|current_wal_.*|last_.*|xact_.*|` +
		`partition_.*|sequence_last_value|show_replication_origin_status|.*blocking_pids|lock_status|prepared_xact|jit_available|notification_queue_usage|.*collation_actual_version))$`)
	for name := range strings.FieldsSeq(db.look(t, `SELECT string_agg(DISTINCT proname, ' ') FROM pg_proc WHERE provolatile = 'v'
		AND prorettype::regtype::text !~ 'trigger|handler|internal' AND NOT 'internal'::regtype = ANY (proargtypes)`)) {
		if _, err := statement.Check(statement.PostgreSQL, "SELECT "+name+"()"); err == nil && !harmless.MatchString(name) {
			t.Errorf("%s is neither refused nor known to be harmless", name)
		}
	}
}

func TestMariaDBOnlyReads(t *testing.T) {
	t.Parallel()
	db := newMariaDB(t, oneTable+either("CREATE SEQUENCE counter NOCACHE;", "CREATE TABLE counter SELECT 1 AS next_not_cached_value;")+`
		CREATE TABLE plain (id int) ENGINE=MyISAM;
		CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM t; RETURN 1; END;
		CREATE FUNCTION append() RETURNS int BEGIN INSERT INTO plain VALUES (1); RETURN 1; END;
		CREATE FUNCTION meddle() RETURNS int BEGIN SET @left = 1, SESSION time_zone = '+05:00', SESSION sql_select_limit = 0; RETURN GET_LOCK('only-reads', 0); END`)
	dir := testserver.Dir(t, "files")
	state := func() string {
		files, _ := os.ReadDir(dir)
		return fmt.Sprint(files, db.look(t, `SELECT CONCAT_WS('|', (SELECT GROUP_CONCAT(id, note) FROM t), (SELECT COUNT(*) FROM plain), IS_FREE_LOCK('only-reads'),
			(SELECT next_not_cached_value FROM counter), (SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE()))`))
	}
	superuser, out := db.openWith(t, db.adminURL, `{"allowPrivileged":true,"maxConnections":1}`), " '"+dir+"/out'"
	wantRefused(t, superuser, state, writesOnEveryEngine...)
	wantRefused(t, superuser, state,
		"SELECT wipe()", "SELECT append()", "SELECT NEXT VALUE FOR counter", "SELECT NEXTVAL(counter)", "SELECT * FROM t LOCK IN SHARE MODE", "SELECT 1 INTO @a",
		"SELECT 1 INTO OUTFILE"+out, "SELECT 1.0into/**/dumpfile"+out, "SELECT 1e0INTO OUTFILE"+out, `SELECT \NINTO OUTFILE`+out, "SELECT LOAD_FILE("+out+")",
		"SELECT 1 /*!50000 INTO OUTFILE"+out+" */", "SELECT 1 /*M! INTO OUTFILE"+out+" */", "SELECT 1--1 INTO OUTFILE"+out,
		"SELECT GET_LOCK('only-reads', 0)", "SELECT `get_lock` ('only-reads', 0)", "SELECT mariadb_schema.get_lock('only-reads', 0)",
		`SELECT '\'', GET_LOCK('only-reads', 0) -- '`, `SELECT "\"", GET_LOCK('only-reads', 0) -- "`, "SELECT /* /* */ GET_LOCK('only-reads', 0) -- */",
		"SELECT gét_lock('only-reads', 0)", "SELECT `get_lock `('only-reads', 0)", "SELECT /*+ QB_NAME(`*/ '`) */ GET_LOCK('only-reads', 0) -- '")

	before := state()
	wantRows(t, superuser.query("SELECT meddle() AS locked"), `[{"locked":1}]`)
	wantRows(t, superuser.query("SELECT @@time_zone AS zone FROM t"), `[{"zone":"+00:00"}]`)
	if after := state(); after != before {
		t.Errorf("a stored function changed the state from %s to %s", before, after)
	}
	wantRows(t, superuser.query("SELECT @left IS NULL AS gone, @n := 5 AS n"), `[{"gone":1,"n":5}]`)
	wantRows(t, superuser.query("SELECT @n IS NULL AS gone"), `[{"gone":1}]`)
}

func TestMariaDBIsReadInItsOwnSQLMode(t *testing.T) {
	t.Parallel()
	server := testserver.StartMariaDB(t, "--sql-mode=NO_BACKSLASH_ESCAPES,"+either("MSSQL", "ANSI"), "--default-time-zone=+05:00")
	url, _ := server.NewWriter(t, oneTable+"CREATE TABLE times (at timestamp); INSERT INTO times VALUES ('2024-01-02 08:04:05')")
	client := new(scratch).openWith(t, url, `{}`)
	wantRows(t, client.query(`SELECT "note", '\' AS `+either(`[a';]`, `"a';"`)+`, at FROM t, times`), `[{"note":"kept","a';":"\\","at":"2024-01-02T03:04:05Z"}]`)
	for _, sql := range []string{`SELECT '\', GET_LOCK('a', 0) -- '`, `SELECT "get_lock"('a', 0)`, "SELECT 1 AS " + either(`[']`, `"'\"`) + `, GET_LOCK('a', 0) -- '`} {
		wantError(t, client.query(sql), tool.CodeQuery, "get_lock() is not allowed")
	}
	if tables := client.call("describe_table", `{"table":"t"}`); !strings.Contains(string(tables.Output), `"primaryKey":["id"]`) {
		t.Errorf("got %s %v", tables.Output, tables.Error)
	}
}

func TestSQLiteOnlyReads(t *testing.T) {
	t.Parallel()
	db := newSQLite(t, oneTable)
	dir := filepath.Dir(db.path)
	state := func() string {
		files, _ := os.ReadDir(dir)
		return fmt.Sprint(files, readFile(t, db.path))
	}
	client := db.open(t)
	wantRefused(t, client, state, writesOnEveryEngine...)
	wantRefused(t, client, state,
		"ATTACH '"+dir+"/other.db' AS other", "VACUUM INTO '"+dir+"/copy.db'", "PRAGMA user_version = 2", "PRAGMA journal_mode = WAL",
		"SELECT load_extension('"+dir+"/none')", "SELECT * FROM pragma_optimize(65535)", "SELECT * FROM pragma_user_version(2)", "SELECT * FROM pragma_hard_heap_limit(1)",
		"WITH c AS (SELECT 1) INSERT INTO t SELECT 2, '' FROM c RETURNING id", "SELECT $a(') ; DELETE FROM t --')")
}

func TestOrdinarySelectsAreNotRefused(t *testing.T) {
	onEveryEngine(t, "CREATE TABLE t (set_config int, get_lock int, lo_import int, dumpfile int); INSERT INTO t VALUES (1, 2, 3, 4)", func(t *testing.T, db *scratch) {
		client := db.open(t)
		for sql, want := range map[string]string{
			"SELECT ';' AS v":                    `[{"v":";"}]`,
			"SELECT 1 AS v; -- note":             `[{"v":1}]`,
			"\ufeff-- it's\r\nsElEcT 1 AS v\r\n": `[{"v":1}]`,
			"SELECT 'DELETE; pg_read_file(x) GET_LOCK(a) INTO OUTFILE /*! ''' AS v /* DROP; lo_import(1) ' */":                              `[{"v":"DELETE; pg_read_file(x) GET_LOCK(a) INTO OUTFILE /*! '"}]`,
			"SELECT set_config + t.get_lock + t.lo_import + dumpfile AS v FROM t":                                                           `[{"v":10}]`,
			"SELECT s.lo_import AS v FROM (SELECT abs(lo_import) AS lo_import FROM t) s JOIN t ON (abs(1) = 1)":                             `[{"v":3}]`,
			"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2) SELECT row_number() OVER (ORDER BY i) AS v FROM n": `[{"v":1},{"v":2}]`,
		} {
			wantRows(t, client.query(sql), want)
		}
		if db.engine == "postgres" {
			wantRows(t, client.query("SELECT t.lo_import + n AS v FROM t, generate_series(1, 1) n"), `[{"v":4}]`)
		}
	})
}

func TestPrivilegedLoginsAreRefused(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		create       func(testing.TB, string) *scratch
		grant, cause string
	}{
		{newPostgres, "ALTER ROLE {login} SUPERUSER", "superuser"},
		{newPostgres, "GRANT postgres TO {login}", "superuser"},
		{newPostgres, "GRANT pg_read_server_files TO {login}", "files"},
		{newPostgres, "GRANT EXECUTE ON FUNCTION pg_read_file(text) TO PUBLIC", "files"},
		{newMariaDB, "GRANT ALL ON *.* TO {login}", "on the whole server"},
		{newMariaDB, "GRANT SELECT, FILE, SHOW DATABASES ON *.* TO {login}", "FILE"},
		{newMariaDB, "CREATE ROLE {login}_a, {login}_b; GRANT SUPER ON *.* TO {login}_a; GRANT {login}_a TO {login}_b; GRANT {login}_b TO {login}; SET DEFAULT ROLE {login}_b " + either("FOR", "TO") + " {login}", "SUPER"},
	} {
		db := c.create(t, oneTable)
		login := path.Base(db.url)
		db.exec(t, strings.ReplaceAll(c.grant, "{login}", login))
		result := db.open(t).query("SELECT 1")
		wantError(t, result, tool.CodeConnector, c.cause, "allowPrivileged: true")
		wantRows(t, db.openWith(t, db.url, `{"allowPrivileged":true}`).query("SELECT note FROM t"), `[{"note":"kept"}]`)
		if result.Status != tool.StatusFailed {
			t.Fatalf("%s: the call's status is %s", c.grant, result.Status)
		}

		// The statements in the message make a login that works.
		_, remedy, _ := strings.Cut(result.Error.Message, "read-only login: ")
		db.exec(t, strings.NewReplacer("errand_reader", login+"_reader", "…", testserver.WriterPassword).Replace(remedy))
		if !strings.HasSuffix(c.grant, "PUBLIC") {
			wantRows(t, db.openWith(t, strings.Replace(db.url, login, login+"_reader", 1), `{}`).query("SELECT note FROM t"), `[{"note":"kept"}]`)
		}
	}
}
