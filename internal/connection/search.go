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
	var matching []string
	for _, position := range search.Search([]search.Group{{Index: s.indexOf(names)}}, text, 0, nil) {
		matching = append(matching, names[position])
	}
	return matching
}

// indexOf indexes the connectors in that order, and keeps the index for as long as none of them changes.
func (s *Service) indexOf(names []string) *search.Index {
	var key strings.Builder
	connectors := make([]*tool.Connector, len(names))
	for i, name := range names {
		key.WriteString(" " + name)
		if connector, ok := s.connector(name); ok {
			connectors[i] = connector
			key.WriteString("@" + connector.Revision)
		}
	}
	index, _ := s.indexes.Get(key.String(), func() (*search.Index, error) {
		documents := make([]search.Document, len(names))
		for i, name := range names {
			documents[i] = documentOf(name, connectors[i])
		}
		return search.NewIndex(documents), nil
	})
	return index
}

func documentOf(name string, connector *tool.Connector) search.Document {
	document := search.Document{Name: name}
	if connector == nil {
		return document
	}
	document.Title, document.Description = connector.Title, connector.Description
	document.Keywords = append([]string{connector.Title, string(kindOf(connector))}, connector.Keywords...)
	for _, action := range connector.Tools {
		document.Inputs = append(document.Inputs, action.Name)
	}
	return document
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
