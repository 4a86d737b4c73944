package signin

import (
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

// screen is what a running program has printed.
type screen struct {
	t    *testing.T
	mu   sync.Mutex
	text strings.Builder
}

// watch starts a program. Both its outputs go to the screen.
func watch(t *testing.T, process *exec.Cmd) *screen {
	t.Helper()
	s := &screen{t: t}
	process.Stdout, process.Stderr = s, s
	rig.Must(t, process.Start())
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%s printed:\n%s", process.Args, s)
		}
	})
	return s
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// await returns the first match of a pattern.
func (s *screen) await(pattern string) (match string) {
	s.t.Helper()
	wanted := regexp.MustCompile(pattern)
	rig.Eventually(s.t, pattern, func() bool {
		match = wanted.FindString(s.String())
		return match != ""
	})
	return match
}
