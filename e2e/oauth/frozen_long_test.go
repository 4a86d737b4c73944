//go:build long && unix

package oauth_test

import (
	"encoding/base64"
	"net/http"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

func TestAGrantSurvivesANodeFrozenInItsRefresh(t *testing.T) {
	t.Parallel()
	p := startProvider(t)
	options := p.options("--database", testserver.StartPostgreSQL(t).NewDatabase(t))
	options.Env = []string{"ERRAND_MASTER_KEY=" + base64.StdEncoding.EncodeToString(make([]byte, 32))}
	frozen := rig.Serve(t, options)
	options.Token = frozen.Token
	other := rig.Serve(t, options)
	setApp(frozen, appSecret)
	connectExpired(frozen, p)

	hold := make(chan struct{})
	p.change(func(s *state) { s.hold = hold })
	var call sync.WaitGroup
	call.Go(func() { _, _ = frozen.Try(http.MethodPost, "/api/v1/executions", `{"tool":"acme.whoami","input":{}}`) })
	rig.Eventually(t, "the refresh", func() bool { return len(p.refreshes()) > 0 })
	rig.Must(t, syscall.Kill(frozen.PID(), syscall.SIGSTOP))
	close(hold)
	for end := time.Now().Add(50 * time.Second); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		other.Run("acme.whoami", nil).Lacks("succeeded", "needs_reconnect")
	}
	rig.Must(t, syscall.Kill(frozen.PID(), syscall.SIGCONT))
	call.Wait()

	works(other.Client, "acme.whoami", "first@example.test")
	count(t, "refreshes", len(p.refreshes()), 1)
	p.dropAccessTokens()
	works(other.Client, "acme.whoami", "first@example.test")
}
