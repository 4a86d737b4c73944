//go:build long

package production

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

// firstProject runs in an empty folder, with only errand and the system's own programs on its PATH.
const firstProject = `
errand init hello && cd hello
errand dev --listen 127.0.0.1:0 2>log &
trap "kill $!; wait $!" EXIT
for _ in $(seq 600); do grep -q Published log && break; sleep 0.1; done
errand run hello.greet name=you
errand version`

func runsOutsideTheCheckout(t *testing.T, binary string) string {
	t.Helper()
	home := t.TempDir()
	printed := shell(t, home, "export PATH="+filepath.Dir(binary)+":/usr/bin:/bin"+firstProject, "HOME="+home, "XDG_CONFIG_HOME="+home, "ERRAND_URL=", "ERRAND_TOKEN=", "ERRAND_DATA=")
	if !strings.Contains(printed, "Hello, you!") {
		t.Errorf("%s printed %s", binary, printed)
	}
	return printed
}

func TestGoInstall(t *testing.T) {
	dir := t.TempDir()
	shell(t, rig.Root(), "go install ./cmd/errand", "GOBIN="+dir)
	runsOutsideTheCheckout(t, filepath.Join(dir, "errand"))
}

// TestRelease builds only this machine's target, and installs its .deb.
func TestRelease(t *testing.T) {
	dir := t.TempDir()
	target := strings.TrimSpace(shell(t, dir, "echo $(go env GOOS)_$(go env GOARCH)"))
	config := regexp.MustCompile(`targets: .*`).ReplaceAllString(read(t, filepath.Join(rig.Root(), ".goreleaser.yaml")), "targets: ["+target+"]")
	rig.Write(t, dir, rig.Files{"config.yaml": config + "dist: " + filepath.Join(dir, "dist") + "\n"})
	shell(t, rig.Root(), `goreleaser release --snapshot --config "$CONFIG"`, "CONFIG="+filepath.Join(dir, "config.yaml"))
	shell(t, dir, "mkdir archive && tar -xzf dist/*.tar.gz -C archive && dpkg-deb --extract dist/*.deb deb")

	for _, binary := range []string{"archive/errand", "deb/usr/bin/errand"} {
		if printed := runsOutsideTheCheckout(t, filepath.Join(dir, binary)); !strings.Contains(printed, "SNAPSHOT") {
			t.Errorf("%s does not know its version: %s", binary, printed)
		}
	}
	for file, text := range map[string]string{
		"archive/LICENSE": "Apache License", "archive/NOTICES": "Fabrice Bellard", "archive/completions/errand.ps1": "errand", "archive/docs/install.md": "# Installing",
		"deb/usr/share/doc/errand/NOTICES": "Mozilla Public License Version 2.0", "deb/usr/share/bash-completion/completions/errand": "__start_errand",
		"deb/usr/lib/systemd/system/errand.service": "ExecStart=/usr/bin/errand", "deb/etc/errand/env": "ERRAND_PUBLIC_URL",
	} {
		if !strings.Contains(read(t, filepath.Join(dir, file)), text) {
			t.Errorf("%s lacks %q", file, text)
		}
	}
	printed := shell(t, dir, `$( ((EUID == 0)) || echo sudo) unshare --mount --net --pid --fork "$SCRIPT"`,
		"SCRIPT="+filepath.Join(rig.Root(), "e2e/production/testdata/install-deb.sh"))
	if !strings.Contains(printed, "every step passed") {
		t.Errorf("installing the .deb ended early:\n%s", printed)
	}
}
