package sql_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

func TestExplainIsOffWhereFreeSQLIs(t *testing.T) {
	t.Parallel()
	const manifest = `
project: shop
connections:
  open: {connector: sql, credentials: {url: "sqlite:shop.db"}}
  closed: {connector: sql, credentials: {url: "sqlite:shop.db"}, tools: {query: {isActive: false}}}
`
	s := rig.New(t, "dev", rig.Options{Files: rig.Files{"errand.yaml": manifest}})
	testserver.ExecSQLite(t, filepath.Join(s.Dir, "shop.db"), "CREATE TABLE orders (id INTEGER)")
	s.Start()
	const input = `{"query": "SELECT id FROM orders"}`
	s.Run("open.explain", input).Want(200, "data.output.rows.0.detail", "SCAN orders")
	s.Run("closed.explain", input).Mentions("error.message", "disabled")
}

func TestSignaturesSayWhatADatabaseGives(t *testing.T) {
	t.Parallel()
	const manifest = `{project: shop, connections: {db: {connector: sql, credentials: {url: "sqlite:shop.db"}}}}`
	s := rig.New(t, "dev", rig.Options{Files: rig.Files{"errand.yaml": manifest}})
	testserver.ExecSQLite(t, filepath.Join(s.Dir, "shop.db"), "CREATE TABLE orders (id INTEGER)")
	s.Start()
	for name, input := range map[string]string{
		"query": `{"query": "SELECT id FROM orders"}`, "list_tables": `{}`, "describe_table": `{"table": "orders"}`,
	} {
		params := rig.Object{"name": "describe_tool", "arguments": rig.Object{"name": "db." + name}}
		asked := rig.Object{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
		signature := rig.JSON(s.Post("/mcp?list=search", asked).Text("result.content.0.text")).Text("signature")
		_, result, _ := strings.Cut(signature, "Promise<")
		for key := range s.Run("db."+name, input).Want(200).Get("data.output").Map() {
			if !strings.Contains(result, key+": ") {
				t.Errorf("the result in %s lacks %s", signature, key)
			}
		}
	}
}

func TestASavedQueryKeepsANameThatABuiltInToolTookLater(t *testing.T) {
	t.Parallel()
	s := rig.New(t, "dev", rig.Options{Files: rig.Files{"errand.yaml": "project: shop"}})
	testserver.ExecSQLite(t, filepath.Join(s.Dir, "shop.db"), "CREATE TABLE orders (id INTEGER)")
	s.Start()
	// The project as version 0.1.0 compiled it.
	s.Post("/api/v1/projects/older/apply", `{"project": {"name": "older", "connections": {"db": {
		"connector": "sql", "credentials": {"url": "sqlite:shop.db"},
		"queries": [{"name": "explain", "kind": "action", "effect": "read", "description": "Saved",
			"inputSchema": {"type": "object"}, "spec": {"sql": "SELECT 1 AS one"}}]}}}}`).Want(200)
	s.CLI("publish", "--project", "older").Want(0)
	s.CLI("tools", "db").Want(0, "Saved").Lacks("Get the plan")
	s.Run("db.explain", `{}`).Want(200, "data.output.rows.0.one", "1")
}
