package cli

import (
	"errors"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/connection"
)

func newConnectableCommand() *cobra.Command {
	const summary = "List or search the services that could be connected, each with a link for the person"
	return clientCommand("available [WORD...]", summary, cobra.ArbitraryArgs, func(c *client, args []string) error {
		path := withQuery("/connectable", "q", strings.Join(args, " "))
		return printList(c, path, "NAME, REASON, LINK", func(need connection.Need) []string {
			return []string{need.Name, need.Reason, need.ConnectURL}
		})
	})
}

func newGuestPageCommand() *cobra.Command {
	const summary = "Show or set the page on which an application's guests approve and connect"
	var remove bool
	cmd := clientCommand("page [APPLICATION [URL]]", summary, cobra.MaximumNArgs(2), func(c *client, args []string) error {
		var change access.ApplicationChange
		switch {
		case len(args) == 0 && !remove:
			return printList(c, "/applications", "APPLICATION, PAGE", func(app access.Application) []string {
				return []string{app.Name, app.GuestPage}
			})
		case len(args) == 2 && !remove:
			change.GuestPage = args[1]
		case len(args) != 1 || !remove:
			return refused(errors.New("give an application, and either its page's URL or --remove"))
		}
		path := route("/applications/%s", args[0])
		return c.do(http.MethodPut, path, change, "The page of %s is now %s.", args[0], orNone(change.GuestPage))
	})
	cmd.Flags().BoolVar(&remove, "remove", false, "leave the application without a page")
	return cmd
}
