package cli

import (
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/access"
)

func newGroupCommand() *cobra.Command {
	return newGroup("group", "Manage the groups that lists name as group:NAME",
		clientCommand("list", "List the groups", cobra.NoArgs, func(c *client, _ []string) error {
			return printList(c, "/groups", "NAME, MEMBERS", func(group access.Group) []string {
				return []string{group.Name, orNone(strings.Join(group.Members, ", "))}
			})
		}),
		clientCommand("set NAME [EMAIL...]", "Make a group, or replace its members", cobra.MinimumNArgs(1), setGroup),
		asksFirst(clientCommand("remove NAME", "Remove a group", cobra.ExactArgs(1), func(c *client, args []string) error {
			return c.do(http.MethodDelete, route("/groups/%s", args[0]), nil, "Removed the group %s.", args[0])
		})),
	)
}

func setGroup(c *client, args []string) error {
	group, err := call[access.Group](c, http.MethodPut, route("/groups/%s", args[0]),
		access.GroupMembers{Members: args[1:]})
	if err != nil {
		return err
	}
	return c.show(group.raw, "The members of %s: %s.", group.data.Name, orNone(strings.Join(group.data.Members, ", ")))
}
