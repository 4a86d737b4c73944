//go:build linux

package localmcp_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestWritesThatComeTogetherAreAllKept(t *testing.T) {
	t.Parallel()
	page := rig.Examples(t, "docs/mcp-servers.md", "/opt/mcp", filepath.Join(rig.Root(), "e2e"))
	s := serve(t, rig.Files{"memory": page["connectors/memory.yaml"]})
	s.Post(instances, `{"name":"notes","connector":"memory","scope":"team","approval":"never"}`).Want(201)
	const writers = 12
	var calls sync.WaitGroup
	for i := range writers {
		calls.Go(func() {
			input := fmt.Sprintf(`{"entities":[{"name":"n%d","entityType":"note","observations":[]}]}`, i)
			s.Run("notes.create_entities", input).Want(200, "data.status", "succeeded")
		})
	}
	calls.Wait()
	s.Run("notes.read_graph", nil).Want(200, "data.output.structuredContent.entities.#", writers)
}

// occupy starts a write that lasts until the returned function is called.
func occupy(t *testing.T, s *rig.Server, connection string) (finish func()) {
	signal := filepath.Join(valueOf(s, connection+".about", nil).Text("folder"), "go")
	var busy sync.WaitGroup
	busy.Go(func() { valueOf(s, connection+".wait", rig.Object{"path": signal}) })
	rig.Eventually(t, "the call to begin", func() bool { _, err := os.Stat(signal + ".begun"); return err == nil })
	return func() {
		rig.Must(t, os.WriteFile(signal, nil, 0o600))
		busy.Wait()
	}
}

func TestAWriteThatGetsNoTurnIsNotSent(t *testing.T) {
	t.Parallel()
	s := serve(t, rig.Files{"probe": probeFile("probe")})
	connect(s, "probe", "probe")
	s.Do(http.MethodPatch, instances+"/probe/tools/write", `{"timeout":"1s"}`).Want(200)
	finish := occupy(t, s, "probe")
	s.Run("probe.write", `{"path":"late"}`).Want(503).Mentions("error.message", "nothing was sent")
	finish()
	s.Run("probe.read", `{"path":"late"}`).Want(200, "data.status", "failed").Mentions("data.error.message", "ENOENT")
}

func TestAParallelProgramTakesWritesTogether(t *testing.T) {
	t.Parallel()
	s := serve(t, rig.Files{"probe": probeFile("probe", "parallel: true")})
	connect(s, "probe", "probe")
	finish := occupy(t, s, "probe")
	s.Run("probe.write", `{"path":"meanwhile"}`).Want(200, "data.status", "succeeded")
	finish()
}

func TestAnEnvironmentsProgramAndFolderGoWithIt(t *testing.T) {
	t.Parallel()
	s := serve(t, rig.Files{"probe": probeFile("probe")}, "--rediscover", "1s")
	s.Write(rig.Files{
		"errand.yaml": `project: office
secrets: {key: {env: KEY}}
connections: {probe: {connector: probe, approval: never, credentials: {token: "{key}"}}}`,
		".env": "KEY=key-canary",
	})
	s.CLI("apply", "--publish").Want(0)
	create := func(alias string) (pid, folder string) {
		s.CLI("env", "create", alias).Want(0)
		s.CLI("apply", "--env", alias, "--publish").Want(0)
		about := s.Post("/api/v1/executions", rig.Object{"tool": "probe.about", "environment": alias}).Want(200)
		const value = "data.output.structuredContent.value."
		return about.Text(value + "pid"), about.Text(value + "folder")
	}
	inMain := valueOf(s, "probe.about", nil).Text("folder")
	oldPID, oldFolder := create("staging")
	s.CLI("env", "delete", "staging", "--yes").Want(0)
	_, newFolder := create("staging")
	if newFolder == oldFolder {
		t.Fatal("the new environment has the data of the deleted one")
	}
	awaitEnd(t, oldPID)
	rig.Eventually(t, "its folder to go", func() bool { _, err := os.Stat(oldFolder); return err != nil })
	for _, kept := range []string{inMain, newFolder} {
		_, err := os.Stat(kept)
		rig.Must(t, err)
	}
}
