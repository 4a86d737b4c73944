package toolset

import (
	"cmp"
	"context"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/connection"
	"github.com/errand-run/errand/internal/project"
	"github.com/errand-run/errand/internal/redact"
	"github.com/errand-run/errand/internal/tool"
)

// ScriptName is the tool in the record of a script. It has no dot, so no other tool has it.
const ScriptName = "script"

// script is the tool that runs the code in its input. Anyone may call it, since it adds nothing to their rights.
var script = &Tool{Name: ScriptName, ID: ScriptName, Terms: tool.Terms{IsActive: true}, Definition: &tool.Definition{
	Name: ScriptName, Kind: tool.KindScript, InputSchema: jsontext.Value(
		`{"type":"object","properties":{"code":{"type":"string","minLength":1}},"required":["code"]}`),
}}

func (s *Service) findScript(ctx context.Context, caller *access.Caller, ref Ref) (Found, error) {
	found := Found{Tool: script, Environment: cmp.Or(ref.Environment, project.Main)}
	if found.Environment != project.Main {
		if _, err := s.stagesIn(ctx, caller, found.Environment, false); err != nil {
			return Found{}, err
		}
	}
	return found, caller.MustReach(found.Environment)
}

func (s *Service) prepareScript() (*Prepared, error) {
	if !s.Connections.Runs(string(tool.KindFunction)) {
		return nil, connection.Disabled(string(tool.KindFunction))
	}
	return s.prepared.Get(preparedKey{tool: script}, func() (*Prepared, error) {
		p := &Prepared{Gate: s.Network.Gate(false), Mask: redact.New()}
		return p, p.compile(script.Definition, s.Compile)
	})
}

// findUsed finds a tool that a function calls. The caller needs no right to it, so a name means only what the
// function's project has: its own tools and the connections that it declares, and never a personal one.
func (s *Service) findUsed(ctx context.Context, caller *access.Caller, ref Ref) (found Found, err error) {
	stage, err := s.stage(ctx, caller, ref.UsedBy, ref)
	if err != nil {
		return found, err
	}
	from := origin{Stage: stage}
	owner, name, _ := strings.Cut(ref.Name, ".")
	if owner == stage.Project.Name || owner == stage.Project.ID {
		found.Via = stage
	} else if from, err = s.declaredBy(ctx, stage, owner); err != nil {
		return found, err
	}
	tools, err := s.shelf(ctx, from)
	if err != nil {
		return Found{}, err
	}
	if found.Tool = tools.byName[name]; found.Tool == nil {
		return Found{}, s.notFound(caller, tools, name)
	}
	found.Environment, found.Lacked = stage.Environment.Alias, s.Permit(caller, found.Tool) != nil
	return found, nil
}

func (s *Service) declaredBy(ctx context.Context, stage *project.Stage, ref string) (origin, error) {
	c, err := s.Connections.Named(ctx, stage.Project.WorkspaceID, "", ref)
	if err != nil {
		return origin{}, err
	} else if c == nil || c.ProjectID != stage.Project.ID {
		return origin{}, tool.Errorf(tool.CodeNotFound, "Tool not found: %s no longer declares the connection %s.",
			stage.Project.Name, tool.Cut(ref, 100))
	}
	if c, err = s.Projects.Connection(ctx, c, stage.Environment.Alias, false); err != nil || c.KnowsTools() {
		return origin{Connection: c}, err
	}
	if err = c.Ready(); err == nil {
		c, err = s.Connections.Listed(ctx, c)
	}
	return origin{Connection: c}, err
}
