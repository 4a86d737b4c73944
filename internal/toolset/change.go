package toolset

import (
	"context"
	"reflect"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/fitting"
	"github.com/errand-run/errand/internal/tool"
)

// ToolChange replaces the parts of a connection's tool that it gives.
type ToolChange struct {
	tool.Policy
	FollowRules bool `json:"followRules,omitzero" doc:"Undoes an earlier requiresApproval."`
}

// ChangeTool switches a connection's tool, or sets its rules.
func (s *Service) ChangeTool(
	ctx context.Context, caller *access.Caller, connectionRef, name string, change ToolChange,
) (Summary, error) {
	c, err := s.Connections.Managed(ctx, caller, connectionRef)
	if err != nil {
		return Summary{}, err
	}
	if change.FollowRules && change.RequiresApproval != nil {
		return Summary{}, tool.InvalidField("followRules", "undoes requiresApproval; give one of the two")
	}
	t, err := s.toolOf(ctx, caller, c, name)
	if err == nil {
		if bad := fitting.CheckFor(c.Connector, "tools."+name, tool.Fit{}.With(change.Fit), t.Unfitted); bad != nil {
			err = tool.Invalid(bad...)
		}
	}
	if err == nil && !reflect.ValueOf(change.Policy).IsZero() {
		err = s.Connections.SetPolicy(ctx, caller, c, t.Definition.Name, change.Policy)
	}
	if err == nil && change.FollowRules {
		err = s.Connections.FollowRules(ctx, caller, c, t.Definition.Name)
	}
	if err == nil {
		t, err = s.onConnection(ctx, caller, c.ID, t.Definition.Name, Ref{})
	}
	if err != nil {
		return Summary{}, err
	}
	return t.ownSummary(), nil
}
