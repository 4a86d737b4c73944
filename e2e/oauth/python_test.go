package oauth_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

func TestSignInToAServerOfThePythonSDK(t *testing.T) {
	t.Parallel()
	notes, addr := testserver.Start(t, func(addr string) testserver.Command {
		return testserver.Command{
			Path:  "python3",
			Args:  []string{"testdata/notes_server.py", testserver.Port(addr)},
			Ready: testserver.Listening(addr),
		}
	})
	s := rig.Serve(t, rig.Options{Args: []string{"--allow-private", addr}})
	connect(s.Client, rig.Object{"name": "notes", "connector": "mcp", "settings": rig.Object{"url": "http://" + addr + "/mcp"}})
	for range 2 {
		s.Run("notes.expire", nil).Want(200, "data.status", "succeeded", "data.output.content.0.text", "expired")
	}
	s.Do(http.MethodDelete, instances+"/notes", nil).Lacks("error")
	rig.Eventually(t, "the revocation", func() bool { return strings.Contains(notes.Output(), "revoked") })
	count(t, "refreshes", strings.Count(notes.Output(), "refreshed"), 1)
	s.NoLeak("canary")
}
