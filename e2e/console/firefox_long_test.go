//go:build long

package console_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestInFirefox(t *testing.T) {
	s := openShop(t, "")
	var paths []string
	for _, p := range s.fill() {
		paths = append(paths, p.path)
	}
	// Firefox calls its makers by itself. This proxy, which loopback addresses pass by, lets nothing out.
	nowhere := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(nowhere.Close)
	firefox, err := exec.LookPath("firefox-esr")
	rig.Must(t, err)
	cmd := exec.CommandContext(t.Context(), "node", append([]string{"testdata/firefox.js"}, paths...)...)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "FIREFOX=" + firefox, "PROXY=" + nowhere.URL,
		"ORIGIN=" + s.URL, "EMAIL=" + owner, "PASSWORD=" + password, "AGENT_TOKEN=" + s.agent.Token,
	}
	if printed, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
}
