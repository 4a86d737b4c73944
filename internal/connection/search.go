package connection

import (
	"strings"

	"github.com/errand-run/errand/internal/search"
	"github.com/errand-run/errand/internal/tool"
)

// ConnectorKind says what stands behind a connector's tools.
type ConnectorKind string

// The kinds of connector.
const (
	// KindService has actions that a connector file writes out.
	KindService ConnectorKind = "service"
	// KindHosted is a vendor's MCP server, and KindLocal one that Errand starts.
	KindHosted ConnectorKind = "hosted"
	KindLocal  ConnectorKind = "local"
	// KindGeneric takes any database, MCP server or API description.
	KindGeneric ConnectorKind = "generic"
)

func kindOf(connector *tool.Connector) ConnectorKind {
	switch {
	case !connector.Catalog:
		return KindGeneric
	case connector.MCP.IsLocal():
		return KindLocal
	case connector.MCP.IsRemote():
		return KindHosted
	}
	return KindService
}

// SearchWords are the names of the connection's service, and what else people call it.
func (c *Connection) SearchWords() (service string, keywords []string) {
	if c.connector == nil {
		return "", nil
	}
	if !c.connector.Catalog {
		return c.Connector, c.connector.Keywords
	}
	return c.Connector + " " + c.connector.Title, c.connector.Keywords
}

// matchingConnectors names the connectors that match text, best first. An empty text matches all.
func (s *Service) matchingConnectors(text string) []string {
	names := s.ConnectorNames()
	if strings.TrimSpace(text) == "" {
		return s.hostedLast(names)
	}
	documents := make([]search.Document, len(names))
	for i, name := range names {
		documents[i].Name = name
		if connector, ok := s.connector(name); ok {
			documents[i].Title, documents[i].Description = connector.Title, connector.Description
			documents[i].Keywords = append([]string{connector.Title, string(kindOf(connector))}, connector.Keywords...)
			for _, action := range connector.Tools {
				documents[i].Inputs = append(documents[i].Inputs, action.Name)
			}
		}
	}
	var matching []string
	for _, position := range search.Search([]search.Group{{Index: search.NewIndex(documents)}}, text, 0, nil) {
		matching = append(matching, names[position])
	}
	return matching
}

// hostedLast keeps the many hosted MCP servers from pushing other connectors off a list's first page.
func (s *Service) hostedLast(names []string) []string {
	var others, hosted []string
	for _, name := range names {
		if connector, ok := s.connector(name); ok && kindOf(connector) == KindHosted {
			hosted = append(hosted, name)
		} else {
			others = append(others, name)
		}
	}
	return append(others, hosted...)
}
