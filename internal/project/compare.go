package project

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/connection"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

// Change is one difference between two contents.
type Change struct {
	Kind   string        `json:"kind" enum:"project,rule,limit,hide,id,variable,secret,tool,connection,integration" doc:"What kind of thing changed."`
	Name   string        `json:"name"`
	Action string        `json:"action" enum:"added,changed,removed,created,disabled,deleted,set" doc:"What happened to it."`
	Fields []FieldChange `json:"fields,omitempty" doc:"How it differs, or in a diff what an added thing is."`
}

// FieldChange is one field's values. Both are empty where they are long, or could hold a credential.
type FieldChange struct {
	Field  string `json:"field" doc:"The field's name."`
	Before string `json:"before" doc:"The old value, unless it is long or could be secret."`
	After  string `json:"after" doc:"The new value, likewise."`
	Diff   string `json:"diff,omitzero" doc:"A unified diff of a long value, in the draft's diff."`
}

// Compare lists how after differs from before.
func Compare(before, after *Content) []Change { return compareContents(before, after, false) }

// CompareInFull is Compare for a person who decides whether to publish: it also shows what is added, and long values.
func CompareInFull(before, after *Content) []Change { return compareContents(before, after, true) }

func compareContents(before, after *Content, full bool) []Change {
	type variable struct {
		Value string `json:"value"`
	}
	variables := func(c *Content) map[string]variable {
		all := map[string]variable{}
		for name, value := range c.Variables {
			all[name] = variable{value}
		}
		return all
	}
	return slices.Concat(
		compare("project", before.ownRules(), after.ownRules(), full),
		compareRules(before.Policy, after.Policy, full),
		compare("variable", variables(before), variables(after), full),
		compare("secret", before.declaredSecrets(), after.declaredSecrets(), full),
		compare("tool", before.governedTools(), after.governedTools(), full),
		compare("connection", before.filledConnections(), after.filledConnections(), full),
		compare("id", before.toolIDs(), after.toolIDs(), full),
		compare("integration", before.Integrations, after.Integrations, full),
	)
}

type toolID struct {
	Tool string `json:"tool"`
}

func (c *Content) toolIDs() map[string]toolID {
	ids := map[string]toolID{}
	for id, name := range c.ToolIDs {
		ids[id] = toolID{name}
	}
	return ids
}

func (c *Content) ownRules() map[string]tool.Rules {
	rules := c.Rules
	rules.Tools = nil
	return map[string]tool.Rules{"rules": rules}
}

type governedTool struct {
	tool.Definition
	Policy tool.Policy `json:"rules"`
}

func (c *Content) governedTools() map[string]governedTool {
	tools := make(map[string]governedTool, len(c.Tools))
	for _, definition := range c.Tools {
		tools[definition.Name] = governedTool{*definition, c.Rules.Tools[definition.Name]}
	}
	return tools
}

// filledConnection is a declaration with the variables that it takes, since it changes when they do.
type filledConnection struct {
	connection.Declaration
	Variables map[string]string `json:"variables,omitempty"`
}

func (c *Content) filledConnections() map[string]filledConnection {
	filled := make(map[string]filledConnection, len(c.Connections))
	for name, declaration := range c.Connections {
		variables := map[string]string{}
		taken, _ := declaration.Names() // it was JSON before
		for _, variable := range taken {
			if value, isVariable := c.Variables[variable]; isVariable {
				variables[variable] = value
			}
		}
		filled[name] = filledConnection{declaration, variables}
	}
	return filled
}

func compare[Item any](kind string, before, after map[string]Item, full bool) (changes []Change) {
	for _, name := range union(before, after) {
		was, existed := before[name]
		now, exists := after[name]
		switch {
		case !existed && full:
			fresh, _ := json.Marshal(now, json.Deterministic(true)) // it was JSON before
			changes = append(changes, Change{kind, name, "added", compareFields("", nil, fresh, full)})
		case !existed:
			changes = append(changes, Change{Kind: kind, Name: name, Action: "added"})
		case !exists:
			changes = append(changes, Change{Kind: kind, Name: name, Action: "removed"})
		case !reflect.DeepEqual(was, now): // which also tells nil from empty, so the JSON decides
			old, _ := json.Marshal(was, json.Deterministic(true)) // both were JSON before
			fresh, _ := json.Marshal(now, json.Deterministic(true))
			if !bytes.Equal(old, fresh) {
				changes = append(changes, Change{kind, name, "changed", compareFields("", old, fresh, full)})
			}
		}
	}
	return changes
}

func union[Item any](a, b map[string]Item) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	return slices.Compact(names)
}

func compareFields(path string, before, after jsontext.Value, full bool) (fields []FieldChange) {
	const longest, deepest = 200, 4
	// These follow from other fields.
	if bytes.Equal(before, after) || path == "name" || path == "inputSchema" || path == "spec.map" {
		return nil
	}
	var was, now map[string]jsontext.Value
	isObject := func(value jsontext.Value, into *map[string]jsontext.Value) bool {
		return value == nil || value.Kind() == '{' && json.Unmarshal(value, into) == nil
	}
	if strings.Count(path, ".") < deepest && isObject(before, &was) && isObject(after, &now) {
		for _, name := range union(was, now) {
			fields = append(fields, compareFields(strings.TrimPrefix(path+"."+name, "."), was[name], now[name], full)...)
		}
		return fields
	}
	change := FieldChange{Field: strings.TrimPrefix(path, "spec.")}
	switch {
	case strings.HasPrefix(path, "credentials"):
	case path == "spec.code":
		if full {
			change.Diff = unifiedDiff(readableCode(rawjson.Text(before)), readableCode(rawjson.Text(after)))
		}
	case len(before) <= longest && len(after) <= longest:
		change.Before, change.After = rawjson.Text(before), rawjson.Text(after)
	case full:
		change.Diff = unifiedDiff(readableValue(before), readableValue(after))
	}
	return []FieldChange{change}
}
