package cli

import (
	"net/http"
	"os"

	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/door/api"
	"github.com/errand-run/errand/internal/execute"
	"github.com/errand-run/errand/internal/textfile"
	"github.com/errand-run/errand/internal/tool"
)

func newScriptCommand() *cobra.Command {
	var script api.Script
	const summary = "Run JavaScript that calls your tools; - reads it from standard input"
	cmd := clientCommand("script FILE", summary, cobra.ExactArgs(1), func(c *client, args []string) (err error) {
		var code []byte
		if args[0] == "-" {
			code, err = textfile.Decode("standard input", os.Stdin, tool.MaxRequestBytes)
		} else {
			code, err = textfile.Read(args[0], tool.MaxRequestBytes)
		}
		if err != nil {
			return refused(err)
		}
		script.Code = string(code)
		ran, err := call[execute.Execution](c, http.MethodPost, "/scripts", script)
		if err != nil {
			return err
		}
		return showOutcome(c, awaitOutcome(c, ran, 0))
	})
	environmentFlag(cmd, &script.Environment)
	userFlag(cmd)
	return cmd
}
