// Package manifest turns a folder with an errand.yaml into the Project that apply sends to a server.
package manifest

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/policy"
	"github.com/errand-run/errand/internal/tool"
)

// Project is errand.yaml compiled for one environment. It needs no file of the folder.
type Project struct {
	Name         string                 `json:"name"`
	ID           string                 `json:"id,omitzero" doc:"Another name for it on the project routes."`
	ToolIDs      map[string]string      `json:"toolIds,omitempty" doc:"The tool that each given id stands for."`
	Rules        tool.Rules             `json:"rules,omitzero" doc:"Who may run and approve its own tools."`
	Policy       policy.Set             `json:"policy,omitzero" doc:"Its rules and limits."`
	Variables    map[string]string      `json:"variables,omitempty" doc:"Plain values, by name."`
	Secrets      map[string]Secret      `json:"secrets,omitempty" doc:"Its secrets, by name."`
	Tools        []tool.Definition      `json:"tools,omitempty" doc:"Its functions and API tools."`
	Connections  map[string]Connection  `json:"connections,omitempty" doc:"Its team connections, by name."`
	Integrations map[string]Integration `json:"integrations,omitempty" doc:"Its connection for each provider."`
	Elsewhere    map[string]Values      `json:"elsewhere,omitempty" doc:"What each other environment would get."`
}

// AnyEnvironment stands for those that have no overrides.
const AnyEnvironment = "*"

// Values are the parts of a project that differ by environment.
type Values struct {
	Variables    map[string]string      `json:"variables,omitempty" doc:"Plain values, by name."`
	Hosts        map[string][]string    `json:"hosts,omitempty" doc:"Where each secret may go."`
	Integrations map[string]Integration `json:"integrations,omitempty" doc:"The connection for each provider."`
}

// Secret is a declared secret. Value is empty unless the environment of apply gave one.
type Secret struct {
	Hosts []string `json:"hosts,omitempty" doc:"Where it may go. None means anywhere."`
	Value string   `json:"value,omitzero" doc:"Its value, if apply was given one."`
}

// Connection is a team connection. Its settings and credentials still hold their {name} placeholders.
type Connection struct {
	Connector   string            `json:"connector"`
	Settings    jsontext.Value    `json:"settings,omitzero"`
	Credentials jsontext.Value    `json:"credentials,omitzero"`
	Rules       tool.Rules        `json:"rules,omitzero" doc:"Who may run and approve its tools."`
	Queries     []tool.Definition `json:"queries,omitempty" doc:"A database's saved queries."`
	Actions     jsontext.Value    `json:"actions,omitzero" doc:"Further actions of a catalog service, written as in a connector file."`
	Files       map[string][]byte `json:"files,omitempty" doc:"An API description, and the files that it refers to."`
}

// Integration names the project's connection to one provider, for each version.
type Integration struct {
	Draft     string `json:"draft" doc:"The draft's connection."`
	Published string `json:"published" doc:"The published release's connection."`
}
