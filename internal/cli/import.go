package cli

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/catalog"
	"github.com/errand-run/errand/internal/importer"
)

func newImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE [DIR]",
		Short: "Write a project from a Voiceflow export",
		Args:  cobra.RangeArgs(1, 2),
	}
	jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir := folderOf(args[1:])
		report, err := importProject(args[0], dir)
		if err != nil {
			return err
		}
		if t := terminalOf(cmd); t.asJSON {
			encoded, err := json.Marshal(report)
			if err != nil {
				return err
			}
			return t.printJSON(encoded)
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), describeImport(report, dir))
		return err
	}
	return cmd
}

func importProject(path, dir string) (importer.Report, error) {
	export, err := importer.Read(path)
	if err != nil {
		return importer.Report{}, refused(err)
	}
	connectors, err := catalog.New("", nil)
	if err != nil {
		return importer.Report{}, err
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return importer.Report{}, err
	}
	files, report, err := importer.Convert(export, filepath.Base(absolute), connectors)
	if err != nil {
		return report, err
	}
	return report, writeProject(dir, files, "errand import FILE my-tools")
}

func describeImport(report importer.Report, dir string) string {
	var out strings.Builder
	fmt.Fprintf(&out, "Wrote the project %s.\n", report.Project)
	if len(report.Tools) == 0 {
		out.WriteString("The export has no tool that Errand can run.\n")
	}
	for _, section := range []struct {
		title string
		lines []string
	}{
		{"Tools", report.Tools},
		{"These write without asking anyone, as they did on Voiceflow", report.Writes},
		{"Left out", report.LeftOut},
		{"Left to do", report.ToDo},
	} {
		if len(section.lines) > 0 {
			fmt.Fprintf(&out, "\n%s:\n", section.title)
		}
		for _, line := range section.lines {
			fmt.Fprintf(&out, "  %s\n", visible(line))
		}
	}
	fmt.Fprintf(&out, "\nRead the functions' code, then serve the project:\n\n  %serrand dev\n", changeTo(dir))
	return out.String()
}
