//go:build linux

package localmcp_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

func TestAProgramReachesOnlyWhatItsFileNames(t *testing.T) {
	t.Parallel()
	shared, elsewhere := t.TempDir(), rig.Folder(t, rig.Files{"note": "text"})
	s := serve(t, rig.Files{
		"probe": probeFile("probe", fmt.Sprintf("write: [%q]", shared)),
		"free":  probeFile("free", "confine: false"),
	})
	connect(s, "probe", "probe")
	connect(s, "probe", "neighbour")
	connect(s, "free", "free")
	socket := filepath.Join(testserver.Dir(t, "socket"), "own.sock")
	listener, err := net.Listen("unix", socket)
	rig.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	valueOf(s, "neighbour.write", rig.Object{"path": "theirs"})
	neighbour := valueOf(s, "neighbour.about", nil)

	for _, path := range []string{"own", filepath.Join(shared, "new")} {
		valueOf(s, "probe.write", rig.Object{"path": path})
		valueOf(s, "probe.read", rig.Object{"path": path})
	}
	for _, forbidden := range [][2]string{
		{"read", filepath.Join(elsewhere, "note")},
		{"write", filepath.Join(elsewhere, "new")},
		{"read", filepath.Join(neighbour.Text("folder"), "theirs")},
		{"read", filepath.Join(s.DataDir, "master-key")},
		{"read", fmt.Sprintf("/proc/%d/environ", s.PID())},
		{"dial", socket},
	} {
		input := rig.Object{"path": forbidden[1]}
		refusal := s.Run("probe."+forbidden[0], input).Want(200, "data.status", "failed").Text("data.error.message")
		if !strings.Contains(refusal, "EACCES") && !strings.Contains(refusal, "EPERM") {
			t.Errorf("%v: %s", forbidden, refusal)
		}
	}
	// The same steps work without confinement, so they failed for no other reason.
	valueOf(s, "free.read", rig.Object{"path": filepath.Join(elsewhere, "note")})
	valueOf(s, "free.dial", rig.Object{"path": socket})
}

func TestNoFileOpensErrandsOwnData(t *testing.T) {
	t.Parallel()
	s := rig.New(t, "serve", rig.Options{Args: []string{"--connectors", "connectors"}})
	around := filepath.Dir(s.DataDir)
	rig.Write(t, around, rig.Files{"beside": "a neighbour of the data"})
	script := testserver.MCPPackage("server-filesystem/dist/index.js")
	modules, own := filepath.Join(rig.Root(), "e2e/node_modules"), filepath.Join(s.Dir, "connectors")
	s.Write(rig.Files{
		"connectors/files.yaml":  fmt.Sprintf("connector: files\nmcp: {command: [node, %q, /], read: [%q, %q, %q, /proc]}", script, modules, around, s.DataDir),
		"connectors/data.yaml":   probeFile("data", fmt.Sprintf("write: [%q]", around)),
		"connectors/itself.yaml": probeFile("itself", fmt.Sprintf("write: [%q]", own)),
	})
	rig.Must(t, os.MkdirAll(s.DataDir, 0o700))
	s.Start()
	s.Post(instances, `{"name":"files","connector":"files","scope":"team"}`).Want(201, "data.status", "active")
	s.Run("files.read_text_file", rig.Object{"path": filepath.Join(around, "beside")}).Want(200, "data.status", "succeeded")
	for name, path := range map[string]string{
		"read_text_file": filepath.Join(s.DataDir, "owner-token"),
		"list_directory": s.DataDir,
		"read_file":      fmt.Sprintf("/proc/%d/environ", s.PID()),
	} {
		s.Run("files."+name, rig.Object{"path": path}).Want(200, "data.status", "failed").Mentions("data.error.message", "EACCES")
	}
	for _, name := range []string{"data", "itself"} {
		s.Post(instances, connectionTo(name, name, "key-canary")).Want(201).Mentions("data.reason", "would let it change Errand")
	}
}

func TestWhoMayHaveAProgram(t *testing.T) {
	t.Parallel()
	s := serve(t, rig.Files{"probe": probeFile("probe"), "anyones": probeFile("anyones", "personal: true")})
	personal := func(connector string) rig.Object {
		return rig.Object{"name": connector, "connector": connector, "scope": "personal", "credentials": rig.Object{"token": "key-canary"}}
	}
	s.Post(instances, personal("probe")).Want(400).Mentions("error.message", "only team connections", "personal: true")
	s.Post("/api/v1/connect-links", `{"connector":"probe"}`).Want(400).Mentions("error.message", "only team connections")
	s.Post(instances, personal("anyones")).Want(201, "data.status", "active")

	other := s.With("X-Workspace", s.Post("/api/v1/workspaces", `{"name":"other"}`).Want(201).Text("data.id"))
	other.Post(instances, connectionTo("probe", "probe", "key-canary")).Want(400).Mentions("error.message", "--trusted-workspace")

	commanding := connectionTo("probe", "probe", "key-canary")
	commanding["settings"] = rig.Object{"command": []string{"true"}}
	s.Post(instances, commanding).Want(400).Mentions("error.message", "settings.command")

	s.Write(rig.Files{"errand.yaml": `
project: shop
secrets: {key: {env: INHERITED, hosts: [api.example.com]}}
connections: {bound: {connector: probe, credentials: {token: "{key}"}}}`})
	s.CLI("apply", "--publish")
	s.Get(instances+"/bound").Want(200).Mentions("data.reason", "may go only to its hosts")
}
