package cli

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/apply"
	"github.com/errand-run/errand/internal/connection"
	"github.com/errand-run/errand/internal/manifest"
	"github.com/errand-run/errand/internal/project"
	"github.com/errand-run/errand/internal/tool"
)

func newApplyCommand() *cobra.Command {
	var request apply.Request
	cmd := clientCommand("apply [DIR]", "Write errand.yaml to the draft, all or nothing", cobra.MaximumNArgs(1), func(c *client, args []string) error {
		loaded, err := manifest.Load(folderOf(args), manifest.Options{Environment: request.Environment})
		if err != nil {
			return refused(err)
		}
		request.Project = loaded.Project
		report, err := call[project.Report](c, http.MethodPost, route("/projects/%s/apply", loaded.Project.Name), request)
		if fault, ok := errors.AsType[*tool.Error](err); ok && len(fault.Details) > 0 {
			return refused(loaded.Explain(err))
		} else if err != nil {
			return err
		}
		for _, note := range loaded.Notes {
			c.note("%s", note)
		}
		switch {
		case request.DryRun:
			return showReport(c, report, "A dry run: %s is as it was.", c.placeOf(report.data))
		case request.Publish:
			return showReport(c, report, "Release %d of %s is live.", report.data.Release, c.placeOf(report.data))
		}
		return showReport(c, report, "Wrote the draft of %s. %s", c.placeOf(report.data),
			project.RemediesIn(report.data.Environment, "Try it with `errand run TOOL --draft`; `errand publish` makes it live."))
	})
	flags := cmd.Flags()
	environmentFlag(cmd, &request.Environment)
	flags.BoolVar(&request.Publish, "publish", false, "make the draft live too")
	flags.BoolVar(&request.DryRun, "dry-run", false, "say what would change, and change nothing")
	flags.BoolVar(&request.Prune, "prune", false, "delete the connections and secrets that left the file")
	flags.BoolVar(&request.UpdateSecrets, "update-secrets", false, "replace secrets that have a value already")
	return cmd
}

func (c *client) placeOf(report project.Report) string {
	return fmt.Sprintf("%s (%s) at %s", report.Project, report.Environment, c.URL)
}

// showReport prints the changes, what was left undone, and a last line.
func showReport(c *client, report answer[project.Report], format string, args ...any) error {
	if c.asJSON {
		return c.printJSON(report.raw)
	}
	return c.lines(slices.Concat(changeLines(report.data.Changes), remarks(report.data), []string{fmt.Sprintf(format, args...)}))
}

func changeLines(changes []project.Change) []string {
	var lines []string
	for _, change := range changes {
		lines = append(lines, fmt.Sprintf("%-8s %s %s", change.Action, change.Kind, change.Name))
		for _, field := range change.Fields {
			line := "           " + field.Field
			if field.Before+field.After != "" {
				line += fmt.Sprintf(": %s -> %s", orNone(field.Before), orNone(field.After))
			}
			lines = append(lines, line)
			for changed := range strings.Lines(field.Diff) {
				lines = append(lines, "             "+strings.TrimSuffix(changed, "\n"))
			}
		}
	}
	return lines
}

// remarks are what a person may still have to see to.
func remarks(report project.Report) []string {
	lines := slices.Clone(report.Undone)
	for _, name := range report.MissingSecrets {
		lines = append(lines, project.MissingSecret(report.Project, report.Environment, name).Message)
	}
	for _, view := range report.Connections {
		if view.Reason != "" && view.Status != connection.StatusDisabled {
			lines = append(lines, fmt.Sprintf("The connection %s is saved, but does not work yet: %s", view.Name, view.Reason))
		}
		lines = append(lines, discoveryNotes(view)...)
	}
	return lines
}
