// Package manifest turns a folder with an errand.yaml into the Project that apply sends to a server.
package manifest

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/tool"
)

// Project is errand.yaml compiled for one environment. It needs no file of the folder.
type Project struct {
	Name string `json:"name"`
	// ID is another name for the project on the project routes.
	ID string `json:"id,omitzero"`
	// ToolIDs maps such names of tools to the name of a function or API tool, or to CONNECTION.TOOL.
	ToolIDs map[string]string `json:"toolIds,omitempty"`
	// Rules govern the project's own tools; a tool's requiresApproval, allow and autoApprove are in Rules.Tools.
	Rules     tool.Rules        `json:"rules,omitzero"`
	Variables map[string]string `json:"variables,omitempty"`
	Secrets   map[string]Secret `json:"secrets,omitempty"`
	// Tools are the functions and API tools.
	Tools        []tool.Definition      `json:"tools,omitempty"`
	Connections  map[string]Connection  `json:"connections,omitempty"`
	Integrations map[string]Integration `json:"integrations,omitempty"`
	// Elsewhere is what each environment that the file names would get, and under AnyEnvironment what any other would.
	Elsewhere map[string]Values `json:"elsewhere,omitempty"`
}

// AnyEnvironment stands for those that have no overrides.
const AnyEnvironment = "*"

// Values are the parts of a project that differ by environment.
type Values struct {
	Variables map[string]string `json:"variables,omitempty"`
	// Hosts has an entry for each secret.
	Hosts        map[string][]string    `json:"hosts,omitempty"`
	Integrations map[string]Integration `json:"integrations,omitempty"`
}

// Secret is a declared secret. Value is empty unless the environment of apply gave one.
type Secret struct {
	Hosts []string `json:"hosts,omitempty"`
	Value string   `json:"value,omitzero"`
}

// Connection is a team connection. Its settings and credentials still hold their {name} placeholders.
type Connection struct {
	Connector   string         `json:"connector"`
	Settings    jsontext.Value `json:"settings,omitzero"`
	Credentials jsontext.Value `json:"credentials,omitzero"`
	Rules       tool.Rules     `json:"rules,omitzero"`
	// Queries are a database connection's saved queries.
	Queries []tool.Definition `json:"queries,omitempty"`
	// Files are an API description and the files that it refers to.
	Files map[string][]byte `json:"files,omitempty"`
}

// Integration names the project's connection to one provider, for each version.
type Integration struct {
	Draft     string `json:"draft"`
	Published string `json:"published"`
}
