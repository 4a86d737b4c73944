package main

import (
	"strings"

	"github.com/errand-run/errand/internal/catalog"
	"github.com/errand-run/errand/internal/tool"
)

func actionsPage(connectors *catalog.Catalog) string {
	p := newPage("Services and their actions", "[Connectors](../connectors.md) says how to connect these, and how "+
		"they were tested. `errand tools CONNECTION.ACTION` shows an action's inputs.")
	for _, name := range connectors.Names() {
		connector, _ := connectors.Connector(name)
		if connector.MCP != nil {
			continue
		}
		p.paragraph("## %s\n\n%s: %s", connector.Title, code(name), prose(connector.Description))
		p.table([]string{"To connect", "Give"}, connectRows(connector))
		var rows [][]string
		for _, action := range connector.Tools {
			rows = append(rows, []string{code(action.Name), string(action.Effect), prose(action.Description)})
		}
		p.table([]string{"Action", "Effect", "Does"}, rows)
	}
	return p.String()
}

// connectRows leave out what every service takes alike, such as baseUrl and headers.
func connectRows(connector *tool.Connector) (rows [][]string) {
	for _, setting := range connector.Settings {
		if setting.Name != "baseUrl" {
			rows = append(rows, []string{code("settings." + setting.Name), prose(setting.Description)})
		}
	}
	for _, credential := range connector.Credentials {
		if credential.Name == "token" {
			rows = append(rows, []string{code("credentials.token"), prose(credential.Description)})
		}
	}
	if connector.OAuth != nil {
		rows = append(rows, []string{"Or sign in", "An [OAuth app](../oauth.md#sign-in)"})
	}
	return rows
}

func hostedPage(connectors *catalog.Catalog) string {
	p := newPage("Hosted MCP servers", "[Hosted servers](../mcp-servers.md#hosted-servers) says how to connect "+
		"these, and what each sign-in takes.")
	var rows [][]string
	for _, name := range connectors.Names() {
		if connector, _ := connectors.Connector(name); connector.MCP != nil {
			about := strings.TrimSuffix(connector.Title, " MCP") + ": " + prose(connector.Description)
			address := connector.MCP.Endpoint([]byte("{}"))
			rows = append(rows, []string{code(name), about, code(string(connector.MCP.SignIn)), code(address)})
		}
	}
	p.table([]string{"Connector", "For", "Sign-in", "Address"}, rows)
	return p.String()
}
