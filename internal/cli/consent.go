package cli

import (
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/connection"
	"github.com/errand-run/errand/internal/tool"
)

func consentsPath(connectionName string) string { return connectionPath(connectionName) + "/consents" }

func newConsentCommand() *cobra.Command {
	return newGroup("consent", "Let automations use your personal connections",
		consentCommand("add", "Let an automation run one tool, or with CONNECTION.* all", giveConsent),
		clientCommand("list CONNECTION", "List what automations may run on a connection", cobra.ExactArgs(1), listConsents),
		consentCommand("remove", "Withdraw a consent", withdrawConsent),
	)
}

// namedConsent is a consent as a command line names it.
type namedConsent struct {
	connection.NewConsent
	connection string
}

func (n namedConsent) tools() string {
	if covered := n.Covers(); covered != "" {
		return covered + " on " + n.connection
	}
	return n.connection + "." + n.Tool
}

func consentCommand(verb, summary string, act func(*client, namedConsent) error) *cobra.Command {
	var reads bool
	run := func(c *client, args []string) (err error) {
		named := namedConsent{NewConsent: connection.NewConsent{Automation: args[0]}}
		if named.connection, named.Tool, err = splitToolName(args[1]); err != nil {
			return err
		}
		if reads {
			named.Effect = tool.EffectRead
		}
		return act(c, named)
	}
	cmd := clientCommand(verb+" AUTOMATION CONNECTION.TOOL", summary, cobra.ExactArgs(2), run)
	cmd.Flags().BoolVar(&reads, "reads", false, "with CONNECTION.*, mean only the tools that read")
	return cmd
}

func giveConsent(c *client, named namedConsent) error {
	path := consentsPath(named.connection)
	return c.do(http.MethodPost, path, named.NewConsent, "%s may run %s.", named.Automation, named.tools())
}

func listConsents(c *client, args []string) error {
	const columns = "AUTOMATION, TOOL, GIVEN, PROBLEM"
	return printList(c, consentsPath(args[0]), columns, func(given connection.Consent) []string {
		tools := namedConsent{given.NewConsent, args[0]}.tools()
		return []string{given.Automation, tools, when(given.CreatedAt), given.Problem}
	})
}

func withdrawConsent(c *client, named namedConsent) error {
	consents, err := list[connection.Consent](c, consentsPath(named.connection), 0)
	if err != nil {
		return err
	}
	for _, consent := range consents.data {
		if consent.NewConsent == named.NewConsent {
			path := consentsPath(named.connection) + route("/%s", consent.ID)
			return c.do(http.MethodDelete, path, nil, "Withdrew the consent of %s for %s.", named.Automation, named.tools())
		}
	}
	return refused(fmt.Errorf("%s has no consent for %s; see `errand consent list %s`",
		named.Automation, named.tools(), named.connection))
}
