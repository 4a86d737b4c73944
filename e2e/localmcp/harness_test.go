//go:build linux

// Package localmcp_test runs local MCP servers through the real binary.
package localmcp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const instances = "/api/v1/connectors/instances"

// probeFile is a connector file for testdata/probe.mjs, with further keys of mcp.
func probeFile(name string, more ...string) string {
	script := filepath.Join(rig.Root(), "e2e/localmcp/testdata/probe.mjs")
	return fmt.Sprintf(`connector: %s
settings: {mode: {description: How it speaks}}
mcp:
  command: [node, %q]
  env: {PROBE_KEY: "{token}", PROBE_MODE: "{mode}"}
  read: [%[2]q]
  %s
`, name, script, strings.Join(more, "\n  "))
}

func serve(t *testing.T, files rig.Files, args ...string) *rig.Server {
	t.Helper()
	inFolder := rig.Files{}
	for name, text := range files {
		inFolder["connectors/"+name+".yaml"] = text
	}
	return rig.Serve(t, rig.Options{Files: inFolder, Args: append(args, "--connectors", "connectors"), Env: []string{"INHERITED=inherited-canary"}})
}

func connectionTo(connector, name, token string) rig.Object {
	return rig.Object{"name": name, "connector": connector, "scope": "team", "approval": "never", "credentials": rig.Object{"token": token}}
}

func connect(s *rig.Server, connector, name string) {
	s.Post(instances, connectionTo(connector, name, "key-canary")).Want(201, "data.status", "active")
}

// valueOf runs a tool of the probe that must succeed.
func valueOf(s *rig.Server, name string, input rig.Object) rig.JSON {
	if input == nil {
		input = rig.Object{}
	}
	return rig.JSON(s.Run(name, input).Want(200, "data.status", "succeeded").Get("data.output.structuredContent.value").Raw)
}

func pidOf(s *rig.Server, connection string) string {
	return valueOf(s, connection+".about", nil).Text("pid")
}

func lives(pid string) bool {
	status, err := os.ReadFile("/proc/" + pid + "/status")
	return err == nil && !strings.Contains(string(status), "zombie")
}

func awaitEnd(t *testing.T, pids ...string) {
	t.Helper()
	for _, pid := range pids {
		rig.Eventually(t, "process "+pid+" to end", func() bool { return !lives(pid) })
	}
}
