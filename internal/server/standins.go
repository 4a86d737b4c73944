package server

import (
	"net/http"

	"github.com/errand-run/errand/internal/tool"
)

// StandIns take the place of the outside world under `errand test`. A real server has none.
type StandIns struct {
	// HTTP answers every request of a tool, and nothing is dialled.
	HTTP http.RoundTripper
	// Tool may answer an admitted call in its runner's place.
	Tool func(name string, call *tool.Call) (tool.Result, bool)
	// Connector replaces each connector.
	Connector func(*tool.Connector) *tool.Connector
}

// AllowPrivate replaces the private addresses that tools may reach.
func (s *Server) AllowPrivate(entries []string) error { return s.network.AllowPrivate(entries) }
