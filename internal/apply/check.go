package apply

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/errand-run/errand/internal/egress"
	"github.com/errand-run/errand/internal/manifest"
	"github.com/errand-run/errand/internal/schema"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// check repeats on the server what a call will rely on, since any client may have compiled the project.
func (s *Service) check(file *manifest.Project) error {
	bad := file.Rules.Check("")
	for _, name := range slices.Sorted(maps.Keys(file.Connections)) {
		rules := file.Connections[name].Rules
		bad = append(bad, rules.Check("connections."+name+".")...)
	}
	for name, declared := range file.Secrets {
		for _, host := range declared.Hosts {
			if err := egress.CheckHostPattern(host); err != nil {
				bad = append(bad, tool.FieldError{Field: "secrets." + name + ".hosts", Message: err.Error()})
			}
		}
	}
	seen := map[string]bool{}
	for i := range file.Tools {
		definition := &file.Tools[i]
		if err := s.checkTool(file, definition, seen[definition.Name]); err != nil {
			refusal, ok := errors.AsType[*tool.Error](err)
			if !ok {
				refusal = &tool.Error{Message: err.Error()}
			} else if refusal.Code == tool.CodeTooLarge {
				return err
			}
			bad = append(bad, refusal.Under(pathOf(definition))...)
		}
		seen[definition.Name] = true
		// The file has a tool's settings beside its definition, and not under tools.
		for i := range bad {
			if key, isOwn := strings.CutPrefix(bad[i].Field, "tools."+definition.Name+"."); isOwn {
				bad[i].Field = pathOf(definition) + "." + key
			}
		}
	}
	if bad != nil {
		return tool.Invalid(bad...)
	}
	return nil
}

func (s *Service) checkTool(file *manifest.Project, definition *tool.Definition, taken bool) error {
	if err := manifest.CheckName(definition.Name); err != nil {
		return err
	}
	if definition.Kind == tool.KindScript {
		return errors.New("a project holds functions and API tools, and no scripts")
	}
	if taken {
		return errors.New("another tool has this name; rename one")
	}
	for _, name := range definition.Secrets {
		if _, declared := file.Secrets[name]; !declared {
			return tool.InvalidField("secrets", "%s is not declared under the project's secrets", name)
		}
	}
	if _, err := schema.Compile(definition.InputSchema); err != nil {
		return err
	}
	_, err := s.Compile(definition)
	return err
}

// checkIntegrations runs once the file's own connections exist.
func (a *application) checkIntegrations(ctx context.Context) error {
	if len(a.Project.Integrations) == 0 {
		return nil
	}
	team, err := a.tx.Connections(ctx, a.caller.WorkspaceID, "")
	if err != nil {
		return err
	}
	var bad []tool.FieldError
	for _, provider := range slices.Sorted(maps.Keys(a.Project.Integrations)) {
		integration := a.Project.Integrations[provider]
		for _, name := range slices.Compact([]string{integration.Draft, integration.Published}) {
			connector := a.Project.Connections[name].Connector
			if i := slices.IndexFunc(team, func(c store.Connection) bool { return c.Name == name }); i >= 0 && connector == "" {
				connector = team[i].Connector
			}
			switch {
			case name == "" || connector == provider:
			case connector == "":
				bad = append(bad, tool.FieldError{Field: "integrations." + provider, Message: "there is no team connection named " + name + "; declare it under connections"})
			default:
				bad = append(bad, tool.FieldError{Field: "integrations." + provider, Message: name + " is a connection to " + connector + "; name one to " + provider})
			}
		}
	}
	if bad != nil {
		return tool.Invalid(bad...)
	}
	return nil
}
