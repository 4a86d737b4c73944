package console

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"github.com/errand-run/errand/internal/door"
	"github.com/errand-run/errand/internal/execute"
	"github.com/errand-run/errand/internal/paging"
	"github.com/errand-run/errand/internal/tool"
)

func (c *console) mountHistory() {
	c.private("/history", showHistory, nil)
	c.private("/history/charts", showCharts, nil)
	c.private("/history/{id}", showExecution, actions{"settle": func(v *visit) error {
		_, err := v.Executions.Settle(v.ctx, v.caller, v.path("id"), execute.Settlement{Outcome: v.field("outcome"), Note: v.field("note")})
		return v.stay(err, "The call is settled.")
	}, "stop": func(v *visit) error {
		_, err := v.Executions.Cancel(v.ctx, v.caller, v.path("id"))
		return v.stay(err, "The call is stopped.")
	}})
	c.private("/history/{id}/output", sendOutput, nil)
}

// day reads a query parameter as the start of a day in UTC. It is zero if left out.
func (v *visit) day(name string) (time.Time, error) {
	if v.query(name) == "" {
		return time.Time{}, nil
	}
	day, err := time.Parse(time.DateOnly, v.query(name))
	if err != nil {
		return day, tool.InvalidField("", "A date needs a day, a month and a year of four digits.")
	}
	return day, nil
}

func (v *visit) filter() (filter execute.Filter, err error) {
	filter = execute.Filter{Tool: v.query("tool"), Status: tool.Status(v.query("status")), Caller: v.query("caller"), Page: v.page()}
	if filter.Since, err = v.day("from"); err != nil {
		return filter, err
	}
	if filter.Until, err = v.day("to"); !filter.Until.IsZero() {
		filter.Until = filter.Until.AddDate(0, 0, 1)
	}
	return filter, err
}

type historyPage struct {
	Calls, Unknown paging.List[*execute.Execution]
	Statuses       []badge
	Filtered       bool
	// Misfit says why the filters can match nothing. Half-typed ones often cannot, so the page stays.
	Misfit string
}

// misfits word the service's refusals of a filter for someone who is still typing.
var misfits = map[string]string{
	"caller": "Nobody here has that name. Type a whole email address, or an agent's whole name.",
	"tool":   "Type one tool's full name, without *.",
}

func showHistory(v *visit) error {
	filter, err := v.filter()
	page := historyPage{Statuses: outcomes, Filtered: err != nil || filter != execute.Filter{Page: paging.Page{Limit: pageSize}}}
	if err == nil {
		page.Calls, err = v.Executions.List(v.ctx, v.caller, filter)
	}
	if refusal, ok := errors.AsType[*tool.Error](err); ok && len(refusal.Details) > 0 {
		page.Misfit = cmp.Or(misfits[refusal.Details[0].Field], refusal.Message)
	} else if err != nil {
		return err
	}
	if !page.Filtered {
		unknown := execute.Filter{Status: tool.StatusUnknown, Page: paging.Page{Limit: 5}}
		if page.Unknown, err = v.Executions.List(v.ctx, v.caller, unknown); err != nil {
			return err
		}
	}
	return v.render("history", "History", page)
}

// execution reads the call that the path names. A link from a notice names no workspace, so the person's others are tried too.
func (v *visit) execution(reading execute.Reading) (*execute.Execution, error) {
	execution, missing := v.Executions.Get(v.ctx, v.caller, v.path("id"), reading)
	if !tool.HasCode(missing, tool.CodeNotFound) {
		return execution, missing
	}
	workspaces, err := v.Access.Workspaces(v.ctx, v.caller)
	if err != nil {
		return nil, err
	}
	home := v.caller
	for _, workspace := range workspaces {
		if v.enterWorkspace(workspace.ID) != nil {
			continue
		}
		if execution, err := v.Executions.Get(v.ctx, v.caller, v.path("id"), reading); !tool.HasCode(err, tool.CodeNotFound) {
			v.rememberWorkspace()
			return execution, err
		}
	}
	v.caller = home
	return nil, missing
}

func showExecution(v *visit) error {
	execution, err := v.execution(shownOutput)
	if err != nil {
		return err
	}
	const mostLists = 50 // each deeper call has a page of its own
	page := approvalPage{Request: v.requestOf(execution), Result: resultOf(execution)}
	if page.Inner, err = v.innerCalls(execution, new(mostLists)); err != nil {
		return err
	}
	return v.render("execution", execution.Tool, page)
}

func sendOutput(v *visit) error {
	execution, err := v.execution(execute.Reading{})
	if err != nil {
		return err
	} else if execution.Output == nil {
		return tool.Errorf(tool.CodeNotFound, "This call's output is not stored, or no longer.")
	}
	v.w.Header().Set("Content-Disposition", `attachment; filename="`+execution.ID+`.json"`)
	door.Send(v.w, http.StatusOK, execution.Output)
	return nil
}
