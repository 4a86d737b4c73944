package engine

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand-run/errand/internal/testserver/checkout"
)

// reviewed is the release of QuickJS whose source this package was last checked against.
const reviewed = "modernc.org/libquickjs v0.14.0"

func TestAnUpgradeOfQuickJSIsReviewed(t *testing.T) {
	modules, err := os.ReadFile(filepath.Join(checkout.Root(), "go.mod"))
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(modules), reviewed+"\n") {
		t.Fatalf(`go.mod no longer has %s. This package relies on what QuickJS does not promise. Check in the new source that:
- JSContext.random_state is all the state of Math.random;
- JSMallocState.malloc_size and JSRuntime.malloc_gc_threshold still decide when cycles are collected;
- all that a runtime changes is in memory from its allocator, so that Restore leaves nothing of a call behind;
- a C function pointer is still a Go function value.
Then set the new version here.`, reviewed)
	}
}
