package cli

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/connection"
	"github.com/errand-run/errand/internal/oauth"
	"github.com/errand-run/errand/internal/spelling"
	"github.com/errand-run/errand/internal/tool"
)

func newConnectorCommand() *cobra.Command {
	return newGroup("connector", "See the kinds of service, and set them up for the workspace",
		clientCommand("list [QUERY]", "List or search the connectors", cobra.ArbitraryArgs, func(c *client, args []string) error {
			path := withQuery("/connectors", "q", strings.Join(args, " "))
			return printList(c, path, "NAME, KIND, ENABLED, DESCRIPTION", func(v connection.ConnectorView) []string {
				return []string{v.Name, string(v.Kind), yesOrNo(v.Enabled), brief(v.Description)}
			})
		}),
		clientCommand("show NAME", "Show a connector's settings, credentials and tools", cobra.ExactArgs(1), func(c *client, args []string) error {
			connector, err := getConnector(c, args[0])
			if err != nil {
				return err
			}
			return showConnector(c, connector)
		}),
		newConnectorUpdateCommand(),
		newConnectorCheckCommand(),
	)
}

func getConnector(c *client, name string) (answer[connection.ConnectorView], error) {
	connectors, err := gather[connection.ConnectorView](c, "/connectors", 0)
	var names []string
	for _, connector := range connectors {
		if connector.data.Name == name {
			return connector, nil
		}
		names = append(names, connector.data.Name)
	}
	if err == nil {
		err = refused(fmt.Errorf("there is no connector %s; %s", name, spelling.Suggest(name, names)))
	}
	return answer[connection.ConnectorView]{}, err
}

func showConnector(c *client, connector answer[connection.ConnectorView]) error {
	if c.asJSON {
		return c.printJSON(connector.raw)
	}
	v, clientID, redirect := connector.data, "", ""
	if v.SupportsOAuth {
		redirect = v.RedirectURL
	}
	if v.OAuth != nil {
		clientID = v.OAuth.ClientID
	}
	rows := [][]string{nil, {"KEY", "OF", "TYPE", "REQUIRED", "DESCRIPTION"}}
	add := func(of string, fields []tool.Field) {
		for _, field := range fields {
			rows = append(rows, []string{field.Name, of, string(field.Type), yesOrNo(field.Required), field.Description})
		}
	}
	add("settings", v.SettingFields)
	add("credentials", v.CredentialFields)
	return errors.Join(c.fields("Connector", v.Name, "Kind", string(v.Kind), "Description", v.Description, "Enabled", yesOrNo(v.Enabled),
		"Sign-in", string(v.SignIn), "Settings", settingsText(v.Settings),
		"OAuth client", clientID, "OAuth redirect", redirect, "Tools", strings.Join(v.Tools, ", ")), c.table(rows))
}

func newConnectorUpdateCommand() *cobra.Command {
	var (
		cmd              *cobra.Command
		settings         []string
		app              oauth.App
		enabled, noOAuth bool
	)
	cmd = clientCommand("update NAME", "Change a connector's default settings or OAuth app, or switch it off", cobra.ExactArgs(1), func(c *client, args []string) error {
		change := connection.ConnectorChange{Enabled: ifGiven(cmd, "enabled", &enabled)}
		connector, err := getConnector(c, args[0])
		if err == nil && settings != nil {
			change.Settings, err = changedSettings(connector.data.Settings, settings, connector.data.SettingFields)
		}
		if err == nil && app.ClientID != "" {
			app.ClientSecret, err = c.readSecret("The client secret")
		}
		if app.ClientID != "" || noOAuth {
			change.OAuth = &app
		}
		if err == nil {
			connector, err = call[connection.ConnectorView](c, http.MethodPut, route("/connectors/%s", args[0]), change)
		}
		if err != nil {
			return err
		}
		return showConnector(c, connector)
	})
	settingsFlag(cmd, &settings)
	cmd.Flags().BoolVar(&enabled, "enabled", false, "switch it on, or off with --enabled=false")
	cmd.Flags().StringVar(&app.ClientID, "oauth-client-id", "", "the OAuth app's `id`; its secret comes from standard input or a prompt")
	cmd.Flags().BoolVar(&noOAuth, "no-oauth", false, "remove the OAuth app")
	cmd.MarkFlagsOneRequired("set", "enabled", "oauth-client-id", "no-oauth")
	cmd.MarkFlagsMutuallyExclusive("oauth-client-id", "no-oauth")
	return cmd
}
