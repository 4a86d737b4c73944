package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

// shell runs a page's commands as a reader would, with only the binary on PATH to go by.
func shell(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	bin := t.TempDir()
	if err := os.Symlink(rig.Binary(t), filepath.Join(bin, "errand")); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, rig.Command{Env: append(env, "PATH="+bin)}.Prepare(t).Env
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

func devOfStarter(t *testing.T, name string) *rig.Server {
	t.Helper()
	s := rig.New(t, "dev", rig.Options{Args: rig.AllowLoopback()})
	s.Dir = filepath.Join(s.Dir, name)
	s.DataDir = filepath.Join(s.Dir, ".errand")
	rig.Command{Args: []string{"init", s.Dir}}.Run(t).Want(0)
	s.Start()
	return s
}

func TestTheCommandLinePage(t *testing.T) {
	t.Parallel()
	s, slack := devOfStarter(t, "shop"), startService(t)
	output := shell(t, s.Dir, rig.Example(t, "docs/cli.md", "tour", "https://slack.com/api", slack.URL), "SHOP_KEY=canary-shop", "SLACK_TOKEN=canary-slack")
	for _, text := range []string{"Hello, Ada!", "switched off", "/invite/"} {
		find(t, `\Q`+text, output)
	}
	wantText(t, jsonLines(read(t, s.Dir, "calls.jsonl")).Text("#.input.name"), `["Ada","Ada"]`)
	s.NoLeak("canary-")
}

// follow runs an example's commands one by one. Where one says ID, it gets the id of the call that waited.
func follow(t *testing.T, c rig.Client, example string) (printed string) {
	t.Helper()
	id := "ID"
	for line := range strings.Lines(example) {
		command, _, _ := strings.Cut(line, "#")
		output := c.CLI(strings.Fields(strings.Replace(command, " ID", " "+id, 1))[1:]...)
		if output.Code == 4 {
			id = find(t, `errand approve (\w+)`, output.Stderr)
			continue
		}
		printed += output.Want(0).Stdout
	}
	return printed
}

func TestTheReadme(t *testing.T) {
	t.Parallel()
	printed := follow(t, devOfStarter(t, "shop").Client, rig.Example(t, "README.md", "first-calls"))
	find(t, `(?s)Refunded 5 of order 17.*Refunded 250 of order 17.*succeeded.*succeeded`, printed)
}

func TestTheGuideToAFirstTool(t *testing.T) {
	t.Parallel()
	shop := startService(t)
	examples := rig.Examples(t, "docs/first-tool.md", "https://api.shop.example", shop.URL, "api.shop.example", "127.0.0.1")
	s := rig.Dev(t, rig.Options{Files: examples, Args: rig.AllowLoopback()})
	find(t, `(?s)amount.*Approv`, follow(t, s.Client, examples["calls"]))
	shop.want(t, 1, "POST /orders/17/refunds", "Bearer sk_test_123", `{"amount":2.50}`)
}

func TestTheReadmesTokenForAnAgent(t *testing.T) {
	t.Parallel()
	s := devOfStarter(t, "shop")
	setUp := rig.Example(t, "README.md", "set-up", "http://127.0.0.1:7340", s.URL)
	find(t, `(?s)my-agent.*shop.refund`, shell(t, s.Dir, setUp+"errand whoami; errand tools"))
}

func TestTheManifestPage(t *testing.T) {
	t.Parallel()
	shop := startService(t)
	examples := rig.Examples(t, "docs/manifest.md", "https://api.shop.example", shop.URL, "api.shop.example", "127.0.0.1", "https://slack.com/api", shop.URL)
	s := rig.Dev(t, rig.Options{Files: examples, Args: rig.AllowLoopback()})
	s.CLI("run", "shop.total", "price=2.5", "quantity=4").Want(0, `"total": 10`)
	s.CLI("run", "shop.add_note", "id=7", "text=Packed").Want(0)
	s.CLI("run", "shop.add_note", "id=7", "text=Lost").Want(4)
	shop.want(t, 1, "/eu/orders/7/notes", "Bearer sk_live_$ecret#1 ")

	follow(t, s.Client, examples["staging"])
	shop.want(t, 1, "/sandbox/orders/7/notes", "Bearer sk_test_2 ")

	broken := s.Command("apply")
	broken.Dir = rig.Folder(t, rig.Files{"errand.yaml": examples["broken"]})
	wantText(t, strings.TrimSpace(broken.Run(t).Want(2).Stderr), strings.TrimSpace(examples["broken-output"]))
}
