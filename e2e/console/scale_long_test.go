//go:build long

package console_test

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/store"
)

const manyTools, manyRecords = 10_000, 1_000_000

// addRecords copies the one real record, spread over 29 days. Nine calls in ten go to 200 tools, and the rest to all.
func addRecords(t *testing.T, s *shop) {
	db, err := sql.Open("sqlite", filepath.Join(s.DataDir, store.FileName))
	rig.Must(t, err)
	defer db.Close()
	const span = 29 * 24 * time.Hour
	first, last := store.SerialAt(store.Now().Add(-span)), store.SerialAt(store.Now().Add(-2*time.Hour))
	_, err = db.ExecContext(t.Context(), fmt.Sprintf(`PRAGMA synchronous = OFF; PRAGMA cache_size = -400000;
		WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < %[1]d - 1), model AS MATERIALIZED (SELECT * FROM executions ORDER BY id LIMIT 1)
		INSERT INTO executions (id, workspace_id, caller_id, user_id, owner_id, tool, status, call_key, due_at, node, detail, input)
		SELECT %[2]d + i * %[3]d, workspace_id, caller_id, '', '', 'api.getThing' || (CASE WHEN i %% 10 = 0 THEN i / 10 %% %[4]d ELSE i * 7 %% 200 END),
			CASE WHEN i %% 1001 = 0 THEN 'unknown' WHEN i %% 23 = 0 THEN 'failed' ELSE 'succeeded' END, '', 0, node, detail, input FROM n, model;
		WITH sums(span, by_tool) AS (VALUES (3600000, 0), (3600000, 1), (86400000, 1), (604800000, 1))
		INSERT OR REPLACE INTO call_counts SELECT workspace_id, span, ((id >> 22) + %[5]d) / span * span, iif(by_tool, tool, ''), count(*), sum(status <> 'succeeded'), 40 * count(*), 90
		FROM executions, sums WHERE tool LIKE 'api.%%' GROUP BY 1, 2, 3, 4`,
		manyRecords, int64(first), int64(last-first)/manyRecords, manyTools, store.Serial(0).Time()))
	rig.Must(t, err)
}

func TestPagesOfALargeWorkspace(t *testing.T) {
	s := openShop(t, "")
	var paths []string
	for i := range manyTools {
		paths = append(paths, fmt.Sprintf(`"/things/%d": {"get": {"operationId": "getThing%[1]d", "summary": "Read thing %[1]d of the warehouse",
			"parameters": [{"name": "q", "in": "query", "schema": {"type": "string"}}], "responses": {"200": {"description": "It"}}}}`, i))
	}
	description := `{"openapi": "3.0.3", "info": {"title": "Things", "version": "1"}, "paths": {` + strings.Join(paths, ",") + "}}"
	s.Post(instances, rig.Object{"name": "api", "connector": "openapi", "scope": "team", "settings": rig.Object{"spec": "things.json", "baseUrl": s.service},
		"files": map[string][]byte{"things.json": []byte(description)}}).Want(201)
	places := s.fill()
	s.Stop()
	addRecords(t, s)
	s.Start()
	s.dana.Open("/connections/api").Shows(200, "10,000")
	s.dana.Open("/history/charts?period=month").Shows(200, "<strong>1,000,0")

	for _, path := range []string{
		"/tools?q=thing+9999", "/tools?q=warehouse", "/tools?cursor=9950", "/tools/api.getThing9999", "/connections/api", "/connections/api?q=999", "/approvals/waiting",
		"/history?tool=api.getThing9999", "/history?status=unknown", "/history?status=succeeded&caller=support-agent", "/history?status=failed&tool=api.getThing9999",
		"/history?status=failed&caller=" + owner, "/history?tool=api.getThing7&caller=" + owner,
		"/history?to=" + time.Now().AddDate(0, 0, -20).Format(time.DateOnly), "/history/charts?period=week", "/history/charts?period=month", "/history/charts?period=month&tool=api.getThing7",
	} {
		places = append(places, place{path, path})
	}
	for _, p := range places {
		var took []time.Duration
		for range 7 {
			start := time.Now()
			s.dana.Open(p.path).Want(200)
			took = append(took, time.Since(start))
		}
		// The best time is the page's own; the others hold whatever else the machine did.
		if t.Logf("%-60s first %4d ms, best %4d ms", p.name, took[0].Milliseconds(), slices.Min(took).Milliseconds()); slices.Min(took) > 200*time.Millisecond {
			t.Errorf("%s is too slow", p.name)
		}
	}
}
