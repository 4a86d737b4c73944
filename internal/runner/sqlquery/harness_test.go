package sqlquery_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/errand-run/errand/internal/egress"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/runner/sqlquery"
	"github.com/errand-run/errand/internal/testserver"
	"github.com/errand-run/errand/internal/tool"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// scratch is a database made for one test. Its url is of a login that may write.
type scratch struct {
	engine        string
	url, adminURL string
	options       sqlquery.Options
	path          string
}

func newPostgres(t testing.TB, script string) *scratch {
	url, adminURL := testserver.SharedPostgreSQL(t).NewWriter(t, script)
	return &scratch{engine: "postgres", url: url, adminURL: adminURL}
}

func newPooled(t testing.TB, script string) *scratch {
	db := newPostgres(t, script)
	db.url = testserver.StartPgBouncer(t, db.url)
	return db
}

func newMariaDB(t testing.TB, script string) *scratch {
	url, adminURL := testserver.SharedMariaDB(t).NewWriter(t, cmp.Or(script, "DO 0"))
	return &scratch{engine: "mariadb", url: url, adminURL: adminURL}
}

// either chooses what holds for the server that stands for MariaDB.
func either[T any](mariaDB, mySQL T) T {
	if testserver.UsesMySQL() {
		return mySQL
	}
	return mariaDB
}

func newSQLite(t testing.TB, script string) *scratch {
	dir := t.TempDir()
	db := &scratch{engine: "sqlite", url: "sqlite:test.db", options: sqlquery.Options{SQLiteDir: dir}, path: filepath.Join(dir, "test.db")}
	db.exec(t, "PRAGMA user_version = 1; "+script)
	return db
}

var engines = map[string]func(testing.TB, string) *scratch{"postgres": newPostgres, "pgbouncer": newPooled, "mariadb": newMariaDB, "sqlite": newSQLite}

func onEveryEngine(t *testing.T, script string, test func(*testing.T, *scratch)) {
	t.Parallel()
	for name, create := range engines {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, create(t, script))
		})
	}
}

// exec runs a script as the superuser.
func (s *scratch) exec(t testing.TB, script string) {
	t.Helper()
	switch s.engine {
	case "postgres":
		must(t, testserver.ExecPostgreSQL(t.Context(), s.adminURL, script))
	case "mariadb":
		must(t, testserver.ExecMariaDB(t.Context(), s.adminURL, script))
	default:
		testserver.ExecSQLite(t, s.path, script)
	}
}

// look reads one value as the superuser, past the connector.
func (s *scratch) look(t testing.TB, sql string) (value string) {
	t.Helper()
	if s.engine == "mariadb" {
		db, err := testserver.OpenMariaDB(s.adminURL)
		must(t, err)
		defer db.Close()
		must(t, db.QueryRowContext(t.Context(), sql).Scan(&value))
		return value
	}
	conn, err := pgconn.Connect(t.Context(), s.adminURL)
	must(t, err)
	defer conn.Close(t.Context())
	result := conn.ExecParams(t.Context(), sql, nil, nil, nil, nil).Read()
	must(t, result.Err)
	return string(result.Rows[0][0])
}

// marks writes each ? as the engine does.
func (s *scratch) marks(sql string) string {
	for n := 1; s.engine == "postgres" && strings.Contains(sql, "?"); n++ {
		sql = strings.Replace(sql, "?", fmt.Sprint("$", n), 1)
	}
	return sql
}

func (s *scratch) open(t testing.TB) *client { return s.openWith(t, s.url, `{}`) }

func (s *scratch) openWith(t testing.TB, url, settings string) *client {
	t.Helper()
	opened, err := open(t, s.options, url, settings, true)
	must(t, err)
	return opened
}

type client struct {
	t testing.TB
	*tool.Session
}

func open(t testing.TB, options sqlquery.Options, url, settings string, trusted bool) (*client, error) {
	network, err := egress.New(egress.Options{AllowPrivate: []string{"127.0.0.1", "localhost"}})
	must(t, err)
	session, err := sqlquery.Connector(options).Open(tool.Account{
		Settings: jsontext.Value(settings), Credentials: rawjson.Object{{Name: "url", Value: rawjson.Quote(url)}}.JSON(),
		Gate: network.Gate(trusted), Trusted: trusted,
	})
	if err != nil {
		return nil, err
	}
	t.Cleanup(session.Close)
	return &client{t, session}, nil
}

func refusal(err error) tool.Result {
	coded, _ := errors.AsType[*tool.Error](err)
	return tool.Result{Status: tool.StatusRefused, Error: coded}
}

func (c *client) run(ctx context.Context, definition tool.Definition, input string) tool.Result {
	runner, err := c.Runner(&definition)
	must(c.t, err)
	result, err := runner.Run(ctx, &tool.Call{Input: jsontext.Value(input)})
	if err != nil {
		return refusal(err)
	}
	if result.Output != nil && !result.Output.IsValid() {
		c.t.Errorf("the output is not JSON: %.500s", result.Output)
	}
	return result
}

func (c *client) call(name, input string) tool.Result {
	return c.run(c.t.Context(), tool.Definition{Name: name}, input)
}

func queryInput(sql string, params ...string) string {
	return fmt.Sprintf(`{"query":%s,"params":[%s]}`, rawjson.Quote(sql), strings.Join(params, ","))
}

// query takes each parameter as JSON.
func (c *client) query(sql string, params ...string) tool.Result {
	return c.call("query", queryInput(sql, params...))
}

type output struct {
	Columns []struct {
		Name string `json:"name"`
		Type string `json:"type"`
	} `json:"columns"`
	Rows      jsontext.Value `json:"rows"`
	RowCount  int            `json:"rowCount"`
	Truncated bool           `json:"truncated"`
}

func succeeded(t testing.TB, result tool.Result) (decoded output) {
	t.Helper()
	if result.Status != tool.StatusSucceeded {
		t.Errorf("%s: %s", result.Status, result.Error)
		return decoded
	}
	must(t, json.Unmarshal(result.Output, &decoded))
	return decoded
}

func wantRows(t testing.TB, result tool.Result, want string) {
	t.Helper()
	if got := succeeded(t, result).Rows; got != nil && string(got) != want {
		t.Errorf("got rows %.500s\nwant %s", got, want)
	}
}

func wantError(t testing.TB, result tool.Result, code tool.Code, parts ...string) {
	t.Helper()
	if result.Error == nil || result.Error.Code != code {
		t.Errorf("got %s %v %.200s, want %s %q", result.Status, result.Error, result.Output, code, parts)
		return
	}
	for _, part := range parts {
		if !strings.Contains(result.Error.Message, part) {
			t.Errorf("%q does not say %q", result.Error.Message, part)
		}
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never saw that %s", what)
		}
	}
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
