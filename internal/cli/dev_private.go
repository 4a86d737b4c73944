package cli

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/manifest"
	"github.com/errand-run/errand/internal/server"
)

const allowPrivateVariable = "ERRAND_ALLOW_PRIVATE"

// privateAddresses keeps a dev server's --allow-private as the project's .env has it.
type privateAddresses struct {
	// fixed is set if a flag or the real environment decides, since both outrank .env.
	fixed bool
	// current is the variable's value that the server goes by.
	current string
}

// followPrivateAddresses must come after bindEnvironment, whose reading of .env it wraps.
func followPrivateAddresses(cmd *cobra.Command) *privateAddresses {
	p, bind := &privateAddresses{}, cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		p.fixed = cmd.Flags().Changed("allow-private") || os.Getenv(allowPrivateVariable) != ""
		if err := bind(cmd, args); err != nil {
			return err
		}
		settings, err := manifest.ReadEnv(folderOf(args))
		p.current = os.Getenv(allowPrivateVariable)
		p.fixed = p.fixed || p.current != settings[allowPrivateVariable] // it came from --env-file
		return err
	}
	return p
}

func (p *privateAddresses) reload(cmd *cobra.Command, s *server.Server, dir string) error {
	settings, err := manifest.ReadEnv(dir)
	text := settings[allowPrivateVariable]
	if err != nil || p.fixed || text == p.current {
		return err
	}
	if err := s.AllowPrivate(listIn(text)); err != nil {
		return fmt.Errorf("%s in .env: %w", allowPrivateVariable, err)
	}
	p.current = text
	cmd.PrintErrf("Private addresses that tools may reach: %s.\n", visible(cmp.Or(text, "none")))
	return nil
}
