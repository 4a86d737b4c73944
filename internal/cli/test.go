package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/cli/projecttest"
)

func newTestCommand() *cobra.Command {
	options := projecttest.Options{Secrets: map[string]string{}}
	serverFlags(&cobra.Command{}, &options.Server, "") // only for their defaults
	cmd := &cobra.Command{
		Use:   "test [DIR]",
		Short: "Run the cases in errand.test.yaml, with no network and no real secret",
		Args:  cobra.MaximumNArgs(1),
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Server.ConnectorsDir, "connectors", "",
		"a `folder` of connector files (default DIR/connectors)")
	secrets := flags.StringArray("secret", nil, "`NAME=VALUE` for a secret that needs a certain form; repeatable")
	junit := flags.String("junit", "", "also write the results to this `file` as JUnit XML")
	jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.Dir = folderOf(args)
		own := filepath.Join(options.Dir, "connectors")
		if _, err := os.Stat(own); err == nil && options.Server.ConnectorsDir == "" {
			options.Server.ConnectorsDir = own
		}
		for _, given := range *secrets {
			name, value, _ := strings.Cut(given, "=")
			if value == "" {
				return refused(errors.New("--secret takes NAME=VALUE"))
			}
			options.Secrets[name] = value
		}
		return runCases(cmd, options, *junit)
	}
	return cmd
}

func runCases(cmd *cobra.Command, options projecttest.Options, junitFile string) error {
	// The scratch server must send no traces to a collector that the shell names.
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "OTEL_") {
			_ = os.Unsetenv(name) // it fails only for a name that cannot be set
		}
	}
	var report struct {
		Passed int                  `json:"passed"`
		Failed int                  `json:"failed"`
		Cases  []projecttest.Result `json:"cases"`
	}
	err := projecttest.Run(cmd.Context(), options, func(result projecttest.Result) {
		report.Cases = append(report.Cases, result)
		verdict := "ok  "
		if len(result.Problems) == 0 {
			report.Passed++
		} else {
			verdict = "FAIL"
			report.Failed++
		}
		if !terminalOf(cmd).asJSON {
			cmd.Println(verdict, visible(result.Name))
			for _, line := range result.Problems {
				cmd.Println("      ", visible(line))
			}
		}
	})
	if err != nil {
		return refused(err)
	}
	if err := showLocal(cmd, report, "%d passed, %d failed", report.Passed, report.Failed); err != nil {
		return err
	}
	if junitFile != "" {
		if err := writeJUnit(junitFile, options.Dir, report.Cases); err != nil {
			return fmt.Errorf("--junit: %w", err)
		}
	}
	if report.Failed > 0 {
		return exitWith(exitFailed, nil)
	}
	return nil
}

func writeJUnit(file, projectDir string, results []projecttest.Result) error {
	encoded, err := projecttest.JUnit(filepath.Join(projectDir, projecttest.FileName), results)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, encoded, 0o644)
}
