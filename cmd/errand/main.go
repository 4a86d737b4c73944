// Errand runs tool calls for applications and AI agents.
package main

import (
	"os"

	"github.com/errand-run/errand/internal/cli"
	"github.com/errand-run/errand/internal/runner/function"
	"github.com/errand-run/errand/internal/runner/localserver"
)

func main() {
	if function.IsWorker() {
		function.RunWorker()
		return
	}
	if localserver.IsLauncher() {
		localserver.RunLauncher()
		return
	}
	os.Exit(cli.Main(os.Args[1:]))
}
