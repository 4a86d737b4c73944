package cli

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/catalog"
)

func newConnectorCheckCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check FILE...",
		Short: "Check connector files, or folders of them, without a server",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			files, err := connectorFiles(args)
			if err != nil {
				return refused(err)
			}
			connectors, err := catalog.Check(files)
			if err != nil {
				return refused(err)
			}
			for _, name := range slices.Sorted(maps.Keys(connectors)) {
				fmt.Fprintf(cmd.OutOrStdout(), "%s is valid.\n", name)
				for _, action := range connectors[name].Tools {
					fmt.Fprintf(cmd.OutOrStdout(), "  %-5s  %s\n", action.Effect, action.Name)
				}
			}
			return nil
		},
	}
}

// connectorFiles replaces each folder among the paths with its files.
func connectorFiles(paths []string) (files []string, err error) {
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			files = append(files, path)
			continue
		}
		inside, err := catalog.FilesIn(path)
		if err != nil {
			return nil, err
		}
		if len(inside) == 0 {
			return nil, fmt.Errorf("%s has no .yaml or .yml file", path)
		}
		files = append(files, inside...)
	}
	return files, nil
}
