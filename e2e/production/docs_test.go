package production

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

func TestTheManual(t *testing.T) {
	t.Parallel()
	s := rig.Serve(t, rig.Options{})
	env := []string{"PATH=" + onPath(t, rig.Binary(t)), "HOME=" + s.Dir, "XDG_CONFIG_HOME=" + s.Dir, "ERRAND_DATA=" + s.DataDir, "DATABASE_URL=" + testserver.SharedPostgreSQL(t).NewDatabase(t)}
	prints := func(page, example string, texts ...string) {
		t.Helper()
		printed := shell(t, s.Dir, rig.Example(t, page, example), env...)
		for _, text := range texts {
			if !strings.Contains(printed, text) {
				t.Errorf("want %q in:\n%s", text, printed)
			}
		}
	}
	prints("docs/operations.md", "session", "sandbox", "Copied", "Restored")
	s.Stop()
	prints("docs/operations.md", "move", "Moved", "PostgreSQL 1", "opens its")
	prints("docs/install.md", "completion", "backup")
}

// onPath is a PATH on which errand is that binary.
func onPath(t *testing.T, binary string) string {
	dir := t.TempDir()
	rig.Must(t, os.Symlink(binary, filepath.Join(dir, "errand")))
	return dir + string(os.PathListSeparator) + os.Getenv("PATH")
}
