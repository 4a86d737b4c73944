package mcpserver

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/tool"
)

var connectService = newBuiltIn("connect_service", looksOnly,
	"Get a link on which the user connects an account of their own, such as their mail, or lets you use it. Call it "+
		"when no tool reaches a service that you need. Without service, it lists those that can be connected.",
	`"properties": {
	"service": {"type": "string", "description": "The service's name, or a few words for it, such as: gmail"},
	"writes": {"type": "boolean", "default": false, "description": "Also ask for the tools that change something"}}`)

// offersConnecting is true for a caller whose person is not at the console: an agent, or an application's guest.
func (x *exchange) offersConnecting() bool {
	return x.caller.PersonID() != "" && (!x.caller.IsPerson() || x.caller.Email == "")
}

// connectable is a service as a model reads it.
type connectable struct {
	Service     string `json:"service"`
	Description string `json:"description"`
	Reason      string `json:"reason"`
}

func (x *exchange) connectables(text string) (services []connectable, err error) {
	const mostMatches = 3
	needs, err := x.Connections.Needs(x.r.Context(), x.caller, text)
	if text != "" {
		needs = needs[:min(len(needs), mostMatches)]
	}
	for _, need := range needs {
		services = append(services, connectable{need.Name, need.Description, need.Reason})
	}
	return services, err
}

func (x *exchange) connect(raw jsontext.Value) (result, error) {
	var arguments struct {
		Service string `json:"service"`
		Writes  bool   `json:"writes"`
	}
	if err := read(x, connectService, raw, &arguments); err != nil {
		return result{}, err
	}
	if err := x.Access.Admit(x.caller); err != nil {
		return result{}, err
	}
	service := strings.TrimSpace(arguments.Service)
	for _, name := range []string{service, strings.ToLower(service)} {
		if arguments.Writes {
			name += ".*"
		}
		if need, err := x.Connections.NeedFor(x.r.Context(), x.caller, name); err != nil {
			return result{}, err
		} else if need != nil {
			return textResult([]byte(need.Advice())), nil
		}
	}
	if _, err := x.Connections.Find(x.r.Context(), x.caller, service); err == nil {
		return x.connected(service)
	}
	services, err := x.connectables(service)
	return textResult(encode(struct {
		Services []connectable `json:"services"`
		Message  string        `json:"message"`
	}{services, "These can be connected. Call " + connectService.Name + " with one's service to get its link."})), err
}

// connected answers an agent that has all that it asked for on a connection.
func (x *exchange) connected(name string) (result, error) {
	need, err := x.Connections.NeedFor(x.r.Context(), x.caller, name+".*")
	rest := "there is nothing more that its user could allow. List or search the tools again."
	if need != nil {
		rest = "you may run its tools that only read. To ask for those that change something, add writes: true."
	}
	return textResult([]byte(name + " is connected, and " + rest)), err
}

// adviseConnecting adds a link to the result of a call that showed the account's credentials to be no good.
func (x *exchange) adviseConnecting(name string, r result) result {
	if r.execution.Status != tool.StatusFailed {
		return r
	}
	if need, _ := x.Connections.NeedFor(x.r.Context(), x.caller, name); need != nil { // the result stands without it
		r.texts = append(r.texts, []byte(need.Advice()))
	}
	return r
}
