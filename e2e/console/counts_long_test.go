//go:build long

package console_test

import (
	"context"
	"encoding/base64"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/testserver"
)

// TestChartsCountEachCallOnce starts a period at every hour, so that it meets each boundary of the stored days and weeks.
func TestChartsCountEachCallOnce(t *testing.T) {
	for name, url := range map[string]string{"SQLite": "", "PostgreSQL": testserver.StartPostgreSQL(t).NewDatabase(t)} {
		db, err := store.Open(t.Context(), store.Options{Dir: t.TempDir(), URL: url, MasterKey: base64.StdEncoding.EncodeToString(make([]byte, 32))})
		rig.Must(t, err)
		defer db.Close()
		const hours = 20 * 24
		hour := func(i int) store.Time { return store.TimeOf(time.Date(2030, 1, 1, i, 0, 0, 0, time.UTC)) }
		random := rand.New(rand.NewPCG(1, 2))
		var counts []store.CallCount
		for range 2000 {
			counts = append(counts, store.CallCount{WorkspaceID: "w", Hour: hour(random.IntN(hours)), Tool: strconv.Itoa(random.IntN(3)), Calls: 1 + random.Int64N(9), MaxMs: random.Int64N(1e6)})
		}
		for _, half := range [][]store.CallCount{counts[:1000], counts[1000:]} {
			rig.Must(t, db.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error { return tx.AddCallCounts(ctx, half) }))
		}
		sum := func(rows []store.CallCount, err error) (all [2]int64) {
			rig.Must(t, err)
			for _, row := range rows {
				all = [2]int64{all[0] + row.Calls, max(all[1], row.MaxMs)}
			}
			return all
		}
		for i := range hours {
			var within []store.CallCount
			for _, count := range counts {
				if count.Hour >= hour(i) {
					within = append(within, count)
				}
			}
			want, byTool, byHour := sum(within, nil), sum(db.CallsByTool(t.Context(), "w", hour(i), 10)), sum(db.CallsByHour(t.Context(), "w", hour(i), ""))
			if byTool != want || byHour != want {
				t.Fatalf("%s, from hour %d: %v by tool and %v by hour, want %v", name, i, byTool, byHour, want)
			}
		}
	}
}
