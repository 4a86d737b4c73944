package cli

import (
	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/execute"
)

func newEventsCommand() *cobra.Command {
	var after string
	var follow bool
	// printNew moves after along with each line, so that no event is printed twice whatever fails.
	printNew := func(c *client) error {
		return each(c, withQuery("/events", "after", after), 0, func(event answer[execute.Event]) error {
			after = event.data.Cursor
			return c.printJSON(event.raw)
		})
	}
	const summary = "Print ended calls, changes and sign-ins as JSON Lines, oldest first"
	cmd := clientCommand("events", summary, cobra.NoArgs, func(c *client, _ []string) error {
		c.asJSON = true
		for failing := false; ; {
			err := printNew(c)
			switch {
			case follow && c.ctx.Err() != nil:
				return nil
			case !follow || err != nil && !passes(err):
				return err
			case err != nil && !failing:
				c.note("Still trying: %s", err)
			}
			failing = err != nil
			if !c.pause() {
				return nil
			}
		}
	})
	cmd.Flags().StringVar(&after, "after", "", "go on behind the event with this `cursor`")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on with each new event, also through a restart of the server")
	return cmd
}
