package connection

import (
	"slices"

	"github.com/errand-run/errand/internal/egress"
	"github.com/errand-run/errand/internal/tool"
)

// mcpServer is nil unless the connection's connector stands for one.
func (c *Connection) mcpServer() *tool.MCPServer {
	if c.connector == nil {
		return nil
	}
	return c.connector.MCP
}

// localFault says why the connection may not run its connector's command, which the address guard cannot cover.
func (c *Connection) localFault() string {
	server := c.mcpServer()
	if !server.IsLocal() {
		return ""
	}
	if !server.Personal && (c.IsPersonal() || !c.account.Trusted) {
		return c.Connector + " runs a program on Errand's own machine, so it serves only team connections in a " +
			"--trusted-workspace. The operator can lift that with personal: true in its connector file."
	}
	bound := slices.IndexFunc(c.secrets.Bindings, func(binding egress.Binding) bool { return len(binding.Hosts) > 0 })
	if bound >= 0 {
		return "The secret " + c.secrets.Bindings[bound].Secret + " may go only to its hosts, and Errand cannot hold " +
			"a local program to that. Use a secret without hosts."
	}
	return ""
}

// remoteMCPConnectors names the connectors whose servers may change their tools at any time.
// A local server's tools are read again only on demand, so that an idle one stays stopped.
func (s *Service) remoteMCPConnectors() []string {
	return slices.DeleteFunc(s.ConnectorNames(), func(name string) bool {
		connector, ok := s.connector(name)
		return !ok || !connector.MCP.IsRemote()
	})
}
