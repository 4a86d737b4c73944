package tool

import "github.com/go-json-experiment/json/jsontext"

// MCPServer describes the server that a connector stands for.
type MCPServer struct {
	// Endpoint gives its address for a connection's settings. It is nil for a local server.
	Endpoint func(settings jsontext.Value) string
	// SignIn is the usual way in. A pasted token can always be tried.
	SignIn SignIn
	// Registers is set if Errand may register itself there, so that a sign-in needs no app.
	Registers bool
	// Personal lets a local server serve any connection, and not only the team's in a trusted workspace.
	Personal bool
}

// SignIn is how people prove themselves to an MCP server.
type SignIn string

// The ways to sign in.
const (
	SignInOAuth SignIn = "oauth" // in a browser, with nothing to set up
	SignInApp   SignIn = "app"   // in a browser, once an admin has registered an OAuth app
	SignInToken SignIn = "token"
	SignInNone  SignIn = "none"
)

// IsRemote reports whether the server is reached over HTTP. It is false for nil.
func (s *MCPServer) IsRemote() bool { return s != nil && s.Endpoint != nil }

// IsLocal reports whether the server is a program on this machine. It is false for nil.
func (s *MCPServer) IsLocal() bool { return s != nil && s.Endpoint == nil }

// TakesRegistration reports whether a sign-in needs no app. It is false for nil.
func (s *MCPServer) TakesRegistration() bool { return s != nil && s.Registers }
