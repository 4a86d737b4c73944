package execute

import (
	"github.com/errand-run/errand/internal/policy"
	"github.com/errand-run/errand/internal/tool"
)

// decide gathers the facts about a call and has policy judge them.
func (c *call) decide() error {
	c.decision = policy.Decide(policy.Facts{
		Terms: c.found.Terms, ByServer: c.caller.IsServer, CanWait: c.request.Queue,
		Given: c.request.Input, Input: c.run.Input,
	})
	switch {
	case c.decision.Outcome == policy.Ask && !c.request.Queue:
		return errApprovalRequired(c.found.Name)
	case c.decision.Automatic && c.waiting == nil:
		c.record.detail.Approval = &Approval{Automatic: true, Approved: true}
	}
	return nil
}

func errApprovalRequired(name string) error {
	return tool.Errorf(tool.CodeApprovalRequired, "The tool %s requires approval, so it cannot run on this route. "+
		"Call it with POST /api/v1/executions, which asks a person, or set requiresApproval: false on the tool.", name)
}
