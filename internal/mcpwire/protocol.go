// Package mcpwire is the Model Context Protocol's wire format, as far as tools need it.
//
// Errand's client, server and stdio bridge all stand on it. Payloads stay JSON bytes throughout,
// which the official SDK does not allow; the tests use that SDK as the peer instead.
package mcpwire

import (
	"runtime/debug"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
)

// Revisions of the protocol.
const (
	// Stateless has no handshake: each request names the revision and its capabilities in _meta.
	Stateless = "2026-07-28"
	// LastHandshake is the newest of the revisions that start with initialize.
	LastHandshake = "2025-11-25"
	// LastBatching is the newest that allows a list of messages, and the last without a version header.
	LastBatching = "2025-03-26"
)

// Versions lists the revisions that Errand speaks, newest first.
func Versions() []string {
	return []string{Stateless, LastHandshake, "2025-06-18", LastBatching, "2024-11-05"}
}

// HasHandshake reports a known revision that starts with initialize.
func HasHandshake(version string) bool { return slices.Contains(Versions()[1:], version) }

// Methods.
const (
	MethodDiscover    = "server/discover"
	MethodInitialize  = "initialize"
	MethodInitialized = "notifications/initialized"
	MethodCancelled   = "notifications/cancelled"
	MethodPing        = "ping"
	MethodListTools   = "tools/list"
	MethodCallTool    = "tools/call"
)

// Keys of _meta.
const (
	MetaVersion      = "io.modelcontextprotocol/protocolVersion"
	MetaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	MetaClient       = "io.modelcontextprotocol/clientInfo"
	MetaServer       = "io.modelcontextprotocol/serverInfo"
)

// Identity is how Errand introduces itself in either role.
var Identity = sync.OnceValue(func() jsontext.Value {
	version := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		version = build.Main.Version
	}
	return jsontext.Value(`{"name":"errand","version":` + string(rawjson.Quote(version)) + `}`)
})

// String is the content of a JSON string, and empty for any other value.
func String(value jsontext.Value) string {
	if value.Kind() != '"' {
		return ""
	}
	return rawjson.Text(value)
}
