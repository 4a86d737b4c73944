package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

func newMCPCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve MCP on standard input and output, for a client that only starts commands",
		Long:  "Passes MCP messages to the server at $ERRAND_URL, with the token in $ERRAND_TOKEN.\nIt never uses a saved login or the owner's token by itself.",
		Args:  cobra.NoArgs,
	}
	list := cmd.Flags().String("list", "", "the `form` of the tool list, all or search (default: by the number of tools)")
	maxResultBytes := cmd.Flags().String("max-result-bytes", "", "the `size` past which a result is given in pages (default 65536)")
	var environment string
	environmentFlag(cmd, &environment)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if strings.TrimSpace(os.Getenv(tokenVariable)) == "" {
			return refused(errors.New("ERRAND_TOKEN is not set; an agent needs a token of its own, which `errand mcp config CLIENT` makes"))
		}
		server, err := findTarget(".")
		if err != nil {
			return refused(err)
		}
		c := newClient(cmd, server)
		c.header.Set("Authorization", "Bearer "+c.Token)
		endpoint := withQuery(c.URL+"/mcp", "list", *list, "maxResultBytes", *maxResultBytes, "environment", environment)
		b := bridge{endpoint: endpoint, header: c.header, http: c.http, out: c.stdout}
		return b.run(c.ctx, cmd.InOrStdin())
	}
	cmd.AddCommand(newMCPConfigCommand())
	return cmd
}
