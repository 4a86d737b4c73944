package tool

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/egress"
)

// Connector is a kind of service that connections are made to.
type Connector struct {
	Name        string
	Title       string
	Description string
	// Keywords are further words that search finds the connector and all its tools by.
	Keywords []string
	// Settings and Credentials list every key that the connector accepts.
	Settings    []Field
	Credentials []Field
	// NeedsCredentials keeps a connection pending until it has some.
	NeedsCredentials bool
	// Catalog marks a catalog service: its personal connections take the workspace's settings.
	Catalog bool
	// Revision tells apart the versions of a connector file that is read again while the server runs.
	Revision string
	// Tools are the actions that every connection has.
	Tools []Definition
	OAuth *OAuth
	// MCP is set if the tools are those of an MCP server.
	MCP *MCPServer

	// WithActions, if set, gives a copy of the connector with further actions, written as in a connector file.
	WithActions func(actions jsontext.Value) (*Connector, error)
	// Open checks an account and prepares it for calls. It sends nothing.
	Open func(Account) (*Session, error)
}

// Field is one key of a connector's settings or credentials.
type Field struct {
	Name        string    `json:"name"`
	Type        InputType `json:"type" doc:"The kind of value."`
	Description string    `json:"description"`
	Required    bool      `json:"required" doc:"Whether a connection must give it."`
	// Address marks a setting that decides where requests go.
	Address bool `json:"-"`
}

// OAuth describes a provider's OAuth 2 endpoints. A URL may name a setting as {name}.
type OAuth struct {
	AuthURL   string `json:"authUrl,omitzero"`
	TokenURL  string `json:"tokenUrl,omitzero"`
	RevokeURL string `json:"revokeUrl,omitzero"`
	// Scopes are always asked for; ToolScopes adds what each tool needs.
	Scopes         []string            `json:"scopes,omitempty"`
	ToolScopes     map[string][]string `json:"toolScopes,omitempty"`
	ScopeSeparator string              `json:"scopeSeparator,omitzero"`
	AuthParams     map[string]string   `json:"authParams,omitempty"`
	// BasicAuth sends the client's id and secret in a header, not in the form.
	BasicAuth bool `json:"basicAuth,omitzero"`
	// Dialect names a provider that departs from the standard; package oauth lists them.
	Dialect string `json:"dialect,omitzero"`
}

// Account is one connection's configuration, with every {name} resolved.
type Account struct {
	// ID is the connection's, and EnvironmentID that of the environment whose values these are. It is empty for main.
	ID, EnvironmentID string
	// Settings and Credentials are JSON objects, never nil.
	Settings    jsontext.Value
	Credentials jsontext.Value
	Gate        *egress.Gate
	// Trusted is true if an admin set this up in a workspace that the operator names.
	Trusted bool
}

// Session is an opened account. It lives until the account changes, and may hold pools.
type Session struct {
	// Target says where calls go, without credentials: a base URL, or host, port, database and user.
	Target string
	// Secrets are masked in results and errors: tokens, passwords, header values and Basic pairs.
	Secrets []string
	// PlainOutput leaves successful output unmasked by Secrets, as rows of a database are.
	PlainOutput bool

	// Runner compiles one of the connection's tools.
	Runner func(*Definition) (Runner, error)
	// Test proves the credentials with a read, and names the account if the service does.
	// Credentials that the service turns down give CodeUnauthorized, here and in Discover.
	Test func(ctx context.Context, accessToken string) (account string, err error)
	// Discover lists the tools that the service itself defines. It is nil where there are none.
	Discover func(ctx context.Context, from Discovery) (Listing, error)
	// Busy, if set, reports that the session must stay open though no call uses it.
	Busy func() bool
	// Close, if set, frees the session. It is called once no call can still be using it.
	Close func()
}

// Discovery is what Discover may need.
type Discovery struct {
	AccessToken string
	// Files are the documents that came with the connection, by slash-separated path.
	Files map[string][]byte
}

// Listing is the outcome of discovery.
type Listing struct {
	Tools []Definition
	// Notes name what was skipped or guessed, and why.
	Notes []Note
	// Target is where calls go, if the listing decides that.
	Target string
}

// Note is one line of a discovery report.
type Note struct {
	Subject string `json:"subject" doc:"The tool or part that it is about."`
	Message string `json:"message" doc:"What was found."`
	Skipped bool   `json:"skipped" doc:"Whether the subject was left out."`
}
