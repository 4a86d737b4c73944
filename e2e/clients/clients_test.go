package clients

import (
	"bufio"
	"io"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

// script is a file in a package's tests, and how to run it.
type script struct {
	install           func(*testing.T) string
	interpreter, file string
}

func (s script) args(t *testing.T) []string {
	return []string{s.interpreter, filepath.Join(s.install(t), s.file)}
}

func TestTheClients(t *testing.T) {
	t.Parallel()
	written := []string{"broken", "lost-once", "lost-always", "waited"}
	for tests, orders := range map[*script][]string{
		{installTypeScript, "node", "client.js"}:  written,
		{installPython, "python3", "client.py"}:   append([]string{"narrowed"}, written...),
		{installTypeScript, "node", "waiting.js"}: {"kept", "lost", "inner", "narrowed"},
	} {
		t.Run(tests.file, func(t *testing.T) {
			t.Parallel()
			args, s := tests.args(t), newShop(t)
			cmd := s.program(args...)
			cmd.Env = append(cmd.Env, "ERRAND_TOKEN="+s.Token, "AGENT_TOKEN="+s.agentToken,
				"APP_TOKEN="+s.token(`{"automation": "app", "guests": true}`))
			output(t, cmd)
			s.wantWrittenOnce(orders...)
		})
	}
}

func TestTheReadmeExamples(t *testing.T) {
	t.Parallel()
	for agent, page := range map[*script]string{
		{installTypeScript, "node --import ./ai-model.js", "agent.js"}: "README.md",
		{installPython, "python-openai", "agent.py"}:                   "README.md",
		{installTypeScript, "node", "example.js"}:                      "sdk/typescript/README.md",
		{installPython, "python3", "example.py"}:                       "sdk/python/README.md",
	} {
		t.Run(agent.file, func(t *testing.T) {
			t.Parallel()
			dir, s := agent.install(t), newShop(t)
			example := rig.Example(t, page, agent.file)
			if lines := strings.Count(example, "\n"); lines >= 15 {
				t.Errorf("the example has %d lines", lines)
			}
			rig.Write(t, dir, rig.Files{agent.file: example})
			cmd := s.program(append(strings.Fields(agent.interpreter), agent.file)...)
			cmd.Dir, cmd.Stderr = dir, t.Output()
			stdout, err := cmd.StdoutPipe()
			rig.Must(t, err)
			rig.Must(t, cmd.Start())
			printed := bufio.NewReader(stdout)
			link, err := printed.ReadString('\n')
			rig.Must(t, err)
			s.wantWrittenOnce()
			s.approve(strings.TrimSpace(link))
			rest, err := io.ReadAll(printed)
			rig.Must(t, err)
			rig.Must(t, cmd.Wait())
			if !strings.Contains(string(rest), "receipt of 17") {
				t.Errorf("the agent went on to print %q", rest)
			}
			s.wantWrittenOnce("17")
		})
	}
}

func executionAt(approvalURL string) string { return "/api/v1/executions/" + path.Base(approvalURL) }

func (s *shop) approve(approvalURL string) {
	s.t.Helper()
	s.Post(executionAt(approvalURL)+"/approve", nil).Want(200, "data.status", "succeeded")
}
