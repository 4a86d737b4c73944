package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/errand-run/errand/internal/manifest"
)

// bindEnvironment lets ERRAND_RATE_LIMIT stand for --rate-limit, and so for each flag
// that cmd has by now. The flag wins, and a repeatable one takes a comma-separated list.
// It adds --env-file, and sets cmd.PreRunE.
func bindEnvironment(cmd *cobra.Command) {
	var bound []*pflag.Flag
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		flag.Usage += " [$" + variableFor(flag) + "]"
		bound = append(bound, flag)
	})
	envFile := cmd.Flags().String("env-file", "", "a `file` of ERRAND_* settings, such as the service's /etc/errand/env")
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if *envFile != "" {
			settings, err := manifest.ReadEnvFile(*envFile)
			if err == nil {
				err = adoptSettings(settings)
			}
			if err != nil {
				return refused(fmt.Errorf("--env-file: %w", err))
			}
		}
		if cmd.Name() == "dev" {
			settings, err := manifest.ReadEnv(folderOf(args))
			if err != nil {
				return err
			}
			if err := adoptSettings(settings); err != nil {
				return err
			}
		}
		for _, flag := range bound {
			text := os.Getenv(variableFor(flag))
			if flag.Changed || text == "" {
				continue
			}
			values := []string{text}
			if _, repeatable := flag.Value.(pflag.SliceValue); repeatable {
				values = listIn(text)
			}
			for _, value := range values {
				if err := cmd.Flags().Set(flag.Name, value); err != nil {
					return refused(fmt.Errorf("%s: %w", variableFor(flag), err))
				}
			}
		}
		return nil
	}
}

// adoptSettings takes each ERRAND_* variable that the real environment lacks.
func adoptSettings(values map[string]string) (err error) {
	for name, value := range values {
		if strings.HasPrefix(name, "ERRAND_") && os.Getenv(name) == "" {
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	return err
}

// listIn reads a variable that stands for a repeatable flag.
func listIn(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

func variableFor(flag *pflag.Flag) string {
	return "ERRAND_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
}
