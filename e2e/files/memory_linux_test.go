package files

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

// peakBytes is the most memory that the server has held.
func (w *world) peakBytes() int64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.PID()))
	rig.Must(w.t, err)
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	kib, err := strconv.ParseInt(strings.Fields(line)[0], 10, 64)
	rig.Must(w.t, err)
	return kib << 10
}

func TestALargeFilePassesInLittleMemory(t *testing.T) {
	onBothStores(t, func(t *testing.T, w *world) {
		pass := func(size int64) {
			sum := digest(content(size))
			fetched := asFile(w.Client, "shop.fetch", rig.Object{"size": size})
			id := fetched.Want(200, "data.output.body.sha256", sum).Text("data.output.body.file")
			works(w.Client, "shop.put", rig.Object{"document": ref(id)}).Want(200, "data.output.body.sha256", sum)
		}
		pass(1)
		before := w.peakBytes()
		pass(200 * mib)
		more := w.peakBytes() - before
		if t.Logf("%d MiB more memory", more/mib); more >= 64*mib {
			t.Fail()
		}
	})
}
