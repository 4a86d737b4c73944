package api

import (
	"github.com/errand-run/errand/internal/execute"
	"github.com/errand-run/errand/internal/policy"
	"github.com/errand-run/errand/internal/project"
)

// RulesChange says what replacing a workspace's rules changed.
type RulesChange struct {
	Changes []project.Change `json:"changes" doc:"What changed."`
	Undone  []string         `json:"undone" doc:"What is still to be done, in sentences."`
}

func ruleRoutes() []Route {
	return []Route{
		plain("GET /rules", "getRules", "Read the workspace's own rules", func(q *request) (policy.Set, error) {
			return q.Projects.WorkspaceRules(q.ctx, q.caller)
		}),
		act("PUT /rules", "setRules", "Replace the workspace's own rules, which cover all its tools",
			func(q *request, set policy.Set) (RulesChange, error) {
				changes, err := q.Projects.SetWorkspaceRules(q.ctx, q.caller, set)
				if err != nil {
					return RulesChange{}, err
				}
				undone, err := q.Projects.MissingNames(q.ctx, q.caller.WorkspaceID, set)
				return RulesChange{changes, undone}, err
			}),
		listed("GET /rules/live", "listLiveRules", "List every rule in force, and how much of each limit is used",
			func(q *request) ([]project.LiveRules, error) { return q.Projects.LiveRules(q.ctx, q.caller) }),
		act("POST /rules/try", "tryRules", "Say which recorded calls other rules would decide otherwise",
			func(q *request, trial execute.Trial) (execute.TrialReport, error) {
				return q.Executions.TryRules(q.ctx, q.caller, trial)
			}),
	}
}
