package cli

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/connection"
	"github.com/errand-run/errand/internal/notice"
)

func newNoticeCommand() *cobra.Command {
	return newGroup("notice", "Have a webhook or a Slack channel told of approvals",
		newNoticeAddCommand(),
		clientCommand("list", "List the places that are told", cobra.NoArgs, func(c *client, _ []string) error {
			return printList(c, "/notifiers", "ID, NAME, SCOPE, RULE, TO, PROBLEM", func(n notice.Notifier) []string {
				return []string{n.ID, n.Name, n.Scope, n.Rule, destinationOf(n), brief(cmp.Or(n.Problem, n.LastError))}
			})
		}),
		clientCommand("remove ID", "Stop telling a place", cobra.ExactArgs(1), func(c *client, args []string) error {
			return c.do(http.MethodDelete, route("/notifiers/%s", args[0]), nil, "Removed %s.", args[0])
		}),
	)
}

func destinationOf(n notice.Notifier) string {
	if n.URLEnding != "" {
		return n.URL + "/…" + n.URLEnding
	}
	if n.URL != "" {
		return n.URL
	}
	return n.Channel + " through " + n.Connection
}

func newNoticeAddCommand() *cobra.Command {
	var asked notice.Creation
	var personal bool
	cmd := clientCommand("add", "Add a webhook, or a channel of a Slack connection", cobra.NoArgs, func(c *client, _ []string) error {
		if personal {
			asked.Scope = connection.ScopePersonal
		}
		if asked.URL == "-" {
			address, err := c.readSecret("The webhook's URL")
			if err != nil {
				return err
			}
			asked.URL = strings.TrimSpace(address)
		}
		added, err := call[notice.Notifier](c, http.MethodPost, "/notifiers", asked)
		if err != nil {
			return err
		}
		if added.data.Secret == "" {
			return c.show(added.raw, "Added %s, which tells %s.", added.data.ID, destinationOf(added.data))
		}
		c.note("Added %s. Its requests are signed with this secret, which is not shown again.", added.data.ID)
		return c.show(added.raw, "%s", added.data.Secret)
	})
	flags := cmd.Flags()
	flags.StringVar(&asked.Name, "name", "", "a `name` that tells it from others")
	flags.StringVar(&asked.URL, "webhook", "", "the `URL` to post to, or - to read it as a secret")
	flags.StringVar(&asked.Connection, "slack", "", "the Slack `connection` to write through")
	flags.StringVar(&asked.Channel, "channel", "", "the Slack `channel` to write to")
	flags.StringVar(&asked.Rule, "rule", "", "tell only of the calls that the rule or limit of this `name` has wait")
	flags.BoolVar(&personal, "personal", false, "tell only of calls on your own connections")
	cmd.MarkFlagsOneRequired("webhook", "slack")
	cmd.MarkFlagsMutuallyExclusive("webhook", "slack")
	cmd.MarkFlagsRequiredTogether("slack", "channel")
	return cmd
}
