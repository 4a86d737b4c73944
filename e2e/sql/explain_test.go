package sql_test

import (
	"path/filepath"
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
