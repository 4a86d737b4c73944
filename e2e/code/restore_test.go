package code

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestCodeThatWaitedInABackupIsUnknown(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	outer, inner := waiting(w.Run("shop.flow", steps(`["shop.post",{"id":"sent"}], ["shop.gated",{"id":"never"}]`)))
	backup, restored := filepath.Join(t.TempDir(), "backup.db"), prepare(t, w.service, nil)
	rig.Command{Args: []string{"backup", backup, "--data", w.DataDir}}.Run(t).Want(0)
	restore := []string{"restore", backup, "--data", restored.DataDir, "--key-file", filepath.Join(w.DataDir, "master-key")}
	rig.Command{Args: restore}.Run(t).Want(0, "1 waiting are now expired, and 1 running are now unknown")
	restored.Start()
	restored.Get(execution(outer)).Want(200, "data.status", "unknown")
	restored.Get(execution(inner)).Want(200, "data.status", "expired")
	w.wantSent(map[string]int{"sent": 1, "never": 0})
}

func TestTheWaitingCallsOfAnEndedAgentEnd(t *testing.T) {
	onBothStores(t, func(t *testing.T, w *world) {
		stays, _ := w.agent("stays", "shop.*")
		kept := stays.Run("shop.gated", nil).Want(202).Text("data.id")
		own := w.Run("shop.gated", nil).Want(202).Text("data.id")
		leaver, tokenID := w.agent("leaver", "shop.*")
		plain := leaver.Run("shop.gated", nil).Want(202).Text("data.id")
		wrote, inner := waiting(leaver.Run("shop.flow", steps(`["shop.post",{"id":"sent"}], ["shop.gated",{}]`)))
		w.Do(http.MethodDelete, v1+"/tokens/"+tokenID, nil).Want(200)
		w.Get(execution(plain)+"?wait=10").Want(200, "data.status", "refused").Mentions("data.error.message", "revoked")
		ended(w.Client, wrote).Want(200, "data.status", "unknown")
		ended(w.Client, inner).Want(200)
		w.Get(v1+"/executions?status=pending_approval").Want(200, "data.#", 2, "data.0.id", own, "data.1.id", kept)
		w.wantSent(map[string]int{"any": 0})
	})
}
