package sqlquery_test

import (
	"strings"
	"testing"

	"github.com/errand-run/errand/internal/tool"
)

func TestExplainGivesThePlanAndRunsNothing(t *testing.T) {
	onEveryEngine(t, oneTable, func(t *testing.T, db *scratch) {
		client := db.open(t)
		explain := func(sql string, params ...string) tool.Result {
			return client.call("explain", queryInput(sql, params...))
		}
		sql := db.marks("SELECT note FROM t AS planned WHERE id >= ?")
		for range 2 { // one text must not be served from the other tool's prepared statement
			if plan := string(succeeded(t, explain(sql, "1")).Rows); !strings.Contains(plan, "planned") {
				t.Errorf("the plan is %s", plan)
			}
			wantRows(t, client.query(sql, "1"), `[{"note":"kept"}]`)
		}
		// This fails in each engine as soon as it reads a row.
		const overflows = "SELECT abs(-9223372036854775807 - id) FROM t"
		succeeded(t, explain(overflows))
		wantError(t, client.query(overflows), tool.CodeQuery)

		wantError(t, client.query("EXPLAIN SELECT 1"), tool.CodeQuery, "the tool explain")
		for _, refused := range []string{
			"ANALYZE SELECT 1", "(ANALYZE) SELECT 1", "DELETE FROM t", "SELECT 1; SELECT 2",
		} {
			wantError(t, explain(refused), tool.CodeQuery)
		}
	})
}
