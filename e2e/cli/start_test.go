package cli_test

import (
	"crypto/rand"
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func masterKey() string {
	key := make([]byte, 32)
	rand.Read(key)
	return base64.StdEncoding.EncodeToString(key)
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// The server may reach no private address and the commands get no variable, as on a first try.
func TestInitDevRunAndABrokenSave(t *testing.T) {
	t.Parallel()
	s := rig.New(t, "dev", rig.Options{})
	errand := func(args ...string) *rig.Output { return rig.Command{Args: args, Dir: s.Dir}.Run(t) }
	project := errand("init", "--json").Want(0).Text("project")
	errand("init").Want(2, "exists already")
	s.Start()

	greet := project + ".greet"
	errand("tools").Want(0, greet, "Greet someone by name")
	errand("run", greet, "name=Zoë").Want(0, `"greeting": "Hello, Zoë!"`)
	wantText(t, read(t, s.Dir, ".gitignore"),
		".env\n.mcp.json\n.cursor/mcp.json\n.vscode/mcp.json\nclaude_desktop_config.json\n")
	wantText(t, strings.TrimSpace(read(t, s.DataDir, ".gitignore")), "*")
	if info, err := os.Stat(filepath.Join(s.DataDir, "owner-token")); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("owner-token: %v, %v", info, err)
	}

	manifest, source := read(t, s.Dir, "errand.yaml"), read(t, s.Dir, "greet.js")
	s.Write(rig.Files{"errand.yaml": strings.Replace(manifest, "outputs:", "outpts:", 1)})
	s.AwaitLog("errand.yaml:13: functions.greet.outpts: unknown key; did you mean outputs?")
	errand("run", greet).Want(0, "Hello, world!")

	s.Write(rig.Files{"greet.js": "\nexport default (", "errand.yaml": manifest})
	s.AwaitLog("greet.js:2")
	errand("run", greet).Want(0, "Hello, world!")

	// Only the server knows its connectors, and its refusal gets a line too.
	s.Write(rig.Files{"greet.js": source, "errand.yaml": "project: \"" + project + "\"\nconnections:\n  chat: {connector: slak}\n"})
	s.AwaitLog("errand.yaml:3: connections.chat.connector")
	errand("run", greet).Want(0, "Hello, world!")

	s.Write(rig.Files{"errand.yaml": manifest, "greet.js": strings.Replace(source, "Hello", "Welcome", 1)})
	rig.Eventually(t, "the mended save", func() bool { return strings.Contains(errand("run", greet).Stdout, "Welcome, world!") })
}

func TestDevPublishesOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	s := rig.New(t, "dev", rig.Options{Args: rig.AllowLoopback(), Env: []string{"SHOP_KEY=canary-one"},
		Files: rig.Files{"errand.yaml": startService(t).fill(projectManifest + chatManifest)}})
	s.Start()
	trail := s.CLI("audit", "--json").Want(0, "release.publish").Stdout
	s.Restart()
	wantText(t, s.CLI("audit", "--json").Want(0).Stdout, trail)

	// Another folder goes to the server of this one, as every other command does.
	rig.Command{Args: []string{"apply", rig.Folder(t, rig.Files{"errand.yaml": "project: other"})}, Dir: s.Dir}.Run(t).Want(0, s.URL)
}

func TestAStartThatCannotWorkStopsWithOneLine(t *testing.T) {
	t.Parallel()
	key := "ERRAND_MASTER_KEY=" + masterKey()
	s := rig.Serve(t, rig.Options{Env: []string{key}})
	address := strings.TrimPrefix(s.URL, "http://")
	stops := func(variable string, args []string, texts ...string) {
		t.Helper()
		out := rig.Command{Args: append([]string{"serve"}, args...), Env: []string{variable}}.Run(t)
		if out.Code == 0 || strings.Count(out.Stdout+out.Stderr, "\n") != 1 {
			t.Fatalf("%q: exit code %d, with:\n%s%s", args, out.Code, out.Stdout, out.Stderr)
		}
		_, value, _ := strings.Cut(key, "=")
		out.Want(out.Code, texts...).Lacks(value)
	}
	sameData := []string{"--listen", "127.0.0.1:0", "--data", s.DataDir}
	stops(key, []string{"--listen", address}, address, "--listen")
	stops(key, sameData, s.DataDir, "in use")
	wantText(t, strings.TrimSpace(read(t, s.DataDir, "url")), s.URL)
	s.CLI("tools").Want(0)

	s.Stop()
	stops("ERRAND_MASTER_KEY="+masterKey(), sameData, "master key")
	stops("ERRAND_MASTER_KEY=", sameData, "master key")
	stops("ERRAND_MASTER_KEY=short", sameData, "master key", "32 bytes")
	stops("ERRAND_RATE_LIMIT=many", sameData, "ERRAND_RATE_LIMIT")
	stops(key, append(sameData, "--allow-private", "10.0.0.0/99"), "--allow-private")
	stops(key, append(sameData, "--disable", "functoin"), "--disable")
	s.Start()
	s.CLI("tools").Want(0)
}

func TestQuickstart(t *testing.T) {
	t.Parallel()
	var printed transcript
	cmd := rig.Command{}.Prepare(t)
	quickstart := exec.CommandContext(t.Context(), goBuild(t, "./examples/quickstart"), "--errand", rig.Binary(t), "--stay")
	quickstart.Env, quickstart.Stdout, quickstart.Stderr = cmd.Env, &printed, &printed
	quickstart.Cancel = func() error { return quickstart.Process.Signal(os.Interrupt) }
	if err := quickstart.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = quickstart.Wait() })
	printed.await(t, "Still serving")
	for _, text := range []string{`"total": 58.5`, `"status": "shipped"`, `"yourKey": "[secret]"`} {
		printed.await(t, text)
	}
	repeated, err := exec.CommandContext(t.Context(), "sh", "-c", find(t, `(?m)^curl .*`, printed.String())).Output()
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, rig.JSON(repeated).Text("data.output.outputVars.total"), "58.5")
}

func goBuild(t *testing.T, pkg string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "program")
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", path, pkg)
	build.Dir = rig.Root()
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return path
}
