package toolset

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/connection"
	"github.com/errand-run/errand/internal/project"
	"github.com/errand-run/errand/internal/tool"
)

// Ref names a tool. Name alone is a full name; the other fields are for routes that name its owner apart.
type Ref struct {
	Name string
	// Connection has Name as one of its tools.
	Connection string
	// Project has Name as a tool of that Kind, or as an action of its connection to Provider.
	// For KindMCP, Name is a full name, and the project only lends its secrets.
	Project  string
	Kind     tool.Kind
	Provider string

	// Environment is main unless given.
	Environment string
	Draft       bool
	// Integrated marks a connection's tool that was first reached through a project's integrations.
	Integrated bool
	// UsedBy is the id of the project whose function calls the tool. Script names no tool, but code.
	UsedBy string
	Script bool
}

// Found is a tool and, if the name led through one, the project's stage.
type Found struct {
	*Tool
	Via *project.Stage
	// Environment is the alias of the one that the call is made in.
	Environment string
	// Lacked marks a tool that a function uses, and that its caller may not run.
	Lacked bool
}

var errDraft = tool.Errorf(tool.CodeForbidden, "Running a draft needs an admin, or a token made with draft: true. Run the published version on POST /api/v1/executions.")

var errNoOwner = &tool.Error{Code: tool.CodeNotFound, Reason: tool.ReasonNoOwner,
	Message: "Tool not found: no project or connection of that name is open to you. " +
		"`errand tools` lists what you may run."}

// Find resolves a name for the caller and checks their permission. If only that is lacking, it returns the tool too.
func (s *Service) Find(ctx context.Context, caller *access.Caller, ref Ref) (found Found, err error) {
	switch {
	case ref.Script:
		return s.findScript(ctx, caller, ref)
	case ref.UsedBy != "":
		return s.findUsed(ctx, caller, ref)
	case ref.Connection != "":
		found.Tool, err = s.onConnection(ctx, caller, ref.Connection, ref.Name, ref)
	case ref.Project != "":
		found, err = s.inProject(ctx, caller, ref)
	default:
		found, err = s.byFullName(ctx, caller, ref)
	}
	if err != nil {
		return Found{}, err
	}
	found.Environment = environmentOf(found, ref)
	if err := caller.MustReach(found.Environment); err != nil {
		return found, err
	}
	if found.Via != nil && !caller.Among(found.Via.Rules.Allow) {
		return found, errNotAmong(found.Name)
	}
	return found, s.Permit(caller, found.Tool)
}

func (s *Service) byFullName(ctx context.Context, caller *access.Caller, ref Ref) (Found, error) {
	owner, name, ok := strings.Cut(ref.Name, ".")
	if !ok {
		return Found{}, tool.Errorf(tool.CodeNotFound, "Tool not found: %q is no full name. Write PROJECT.TOOL or CONNECTION.TOOL, as `errand tools` lists them.", tool.Cut(ref.Name, 200))
	}
	inProject, err := s.Projects.Find(ctx, caller, owner)
	if errors.Is(err, project.ErrNotFound) {
		t, err := s.onConnection(ctx, caller, owner, name, ref)
		if errors.Is(err, connection.ErrNotFound) {
			err = errNoOwner
		} else if err == nil && ref.Draft && !caller.MayRunDraft() {
			err = errDraft
		}
		return Found{Tool: t}, err
	} else if err != nil {
		return Found{}, err
	}
	if caller.PersonID() != "" && owner != inProject.ID {
		if personal, err := s.Connections.Named(ctx, caller.WorkspaceID, caller.PersonID(), owner); err != nil {
			return Found{}, err
		} else if personal != nil && personal.KeepsName(caller, inProject.CreatedAt) {
			t, err := s.onConnection(ctx, caller, personal.ID, name, ref)
			return Found{Tool: t}, err
		} else if personal != nil && personal.KnownTo(caller) {
			return Found{}, connection.Ambiguous(owner, inProject.ID, personal.ID)
		}
	}
	stage, err := s.stage(ctx, caller, inProject.ID, ref)
	if err != nil {
		return Found{}, err
	}
	tools, err := s.shelf(ctx, origin{Stage: stage})
	if err != nil {
		return Found{}, err
	}
	if t := tools.byName[name]; t != nil {
		return Found{Tool: t, Via: stage}, nil
	}
	// The longest provider first: google_drive_… is not an action of google.
	for _, provider := range slices.Backward(slices.Sorted(maps.Keys(stage.Integrations))) {
		if strings.HasPrefix(name, provider+"_") {
			c, err := s.mustIntegrate(ctx, stage, provider)
			if err != nil {
				return Found{}, err
			}
			t, err := s.toolOf(ctx, caller, c, name)
			return Found{Tool: t, Via: stage}, err
		}
	}
	if !stage.Draft && stage.Environment.Published == 0 {
		return Found{}, tool.Errorf(tool.CodeNotFound, "Tool not found: nothing is published in %s of %s. %s", stage.Environment.Alias, stage.Project.Name,
			project.RemediesIn(stage.Environment.Alias, "Run `errand publish --project "+stage.Project.Name+"`, or run the draft."))
	}
	if provider, _, isAction := strings.Cut(name, "_"); isAction && s.Connections.IsConnector(provider) {
		return Found{}, tool.Errorf(tool.CodeNotFound, "%s For an action of %s, name a connection to it under integrations in errand.yaml.", s.notFound(caller, tools, name), provider)
	}
	return Found{}, s.notFound(caller, tools, name)
}

func (s *Service) stage(ctx context.Context, caller *access.Caller, projectRef string, ref Ref) (*project.Stage, error) {
	found, err := s.Projects.FindOnRoute(ctx, caller, projectRef)
	if err != nil {
		return nil, err
	}
	if ref.Draft && !caller.MayRunDraft() {
		return nil, errDraft
	}
	stage, err := s.Projects.Stage(ctx, found, ref.Environment, ref.Draft)
	if err != nil {
		return nil, err
	}
	return stage, caller.MustReach(stage.Environment.Alias)
}

func (s *Service) inProject(ctx context.Context, caller *access.Caller, ref Ref) (found Found, err error) {
	if found.Via, err = s.stage(ctx, caller, ref.Project, ref); err != nil {
		return found, err
	}
	if name, isID := found.Via.ToolIDs[ref.Name]; isID && ref.Provider == "" {
		ref.Name = name
	}
	switch {
	case ref.Provider != "":
		c, err := s.mustIntegrate(ctx, found.Via, ref.Provider)
		if err != nil {
			return found, err
		}
		found.Tool, err = s.toolOf(ctx, caller, c, ref.Name)
		if tool.HasCode(err, tool.CodeNotFound) {
			err = s.errNoAction(ref)
		}
		return found, err
	case ref.Kind == tool.KindMCP:
		owner, name, _ := strings.Cut(ref.Name, ".")
		found.Tool, err = s.onConnection(ctx, caller, owner, name, Ref{Environment: found.Via.Environment.Alias})
	default:
		var tools *shelf
		if tools, err = s.shelf(ctx, origin{Stage: found.Via}); err == nil {
			found.Tool, err = s.onShelf(caller, tools, ref.Name)
		}
	}
	if err == nil && found.Definition.Kind != ref.Kind {
		err = tool.Errorf(tool.CodeNotFound, "Tool not found on this route: %s is of the kind %s. Use the route of that kind, or POST /api/v1/executions.", found.Name, found.Definition.Kind)
	}
	return found, err
}

func (s *Service) onShelf(caller *access.Caller, f *shelf, ref string) (*Tool, error) {
	if t := f.byName[ref]; t != nil {
		return t, nil
	}
	prefixes := []string{f.OwnerID() + ".", f.OwnerName() + "."}
	if f.Connection != nil {
		prefixes = append(prefixes, f.Connection.Connector+"_")
	}
	for _, prefix := range prefixes {
		if name, ok := strings.CutPrefix(ref, prefix); ok && f.byName[name] != nil {
			return f.byName[name], nil
		}
	}
	return nil, s.notFound(caller, f, ref)
}

// notFound suggests only a tool that the caller may run.
func (s *Service) notFound(caller *access.Caller, f *shelf, name string) error {
	var permitted []string
	for _, t := range f.sorted {
		if s.obstacleTo(caller, t) == lacksNothing {
			permitted = append(permitted, t.Definition.Name)
		}
	}
	return tool.NotFound(f.OwnerName(), name, permitted)
}

// onConnection finds a tool of the connection with that id or name, in the environment that in names.
func (s *Service) onConnection(ctx context.Context, caller *access.Caller, owner, name string, in Ref) (*Tool, error) {
	c, err := s.Connections.Find(ctx, caller, owner)
	if err == nil {
		c, err = s.Projects.Connection(ctx, c, in.Environment, in.Integrated)
	}
	if err != nil {
		return nil, err
	}
	return s.toolOf(ctx, caller, c, name)
}

func (s *Service) toolOf(ctx context.Context, caller *access.Caller, c *connection.Connection, name string) (*Tool, error) {
	if !c.KnowsTools() {
		// Only who might run the tool gets its service asked, and hears why that failed.
		fullName := c.Name + "." + strings.TrimPrefix(name, c.ID+".")
		listed := caller.Lists(fullName) && !caller.IsKeptFrom(c.ID) || c.IsPersonal() && caller.ListsOwnTools()
		if !listed && !caller.ActsAs(c.OwnerID) {
			return nil, errNotListed(fullName)
		} else if !c.IsPersonal() && !caller.Among(c.Rules().Allow) {
			return nil, errNotAmong(c.Name)
		}
		err := c.Ready()
		if err == nil {
			c, err = s.Connections.Listed(ctx, c)
		}
		if err != nil {
			return nil, err
		}
	}
	tools, err := s.shelf(ctx, origin{Connection: c})
	if err != nil {
		return nil, err
	}
	return s.onShelf(caller, tools, name)
}

// integration returns nil if the stage has no connection to the provider.
func (s *Service) integration(ctx context.Context, stage *project.Stage, provider string) (*connection.Connection, error) {
	name := stage.Integrations[provider].Published
	if stage.Draft {
		name = stage.Integrations[provider].Draft
	}
	c, err := s.Connections.Named(ctx, stage.Project.WorkspaceID, "", name)
	if c != nil {
		c, err = s.Projects.Connection(ctx, c, stage.Environment.Alias, true)
	}
	if c != nil && c.Connector == provider {
		return c, nil
	}
	if err == nil && !s.Connections.IsConnector(provider) {
		err = tool.Errorf(tool.CodeNotFound, "Provider not found: this server has no connector %q.", tool.Cut(provider, 100))
	}
	return nil, err
}

func (s *Service) mustIntegrate(
	ctx context.Context, stage *project.Stage, provider string,
) (*connection.Connection, error) {
	c, err := s.integration(ctx, stage, provider)
	if c == nil {
		return nil, cmp.Or[error](err, tool.Errorf(tool.CodeConnector, "%s has no connection to %s. Name one under integrations in errand.yaml.", stage.Project.Name, provider))
	}
	return c, nil
}

// String is the name as the caller gave it.
func (r Ref) String() string {
	switch {
	case r.Provider != "":
		return r.Project + "." + r.Provider + "_" + strings.TrimPrefix(r.Name, r.Provider+"_")
	case r.Connection != "" || r.Project != "" && r.Kind != tool.KindMCP:
		return r.Connection + r.Project + "." + r.Name
	}
	return r.Name
}

// PersonBehind is the owner of the personal connection that a name leads to, even if Find finds no tool there.
func (s *Service) PersonBehind(ctx context.Context, caller *access.Caller, ref Ref) string {
	owner, _, _ := strings.Cut(ref.Name, ".")
	if c, err := s.Connections.Find(ctx, caller, cmp.Or(ref.Connection, owner)); err == nil {
		return c.OwnerID
	}
	return ""
}

// errNoAction names the connector's actions, since a client may know them by Voiceflow's names.
func (s *Service) errNoAction(ref Ref) error {
	var names []string
	for _, action := range s.Connections.Actions(ref.Provider) {
		names = append(names, action.Name)
	}
	remedy := "its schema route lists them"
	if names != nil {
		remedy = "it has " + strings.Join(names, ", ")
	}
	return tool.InvalidField("toolName", "%q is no action of %s; %s", tool.Cut(ref.Name, 200), ref.Provider, remedy)
}
