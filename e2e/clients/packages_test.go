// Package clients builds and installs the TypeScript and Python packages, and runs them against the real binary.
package clients

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

// scratch is outside the checkout, and holds the installed packages.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "errand-clients-"); err != nil {
		panic(err)
	}
	rig.Main(m)
	_ = os.RemoveAll(scratch)
}

// The frameworks are linked from the checkout, since no test reaches a registry.
var installTypeScript = installer("typescript", `
	(cd "$SDK" && npm pack --offline --pack-destination "$OLDPWD")
	echo '{"type": "module"}' > package.json
	npm install --offline --legacy-peer-deps --no-audit --no-fund ./errand-run-client-*.tgz
	ln -s "$SDK"/node_modules/{ai,@openai,@langchain} node_modules
	cp "$SDK"/test/* .`)

var installPython = installer("python", `
	cp -r "$SDK" ../python-source
	python3 -m build --no-isolation --outdir . ../python-source
	python3 -m pip install --no-index --no-deps --target . ./errand_client-*.whl
	cp "$SDK"/tests/*.py .`)

// installer runs a script once, in an empty folder, and gives that folder.
func installer(language, script string) func(*testing.T) string {
	install := sync.OnceValue(func() error {
		cmd := exec.Command("bash", "-euc", script)
		cmd.Dir = filepath.Join(scratch, language)
		cmd.Env = append(os.Environ(), "SDK="+filepath.Join(rig.Root(), "sdk", language),
			"npm_config_update_notifier=false", "PIP_DISABLE_PIP_VERSION_CHECK=1")
		made := os.Mkdir(cmd.Dir, 0o700)
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("installing the %s package: %w\n%s", language, errors.Join(made, err), output)
		}
		return nil
	})
	return func(t *testing.T) string {
		t.Helper()
		rig.Must(t, install())
		return filepath.Join(scratch, language)
	}
}
