//go:build linux

package localmcp_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

func approve(s *rig.Server, waiting *rig.Response) string {
	id := waiting.Want(202, "data.status", "pending_approval").Text("data.id")
	s.Post("/api/v1/executions/"+id+"/approve", "{}").Want(200)
	s.Get("/api/v1/executions/"+id+"?wait=60").Want(200, "data.status", "succeeded")
	return id
}

func TestTheManualsMemoryServer(t *testing.T) {
	t.Parallel()
	page := rig.Examples(t, "docs/mcp-servers.md", "/opt/mcp", filepath.Join(rig.Root(), "e2e"))
	s := rig.Dev(t, rig.Options{Files: page, Args: []string{"--connectors", "connectors"}})
	approve(s, s.Run("notes.create_entities", `{"entities":[{"name":"Ada","entityType":"person","observations":["likes tea"]}]}`))
	s.Restart()
	s.CLI("run", "notes.read_graph").Want(0, "likes tea")
}

func TestTheFilesystemServerUnderApprovalRulesAndHistory(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	s := serve(t, rig.Files{"files": fmt.Sprintf("connector: files\nmcp: {command: [node, %q, %q], read: [%q], write: [%[2]q]}",
		testserver.MCPPackage("server-filesystem/dist/index.js"), folder, filepath.Join(rig.Root(), "e2e/node_modules"))})
	s.Post(instances, `{"name":"files","connector":"files","scope":"team"}`).Want(201, "data.status", "active")
	path := filepath.Join(folder, "plan.txt")
	waiting := s.Run("files.write_file", rig.Object{"path": path, "content": "two\nlines"})
	if _, err := os.Stat(path); err == nil {
		t.Fatal("it was written before its approval")
	}
	id := approve(s, waiting)
	s.Do(http.MethodPut, "/api/v1/rules", `{"rules":[{"name":"no-scripts","tools":["files.write_file"],"when":"input.path.endsWith('.sh')","then":"deny"}]}`).Want(200)
	s.Run("files.read_text_file", rig.Object{"path": path}).Want(200, "data.output.content.0.text", "two\nlines")
	s.Get("/api/v1/executions?tool=files.write_file").Want(200, "data.#", 1, "data.0.id", id, "data.0.approval.approved", true)
	s.Run("files.write_file", rig.Object{"path": path + ".sh", "content": ""}).Want(403, "error.code", "DENIED_BY_RULE")
}
