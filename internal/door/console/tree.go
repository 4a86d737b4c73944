package console

import (
	"slices"

	"github.com/errand-run/errand/internal/execute"
	"github.com/errand-run/errand/internal/paging"
	"github.com/errand-run/errand/internal/tool"
)

// branch is an inner call, with those that it made in turn.
type branch struct {
	*execute.Execution
	Inner []branch
}

// innerCalls lists, oldest first, what a function or script called. room is how many more lists may be read.
func (v *visit) innerCalls(outer *execute.Execution, room *int) (branches []branch, err error) {
	if outer.Kind != tool.KindFunction && outer.Kind != tool.KindScript || *room == 0 {
		return nil, nil
	}
	*room--
	list, err := v.Executions.List(v.ctx, v.caller, execute.Filter{Parent: outer.ID, Page: paging.Page{Limit: 100}})
	if err != nil {
		return nil, err
	}
	for _, call := range slices.Backward(list.Items) {
		inner, err := v.innerCalls(call, room)
		if err != nil {
			return nil, err
		}
		branches = append(branches, branch{call, inner})
	}
	return branches, nil
}
