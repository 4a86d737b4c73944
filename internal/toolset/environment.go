package toolset

import (
	"bytes"
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/connection"
	"github.com/errand-run/errand/internal/project"
	"github.com/errand-run/errand/internal/tool"
)

// InMain is what is published in main, for a tool elsewhere that uses one of main's secret values.
// Such a tool acts on main's account, so main's rules bind it too.
type InMain struct {
	Stage *project.Stage
	// Connection is main's connection to the same account. It is nil for a project's tool, and if main has none.
	Connection *connection.Connection
	// Rules are that connection's, or the project's for a project's tool.
	Rules *tool.Rules
}

// environmentOf is the alias of the environment that a call is made in.
func environmentOf(found Found, ref Ref) string {
	switch {
	case found.Via != nil:
		return found.Via.Environment.Alias
	case ref.Integrated: // a connection that no project declares serves each environment as it is
		return cmp.Or(ref.Environment, project.Main)
	}
	return found.Connection.Environment()
}

// bindToMain notes on each tool that uses a secret value of main's what main says of it, and tightens its terms.
func (s *Service) bindToMain(ctx context.Context, tools *shelf) error {
	if tools.Stage != nil {
		return s.bindProjectTools(ctx, tools)
	}
	c := tools.Connection
	if c.Environment() == project.Main {
		return nil
	}
	declaring, err := s.Projects.Declaring(ctx, c)
	if err != nil {
		return err
	}
	bound := &InMain{Rules: &tool.Rules{}}
	if bound.Stage, err = s.Projects.Stage(ctx, declaring, project.Main, false); err != nil {
		return err
	}
	if bound.Connection, err = s.sameAccountInMain(ctx, c); err != nil {
		return err
	}
	if bound.Connection != nil {
		bound.Rules = bound.Connection.Rules()
	} else if !c.UsesAny(bound.Stage.Values) {
		return nil
	}
	for _, t := range tools.sorted {
		t.Main = bound
		if bound.Connection != nil {
			t.Terms = stricter(t.Terms, bound.Connection.Terms(t.Definition))
		}
	}
	return nil
}

// sameAccountInMain prefers the connection of the same name. Under another, it is still main's account.
func (s *Service) sameAccountInMain(ctx context.Context, c *connection.Connection) (*connection.Connection, error) {
	team, err := s.Connections.Of(ctx, c.WorkspaceID, "")
	var same *connection.Connection
	for _, other := range team {
		if other.ProjectID == c.ProjectID && c.SharesAccountWith(other) && (same == nil || other.ID == c.ID) {
			same = other
		}
	}
	return same, err
}

// mainBeside is the published main of a stage's project. It is nil if the stage is that one.
func (s *Service) mainBeside(ctx context.Context, stage *project.Stage) (*project.Stage, error) {
	if stage == nil || stage.Environment.Alias == project.Main && !stage.Draft {
		return nil, nil
	}
	return s.Projects.Stage(ctx, stage.Project, project.Main, false)
}

func (s *Service) bindProjectTools(ctx context.Context, tools *shelf) error {
	main, err := s.mainBeside(ctx, tools.Stage)
	if main == nil {
		return err
	}
	for _, t := range tools.sorted {
		for _, name := range t.Definition.Secrets {
			if t.Main == nil && main.Values.Holds(tools.Stage.Values[name]) {
				t.bindTo(main)
			}
		}
		if runsAsInMain(t, main) {
			t.unchangedFrom = main
		}
	}
	return nil
}

// runsAsInMain reports whether neither a secret nor a variable sends a project's tool elsewhere than main does.
// A function that calls tools is left out, since each of those calls is judged by itself.
func runsAsInMain(t *Tool, main *project.Stage) bool {
	if len(t.Definition.Secrets) > 0 || len(t.Definition.Uses) > 0 {
		return false
	}
	for name, value := range t.Stage.Variables {
		if value != main.Variables[name] && bytes.Contains(t.Definition.Spec, []byte("{"+name+"}")) {
			return false
		}
	}
	return true
}

func (t *Tool) bindTo(main *project.Stage) {
	t.Main = &InMain{Stage: main, Rules: &main.Rules}
	t.Terms = stricter(t.Terms, main.Rules.Terms(t.Definition, tool.ApprovalNever))
	for _, published := range main.Tools {
		if published.Name == t.Definition.Name { // it may state another effect
			t.Terms = stricter(t.Terms, main.Rules.Terms(published, tool.ApprovalNever))
		}
	}
}

// Using gives a tool as it stands for a call whose input names secrets with these values.
func (s *Service) Using(ctx context.Context, caller *access.Caller, t *Tool, values []string) (*Tool, error) {
	if t.Main != nil || len(values) == 0 {
		return t, nil
	}
	main, err := s.mainBeside(ctx, t.Stage)
	if main == nil || !slices.ContainsFunc(values, main.Values.Holds) {
		return t, err
	}
	bound := *t
	bound.bindTo(main)
	return &bound, s.Permit(caller, &bound)
}

// stricter gives terms under which a call runs only if it would under both.
func stricter(own, main tool.Terms) tool.Terms {
	switch {
	case !main.RequiresApproval:
	case !own.RequiresApproval:
		own.AutoApprove = main.AutoApprove
	default:
		own.AutoApprove = slices.DeleteFunc(slices.Clone(own.AutoApprove), func(rule tool.AutoApprove) bool {
			return !slices.ContainsFunc(main.AutoApprove, func(other tool.AutoApprove) bool {
				return reflect.DeepEqual(rule, other)
			})
		})
	}
	if main.Effect == tool.EffectWrite {
		own.Effect = tool.EffectWrite
	}
	own.IsActive = own.IsActive && main.IsActive
	own.RequiresApproval = own.RequiresApproval || main.RequiresApproval
	own.WritesRefused = own.WritesRefused || main.WritesRefused
	return own
}

// allowedBy reports whether the allow lists of the rules, and of the tool in them, admit the caller.
func allowedBy(rules *tool.Rules, caller *access.Caller, t *Tool) bool {
	return caller.Among(rules.Allow) && caller.Among(tool.ForTool(rules.Tools, t.Definition).Allow)
}

// ApproversOf names the people who decide on calls to a tool of the project or connection with that id.
// Whatever cannot be read names nobody.
func (s *Service) ApproversOf(ctx context.Context, caller *access.Caller, ownerID string, ref Ref) []string {
	var from origin
	if found, err := s.Projects.Find(ctx, caller, ownerID); err == nil {
		from.Stage, _ = s.Projects.Stage(ctx, found, ref.Environment, ref.Draft)
	} else if c, _ := s.Connections.Named(ctx, caller.WorkspaceID, "", ownerID); c != nil && caller.SeesTeam() {
		from.Connection, _ = s.Projects.Connection(ctx, c, ref.Environment, true)
	}
	if from == (origin{}) {
		return nil
	}
	tools, err := s.shelf(ctx, from)
	if err != nil {
		return nil
	}
	_, name, _ := strings.Cut(ref.Name, ".")
	if t := tools.byName[name]; t != nil && t.Main != nil {
		return t.Main.Rules.Approvers
	}
	return from.Rules().Approvers
}
