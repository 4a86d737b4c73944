package console

import (
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/errand-run/errand/internal/door"
	"github.com/errand-run/errand/internal/execute"
	"github.com/errand-run/errand/internal/paging"
	"github.com/errand-run/errand/internal/tool"
)

func (v *visit) waiting(page paging.Page) (paging.List[*execute.Execution], error) {
	return v.Executions.List(v.ctx, v.caller, execute.Filter{Status: tool.StatusPending, Page: page})
}

// oldestWaiting lists, oldest first, a page and one more of the person's own requests after the cursor,
// and as many of those that others decide. The service lists from the newest, so this reads past all the newer.
func (v *visit) oldestWaiting(after string) (mine, others []*execute.Execution, err error) {
	for page := (paging.Page{Limit: 1000}); ; {
		list, err := v.waiting(page)
		if err != nil {
			return nil, nil, err
		}
		for _, listed := range list.Items {
			if listed.WaitsFor != "" { // its inner call stands for it
				continue
			} else if !listed.MayApprove {
				others = append(others[max(0, len(others)-pageSize):], listed)
			} else if listed.ID > after {
				mine = append(mine[max(0, len(mine)-pageSize):], listed)
			}
		}
		if page.Cursor = list.NextCursor; page.Cursor == "" {
			slices.Reverse(mine)
			slices.Reverse(others)
			return mine, others, nil
		}
	}
}

type inboxPage struct {
	Requests   []request
	Others     paging.List[*execute.Execution]
	NextCursor string
}

// showInbox starts with the oldest, so that a new request never moves the one that a finger is about to approve.
func showInbox(v *visit) error {
	// Larger inputs are read on their own pages.
	const largest, mostRead = 32 << 10, 16 << 20
	mine, others, err := v.oldestWaiting(v.query("cursor"))
	if err != nil {
		return err
	}
	idOf := func(e *execute.Execution) string { return e.ID }
	shown := paging.Trim(mine, v.page(), idOf)
	inbox := inboxPage{Others: paging.Trim(others, v.page(), idOf), NextCursor: shown.NextCursor}
	read := 0
	for _, listed := range shown.Items {
		listed.Input = nil
		if read < mostRead {
			whole, err := v.Executions.Get(v.ctx, v.caller, listed.ID, shownOutput)
			if err != nil {
				return err
			}
			read += len(whole.Input)
			if len(whole.Input) <= largest {
				listed = whole
			}
		}
		inbox.Requests = append(inbox.Requests, v.requestOf(listed))
	}
	return v.render("approvals", "Approvals", inbox)
}

// waitingCalls is what a page's script asks for every few seconds.
type waitingCalls struct {
	// IDs are the newest that wait, and More is true if there are older ones.
	IDs  []string `json:"ids"`
	More bool     `json:"more"`
	// Mine counts those of them that wait for the person's approval.
	Mine int `json:"mine"`
	// Status is that of the call which ?call= names.
	Status tool.Status `json:"status"`
}

func sendWaiting(v *visit) error {
	list, err := v.waiting(paging.Page{Limit: 2 * pageSize})
	if err != nil {
		return err
	}
	waiting := waitingCalls{More: list.NextCursor != ""}
	for _, execution := range list.Items {
		waiting.IDs = append(waiting.IDs, execution.ID)
		if execution.MayApprove {
			waiting.Mine++
		}
	}
	if id := v.query("call"); slices.Contains(waiting.IDs, id) {
		waiting.Status = tool.StatusPending
	} else if id != "" {
		followed, err := v.Executions.Get(v.ctx, v.caller, id, shownOutput)
		if err != nil {
			return err
		}
		waiting.Status = followed.Status
	}
	encoded, err := json.Marshal(waiting)
	if err == nil {
		door.Send(v.w, http.StatusOK, encoded)
	}
	return err
}
