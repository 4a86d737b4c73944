package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/errand-run/errand/internal/cli"
)

func commandsPage() string {
	p := newPage("Commands and flags", "[The command line](../cli.md) explains what all commands share. "+
		"That includes `--json` and `--workspace`, which are left out here.")
	root := cli.Root()
	for _, group := range root.Groups() {
		p.paragraph("## %s", group.ID)
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				writeCommand(p, cmd)
			}
		}
	}
	return p.String()
}

func writeCommand(p *page, cmd *cobra.Command) {
	if cmd.Hidden {
		return
	}
	if !cmd.HasSubCommands() || cmd.HasAvailableLocalFlags() {
		usage := strings.TrimSuffix(cmd.UseLine(), " [flags]")
		p.paragraph("### %s\n\n%s: %s", cmd.CommandPath(), code(usage), prose(cmp.Or(cmd.Long, cmd.Short+".")))
		if cmd.CommandPath() == "errand dev" {
			p.paragraph("It takes the flags of [`errand serve`](#errand-serve).")
		} else {
			p.table([]string{"Flag", "Meaning"}, flagRows(cmd))
		}
	}
	for _, sub := range cmd.Commands() {
		writeCommand(p, sub)
	}
}

func flagRows(cmd *cobra.Command) (rows [][]string) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "json" || flag.Name == "workspace" {
			return
		}
		value, meaning := pflag.UnquoteUsage(flag)
		if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
			meaning += " (default " + flag.DefValue + ")"
		}
		rows = append(rows, []string{code(strings.TrimSpace("--" + flag.Name + " " + value)), prose(meaning)})
	})
	return rows
}
