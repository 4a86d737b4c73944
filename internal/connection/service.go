// Package connection keeps the accounts that tools act on: their settings, credentials,
// discovered tools and consents, and what a workspace's admins set for each connector.
package connection

import (
	"context"
	"log/slog"
	"slices"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/catalog"
	"github.com/errand-run/errand/internal/egress"
	"github.com/errand-run/errand/internal/grant"
	"github.com/errand-run/errand/internal/memo"
	"github.com/errand-run/errand/internal/oauth"
	"github.com/errand-run/errand/internal/search"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// Options are what the service works with.
type Options struct {
	Store   *store.Store
	Access  *access.Service
	Network *egress.Network
	Catalog *catalog.Catalog
	// BuiltIn are the connectors besides the catalog's.
	BuiltIn []*tool.Connector
	// Disabled names the connectors that this node does not run.
	Disabled []string
	Log      *slog.Logger
	// StandIn, if set, replaces each connector. It is for `errand test`.
	StandIn func(*tool.Connector) *tool.Connector
}

// Service is safe for concurrent use.
type Service struct {
	Options
	sets     store.Cache[holder, []*Connection]
	settings store.Cache[connectorIn, workspaceSettings]
	sessions openSessions
	listings memo.Map[string, *Listing]
	// extended holds the connectors that have a connection's own actions.
	extended memo.Map[string, *tool.Connector]
	// indexes holds what a search of the connectors looks in.
	indexes memo.Map[string, *search.Index]

	grants grant.Keeper

	checks singleflight.Group
	// checkedAt holds when each configuration was last checked, to spare a service that is down.
	checkedAt sync.Map
	// closing ends the checks that outlive their request.
	closing context.Context
	close   context.CancelFunc
}

// holder is a person in a workspace, or the team if personID is empty.
type holder struct{ workspaceID, personID string }

// New makes the service.
func New(options Options) *Service {
	s := &Service{Options: options}
	s.closing, s.close = context.WithCancel(context.Background())
	s.grants = grant.Keeper{
		Store: s.Store, Network: s.Network, Log: s.Log, WorkspaceApp: s.workspaceApp, Closing: s.closing,
	}
	return s
}

func (s *Service) workspaceApp(ctx context.Context, workspaceID, connector string) (*oauth.App, error) {
	set, err := (&reader{Service: s, q: &s.Store.Queries}).workspaceSettings(ctx, workspaceID, connector)
	return set.OAuth, err
}

// Sweep closes what nobody used since the last Sweep, which must be longer ago than any check takes.
func (s *Service) Sweep() {
	s.sets.Sweep()
	s.settings.Sweep()
	s.listings.Sweep()
	s.extended.Sweep()
	s.indexes.Sweep()
	s.checkedAt.Clear()
	s.sessions.closeUnused()
}

// Close ends the checks and the sessions.
func (s *Service) Close() {
	s.close()
	s.grants.WhileIdle(s.sessions.closeAll)
}

func (s *Service) connector(name string) (*tool.Connector, bool) {
	found, ok := s.definedConnector(name)
	if ok && s.StandIn != nil {
		return s.StandIn(found), true
	}
	return found, ok
}

func (s *Service) definedConnector(name string) (*tool.Connector, bool) {
	if i := slices.IndexFunc(s.BuiltIn, func(c *tool.Connector) bool { return c.Name == name }); i >= 0 {
		return s.BuiltIn[i], true
	}
	return s.Catalog.Connector(name)
}

// ConnectorNames lists every connector, in order.
func (s *Service) ConnectorNames() []string {
	names := s.Catalog.Names()
	for _, connector := range s.BuiltIn {
		names = append(names, connector.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// IsConnector reports whether a connector of that name exists.
func (s *Service) IsConnector(name string) bool { return slices.Contains(s.ConnectorNames(), name) }

// Runs is false for a connector that the operator disabled on this node.
// Disabling mcp covers every connector that stands for an MCP server.
func (s *Service) Runs(name string) bool {
	if slices.Contains(s.Disabled, "mcp") {
		if connector, ok := s.connector(name); ok && connector.MCP != nil {
			return false
		}
	}
	return !slices.Contains(s.Disabled, name)
}
