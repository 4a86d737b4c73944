package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/toolset"
)

func splitToolName(full string) (connectionName, toolName string, err error) {
	if connectionName, toolName, _ = strings.Cut(full, "."); connectionName == "" || toolName == "" {
		err = refused(fmt.Errorf("%s is not a tool's full name; write CONNECTION.TOOL", full))
	}
	return connectionName, toolName, err
}

func newConnectionToolCommand() *cobra.Command {
	var (
		cmd                        *cobra.Command
		policy                     toolset.ToolChange
		enabled, approval, unfit   bool
		description, fixed, output string
		timeout                    string
	)
	cmd = clientCommand("tool CONNECTION.TOOL", "Switch one tool or its approval on or off, or fit it to its callers", cobra.ExactArgs(1), func(c *client, args []string) error {
		connectionName, toolName, err := splitToolName(args[0])
		if err != nil {
			return err
		}
		policy.IsActive, policy.RequiresApproval = ifGiven(cmd, "enabled", &enabled), ifGiven(cmd, "requires-approval", &approval)
		policy.Description, policy.Output = ifGiven(cmd, "description", &description), ifGiven(cmd, "output", &output)
		policy.Timeout = ifGiven(cmd, "timeout", &timeout)
		if fixed != "" {
			if policy.Fixed = jsontext.Value(fixed); !policy.Fixed.IsValid() {
				return refused(errors.New(`--fixed takes a JSON object, such as '{"channel": "C01"}'`))
			}
		}
		if unfit {
			policy.Description, policy.Output, policy.Fixed = &description, &output, jsontext.Value(cmp.Or(fixed, "{}"))
		}
		changed, err := call[toolset.Summary](c, http.MethodPatch, connectionPath(connectionName)+route("/tools/%s", toolName), policy)
		if err != nil {
			return err
		}
		return c.show(changed.raw, "%s (%s): %s", args[0], changed.data.Effect, howItRuns(changed.data))
	})
	cmd.Flags().BoolVar(&enabled, "enabled", false, "switch it on, or off with --enabled=false")
	cmd.Flags().BoolVar(&approval, "requires-approval", false, "have it wait for a person, or not with --requires-approval=false")
	cmd.Flags().StringVar((*string)(&policy.Effect), "effect", "", "overrule the guess at its `effect`: read or write")
	cmd.Flags().BoolVar(&policy.FollowRules, "follow-rules", false, "let the connection's rules decide on its approval again")
	cmd.Flags().StringVar(&description, "description", "", "the `text` that callers read in place of its own")
	cmd.Flags().StringVar(&fixed, "fixed", "", "arguments that callers neither see nor set, as `JSON`")
	cmd.Flags().StringVar(&output, "output", "", "a CEL `expression` over output that callers get instead")
	cmd.Flags().StringVar(&timeout, "timeout", "", "how long a call may take, a `time` of up to 15m; empty for its own")
	cmd.Flags().BoolVar(&unfit, "unfit", false, "undo its description, fixed and output, except those given beside this")
	cmd.MarkFlagsOneRequired("unfit", "description", "fixed", "output", "timeout",
		"enabled", "requires-approval", "effect", "follow-rules")
	return cmd
}
