package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// newGroup is a command that only holds others. A misspelt one is an error, not a help page.
func newGroup(name, short string, members ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{Use: name, Short: short, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	var names []string
	for _, member := range members {
		names = append(names, member.Name())
		for _, synonyms := range [][]string{{"add", "create"}, {"remove", "delete", "revoke"}} {
			if i := slices.Index(synonyms, member.Name()); i >= 0 {
				member.Aliases = slices.Delete(synonyms, i, i+1)
			}
		}
	}
	group.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("unknown command %q; use one of %s", args[0], strings.Join(names, ", "))
		}
		return nil
	}
	group.AddCommand(members...)
	return group
}

func jsonFlag(cmd *cobra.Command) { cmd.Flags().Bool("json", false, "print JSON") }

func clientFlags(cmd *cobra.Command) {
	jsonFlag(cmd)
	cmd.Flags().String("workspace", "", "the workspace's `name` or id, if not the token's own [$"+workspaceVariable+"]")
}

func userFlag(cmd *cobra.Command) {
	cmd.Flags().String("user", "", "with an automation's token, the `person` or guest that it acts for")
}

// clientCommand is a command that talks to a server. It takes --json and --workspace.
func clientCommand(use, short string, args cobra.PositionalArgs, run func(c *client, args []string) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.MatchAll(args, nothingEmpty)}
	clientFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir := "."
		if strings.HasSuffix(use, "[DIR]") {
			dir = folderOf(args)
		}
		server, err := findTarget(dir)
		if err != nil {
			return refused(err)
		}
		if server.Token == "" {
			return refused(fmt.Errorf("there is no token for %s; start `errand dev` and run this in its folder, run `errand login URL`, or set ERRAND_URL and ERRAND_TOKEN", server.URL))
		}
		c := newClient(cmd, server)
		if user := cmd.Flag("user"); user != nil && user.Changed {
			if strings.ContainsFunc(user.Value.String(), unicode.IsControl) {
				return refused(errors.New("--user takes one line of plain text"))
			}
			c.header.Set("Errand-User", user.Value.String())
		}
		if local := localServers(dir); os.Getenv(urlVariable) == "" && len(local) > 0 && !sameServer(local[0].URL, server.URL) {
			c.note("This goes to %s. For the server on this machine, set %s=%s.", server.URL, urlVariable, local[0].URL)
		}
		return run(c, args)
	}
	return cmd
}

// nothingEmpty catches a shell variable that was not set: --env "" would mean main, and --idempotency-key "" no key.
func nothingEmpty(cmd *cobra.Command, args []string) (err error) {
	if slices.Contains(args, "") {
		err = errors.New("an argument is empty")
	}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		list, isList := flag.Value.(pflag.SliceValue)
		mayClear := flag.Name == "allow" || flag.Name == "approvers"
		if flag.Value.String() == "" || isList && !mayClear && len(list.GetSlice()) == 0 {
			err = fmt.Errorf("--%s is empty; give it a value or leave it out", flag.Name)
		}
	})
	return err
}

// asksFirst has a command that deletes for good ask at a terminal.
func asksFirst(cmd *cobra.Command) *cobra.Command {
	sure := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if *sure || !interactive() {
			return nil
		}
		return terminalOf(cmd).confirm(fmt.Sprintf("%s: %s?", cmd.Short, args[0]))
	}
	return cmd
}
