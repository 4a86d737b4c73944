// Package rig runs the real errand binary for end-to-end tests.
//
//	func TestMain(m *testing.M) { rig.Main(m) }
//
//	func TestTotal(t *testing.T) {
//		t.Parallel()
//		s := rig.Dev(t, rig.Options{Files: rig.Files{"errand.yaml": manifest, "total.js": source}})
//		s.Run("shop.total", `{"price": 2}`).Want(200, "data.status", "succeeded", "data.output.outputVars.total", 4)
//		s.CLI("run", "shop.total").Want(2, "price")
//		s.NoLeak("canary")
//	}
//
// Helpers fail the test by themselves. Everything that they start ends with the test.
package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/errand-run/errand/internal/testserver"
	"github.com/errand-run/errand/internal/testserver/checkout"
)

// Patience is how long any helper waits. It is generous, for a loaded machine.
const Patience = 90 * time.Second

// Files maps slash-separated paths to their content.
type Files = map[string]string

var (
	buildDir string
	binary   = sync.OnceValues(build)
)

// Main runs a package's tests, and then stops the servers that they shared and removes the binary that they built.
func Main(m *testing.M) {
	testserver.Main(m)
	if buildDir != "" {
		_ = os.RemoveAll(buildDir)
	}
}

// Binary is the path of errand: ERRAND_BINARY, or else one built from this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	Must(t, err)
	return path
}

func build() (path string, err error) {
	if path = os.Getenv("ERRAND_BINARY"); path != "" {
		return filepath.Abs(path)
	}
	if buildDir, err = os.MkdirTemp("", "errand-binary-"); err != nil {
		return "", err
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", buildDir, "./cmd/errand")
	cmd.Dir = Root()
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building errand: %w\n%s", err, output)
	}
	return exec.LookPath(filepath.Join(buildDir, "errand"))
}

// Root is the top folder of the checkout.
func Root() string { return checkout.Root() }

// Folder makes a temporary folder that holds the files.
func Folder(t testing.TB, files Files) string {
	t.Helper()
	dir := t.TempDir()
	Write(t, dir, files)
	return dir
}

// Write saves files under dir.
func Write(t testing.TB, dir string, files Files) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		Must(t, os.WriteFile(path, []byte(content), 0o600))
	}
}

// Eventually waits until the condition holds.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := 2 * time.Millisecond; !condition(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
