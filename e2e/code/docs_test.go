package code

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

func TestTheManualsExamples(t *testing.T) {
	t.Parallel()
	shop := startService(t)
	s := rig.Dev(t, rig.Options{Files: rig.Examples(t, "docs/code.md", "https://api.shop.example", shop.URL), Args: rig.AllowLoopback()})
	for decision, refunded := range map[string]bool{"approve": true, "deny": false} {
		outer, inner := waiting(s.Run("shop.refund_order", `{"order":"17"}`))
		s.CLI(decision, inner).Want(0)
		ended(s.Client, outer).Want(200, "data.output.outputVars.refunded", refunded)
		s.CLI("logs", "--parent", outer).Want(0, "shop.get_order").Lacks("shop.refund_order")
	}
	if got := s.CLI("script", "orders.js").Want(0).Text("@this"); got != `["17","18"]` {
		t.Error(got)
	}
}

func TestAJoinInAScriptCostsAnAgentFewBytes(t *testing.T) {
	t.Parallel()
	crm := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		var accounts []string
		for id := 500; id <= 5000; id += 500 {
			accounts = append(accounts, fmt.Sprintf(`{"user":%d,"plan":"gold"}`, id))
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, "["+strings.Join(accounts, ",")+"]")
	}))
	t.Cleanup(crm.Close)
	s := rig.New(t, "dev", rig.Options{Args: rig.AllowLoopback("--sqlite-dir", "."), Files: rig.Files{"errand.yaml": `
project: crm
apiTools: {accounts: {url: "` + crm.URL + `"}}
connections: {db: {connector: sql, credentials: {url: "sqlite:users.db"}}}`}})
	testserver.ExecSQLite(t, filepath.Join(s.Dir, "users.db"), `CREATE TABLE users AS
		WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 5000)
		SELECT id, 'user' || id || '@example.com' AS email FROM n`)
	s.Start()

	const code = `const page = (n) => tools.call("db.query", {query: "SELECT * FROM users LIMIT 1000 OFFSET ?", params: [n * 1000]});
		const [{body}, ...pages] = await Promise.all([tools.call("crm.accounts"), ...[0, 1, 2, 3, 4].map(page)]);
		const gold = new Set(body.map((account) => account.user));
		return pages.flatMap(({rows}) => rows).filter((row) => gold.has(row.id)).map((row) => row.email)`
	joined := script(s.Client, code).Want(200, "data.output.#", 10, "data.output.9", "user5000@example.com")
	separate := len(s.Run("crm.accounts", nil).Body)
	for page := range 5 {
		query := rig.Object{"query": fmt.Sprint("SELECT * FROM users LIMIT 1000 OFFSET ", page*1000)}
		separate += len(s.Run("db.query", query).Want(200, "data.output.rows.#", 1000).Body)
	}
	if spent := len(code) + len(joined.Body); spent*50 > separate {
		t.Errorf("the script took %d bytes, and separate calls %d", spent, separate)
	}
}
