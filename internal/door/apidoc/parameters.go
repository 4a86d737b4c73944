package apidoc

import "regexp"

type parameter struct {
	Name     string `json:"name"`
	In       string `json:"in"`
	Required bool   `json:"required,omitzero"`
	meaning
}

// meaning is also the form of a response's header.
type meaning struct {
	Description string `json:"description,omitzero"`
	Schema      schema `json:"schema"`
}

// meaningOf describes a query parameter or header. Each name means the same on every route.
func meaningOf(name string) meaning {
	text, whole, moment := schema{Type: "string"}, schema{Type: "integer"}, schema{Type: "string", Format: "date-time"}
	if known, ok := map[string]meaning{
		"limit":               {"The most items to return.", whole},
		"cursor":              {"The nextCursor of the page before.", text},
		"wait":                {"Seconds to wait for the call to finish.", schema{Type: "number"}},
		"maxOutputBytes":      {"Cuts the output to fit.", whole},
		"name":                {"The file's name.", text},
		"pointer":             {"A JSON Pointer into the output.", text},
		"since":               {"The earliest time.", moment},
		"until":               {"The latest time.", moment},
		"q":                   {"Words to search for.", text},
		"environment":         {"An environment's alias. The default is main.", text},
		"version":             {"The default is published.", schema{Type: "string", Enum: []string{"published", "draft"}}},
		"locale":              {"The language of the refusal of a tool that requires approval.", text},
		"projectID":           {"The project's id or name.", text},
		"environmentAlias":    {"The environment whose draft is used.", text},
		"after":               {"The cursor of the last event that was read.", text},
		"portable":            {"With true, input schemas take the plain form that every model accepts.", schema{Type: "boolean"}},
		"status":              {"Only calls with this status.", text},
		"tool":                {"Only calls of the tool with this full name.", text},
		"caller":              {"Only calls by this person or automation.", text},
		"parent":              {"Only the calls that the function or script with this id made.", text},
		"idempotencyKey":      {"Only the caller's own call that holds this key. It takes no other filter.", text},
		"keepTokens":          {"The ids of the person's tokens that go on working, joined by commas.", text},
		"Webhook-Id":          {"The same for each try at one event.", text},
		"Webhook-Timestamp":   {"When it was sent, in seconds since 1970.", text},
		"Webhook-Signature":   {"The signature that Standard Webhooks specifies.", text},
		"X-Workspace":         {"A person's workspace, by id or name. The default is the one that the token was made in.", text},
		"Errand-User":         {"The person or guest whom an automation acts for.", text},
		"Idempotency-Key":     {"A repeat with the same key gets the first call's outcome and runs nothing.", text},
		"Errand-Execution-Id": {"The id of the call's record.", text},
	}[name]; ok {
		return known
	}
	return meaning{Schema: text}
}

func (o *operation) takes(in string, required bool, names ...string) {
	for _, name := range names {
		o.Parameters = append(o.Parameters, parameter{name, in, required, meaningOf(name)})
	}
}

func (o *operation) takesPath(path string) {
	for _, match := range regexp.MustCompile(`\{(\w+)\}`).FindAllStringSubmatch(path, -1) {
		o.Parameters = append(o.Parameters, parameter{match[1], "path", true, meaning{"The id or name.", schema{Type: "string"}}})
	}
}
