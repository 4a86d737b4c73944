//go:build long

package production

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/errand-run/errand/e2e/rig"
)

// TestSoak calls every kind of tool at a fixed rate for ERRAND_SOAK, and compares the end of the run with its second quarter.
func TestSoak(t *testing.T) {
	length, err := time.ParseDuration(cmp.Or(os.Getenv("ERRAND_SOAK"), "20m"))
	rig.Must(t, err)
	w := newWorld(t, nil, "--retention", "1m", "--rediscover", "10s")
	agent, _ := w.agent("soak")
	w.Post(v1+"/notifiers", rig.Object{"url": w.service.URL + "/echo/notice"}).Want(201)

	const callers, roundEvery = 4, 500 * time.Millisecond
	var load sync.WaitGroup
	end := time.Now().Add(length)
	for caller := range callers {
		load.Go(func() {
			for n, turn := 0, time.Tick(roundEvery); time.Now().Before(end); n++ {
				w.mixedRound(agent, fmt.Sprint("soak-", caller, "-", n), caller == 0 && n%20 == 0)
				<-turn
			}
		})
	}
	// slack is how far each may grow, on top of a tenth.
	slack := map[string]float64{
		"process_resident_memory_anon_bytes": 4 << 20, "go_memstats_heap_inuse_bytes": 4 << 20,
		"go_memstats_next_gc_bytes": 0, // twice what the last collection left, so any leak shows here
		"go_goroutines":             10, "process_open_fds": 10, "errand_function_workers": 3,
	}
	samples := map[string][]float64{}
	for time.Now().Before(end) && !t.Failed() {
		time.Sleep(length / 200)
		now := scrape(w.Client)
		for name := range slack {
			samples[name] = append(samples[name], now[name])
		}
	}
	load.Wait()

	for name, values := range samples {
		var medians []float64
		for quarter := range 4 {
			sorted := slices.Sorted(slices.Values(values[quarter*len(values)/4 : (quarter+1)*len(values)/4]))
			medians = append(medians, sorted[len(sorted)/2])
		}
		t.Logf("%s: median of each quarter %.0f, most %.0f", name, medians, slices.Max(values))
		if medians[1] == 0 || medians[3] > 1.1*medians[1]+slack[name] {
			t.Errorf("%s is not flat", name)
		}
	}
	calls, last := 0.0, scrape(w.Client)
	for _, kind := range []string{"function", "api", "action", "mcp"} {
		calls += last[`errand_call_duration_seconds_count{kind="`+kind+`"}`]
	}
	t.Logf("%.0f calls in %s; resident at most %.0f bytes", calls, length, last["process_resident_memory_peak_bytes"])
}
