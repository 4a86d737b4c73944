package importer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/errand-run/errand/internal/tool"
)

// newConnectionName starts with the project's, since connections share their names across a workspace.
func (c *conversion) newConnectionName(service string) string {
	const maxLength = 58 // leaves room for a number
	name := c.report.Project + "_" + service
	return c.connectionNames.take(name[:min(len(name), maxLength)])
}

func (c *conversion) addConnection(name string, entry mapping) {
	entry.setText("approval", string(tool.ApprovalNever))
	c.connections.set(name, entry.block())
	c.report.Tools = append(c.report.Tools, name+".*")
}

func (c *conversion) addIntegrations() {
	connectors := map[string]string{}
	for _, name := range c.catalog.Names() {
		connectors[strings.Join(words(name), "")] = name
	}
	providers := groupBy(c.export.IntegrationTools,
		func(use integrationUse) string { return strings.Join(words(use.Provider), "") })
	for _, provider := range slices.Sorted(maps.Keys(providers)) {
		uses := providers[provider]
		if connector, known := c.catalog.Connector(connectors[provider]); known {
			c.addIntegration(connector, uses)
		} else {
			c.leaveOut("integration", item{Name: uses[0].Provider}, errors.New("Errand has no connector of that name"))
		}
	}
}

func (c *conversion) addIntegration(connector *tool.Connector, uses []integrationUse) {
	name := c.newConnectionName(connector.Name)
	toFill := func(key string, isSecret bool) string {
		added := c.values.add(connector.Name+"_"+slug(key), "", isSecret)
		added.declared = true
		return "{" + added.name + "}"
	}
	var entry, settings, credentials mapping
	for _, setting := range missingSettings(connector) {
		settings.setText(setting, toFill(setting, false))
	}
	if connector.Name == "twilio" { // the one provider that has no token
		credentials.setText("username", toFill("account_sid", false))
		credentials.setText("password", toFill("auth_token", true))
	} else {
		credentials.setText("token", toFill("token", true))
	}
	entry.setText("connector", connector.Name)
	entry.setFilled("settings", settings.inline())
	entry.setFilled("credentials", credentials.inline())
	c.addConnection(name, entry)
	c.integrations.setText(connector.Name, name)
	if connector.OAuth != nil {
		c.toDo("To sign in to %s in place of pasting a token, remove the credentials of %s and run `errand connect %[2]s`.",
			connector.Title, name)
	}

	var seen names
	var used []string
	for _, use := range uses {
		if !seen.reserve(use.ToolName) {
			continue
		}
		action := findAction(connector, use.ToolName)
		if action == nil {
			c.toDo("%s has no action %.100q. Choose one of `errand tools %s` for the clients that call it.",
				name, use.ToolName, name)
		} else if action.Effect == tool.EffectWrite {
			used = append(used, action.Name)
		}
	}
	sentence := "Every write of " + name
	if used != nil {
		sentence += ", of which the project used " + strings.Join(used, " and ")
	}
	c.report.Writes = append(c.report.Writes, sentence+".")
}

// missingSettings asks the connector what it cannot do without. Opening it sends nothing.
func missingSettings(connector *tool.Connector) (names []string) {
	_, err := connector.Open(tool.Account{Settings: []byte("{}"), Credentials: []byte("{}")})
	if refusal, ok := errors.AsType[*tool.Error](err); ok {
		for _, detail := range refusal.Details {
			if name, isSetting := strings.CutPrefix(detail.Field, "settings."); isSetting {
				names = append(names, name)
			}
		}
	}
	return names
}

func findAction(connector *tool.Connector, toolName string) *tool.Definition {
	for i, action := range connector.Tools {
		if connector.Name+"_"+action.Name == toolName {
			return &connector.Tools[i]
		}
	}
	return nil
}

func (c *conversion) addMCPServers() {
	listed := slices.Concat(c.export.MCPServerTools, c.export.MCPTools)
	toolsOf := groupBy(listed, func(t mcpTool) string { return t.ServerID })
	for _, server := range c.export.MCPServers {
		service := cmp.Or(slug(server.Name), "mcp")
		t := c.newTemplater(service, nil)
		server.URL, server.Headers = moveLogin(server.URL, server.Headers)
		address, headers := t.line(server.URL, "url", keysInServerURL), fieldsOf(server.Headers, t.header)
		if !strings.HasPrefix(address, "http") && !strings.HasPrefix(address, "{") {
			t.err = errors.New("it has no URL")
		}
		if t.err != nil {
			c.leaveOut("MCP server", server.item, t.err)
			continue
		}
		t.declare(address)
		for i := range headers {
			headers[i].texts = []string{strings.Join(headers[i].texts, ", ")}
		}
		var entry, settings, credentials, tools mapping
		var seen names
		for _, remote := range toolsOf[server.ID] {
			var id mapping
			if remote.Name != "" && seen.reserve(remote.Name) {
				c.setID(&id, remote.ID)
				tools.setFilled(remote.Name, id.inline())
			}
		}
		settings.setText("url", address)
		credentials.setFilled("headers", headers.node())
		entry.setText("connector", "mcp")
		entry.setFilled("settings", settings.inline())
		entry.setFilled("credentials", credentials.block())
		entry.setFilled("tools", tools.block())
		name := c.newConnectionName(service)
		c.addConnection(name, entry)
		c.report.Writes = append(c.report.Writes,
			fmt.Sprintf("Every tool of %s that its server does not mark as read-only.", name))
		if len(tools) == 0 {
			c.toDo("The export has no ids for the tools of %s. Have clients call them as %[1]s.TOOL.", name)
		}
		if strings.Contains(strings.ToLower(server.AuthType), "oauth") {
			c.toDo("Sign in to the MCP server with `errand connect %s`.", name)
		}
	}
}
