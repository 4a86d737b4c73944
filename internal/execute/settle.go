package execute

import (
	"context"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// What a person may say of a call whose outcome is unknown.
const (
	outcomeDone    = "done"
	outcomeNotDone = "not_done"
)

// Settle notes what a person found out about a call whose outcome was unknown. Its key stays taken either way.
func (s *Service) Settle(ctx context.Context, caller *access.Caller, id string, said Settlement) (*Execution, error) {
	if said.Outcome != outcomeDone && said.Outcome != outcomeNotDone {
		return nil, tool.InvalidField("outcome", "must be done or not_done")
	} else if len(said.Note) > maxNoteBytes {
		return nil, tool.InvalidField("note", "may have at most %d bytes", maxNoteBytes)
	}
	r, view, err := s.visible(ctx, caller, id)
	if err != nil {
		return nil, err
	} else if !view.settles(caller) {
		return nil, tool.Errorf(tool.CodeForbidden,
			"Only a person who made the call, or who could have approved it, may settle it.")
	}
	moved := false
	if r.Status == tool.StatusUnknown {
		r.settle(Settlement{Outcome: said.Outcome, Note: said.Note, By: caller.Name, At: store.Now().UTC()})
		if moved, err = s.transition(r, tool.StatusUnknown); err != nil {
			return nil, err
		}
	}
	if !moved {
		return nil, tool.Errorf(tool.CodeConflict, "Only a call whose status is unknown can be settled.")
	}
	return s.Get(ctx, caller, id, Reading{})
}

func (r *record) settle(said Settlement) {
	r.Status, r.detail.Error, r.detail.Settlement = tool.StatusSucceeded, nil, &said
	if said.Outcome == outcomeNotDone {
		r.Status = tool.StatusFailed
		r.detail.Error = tool.Errorf(tool.CodeNoAnswer,
			"A person found that the call did not take effect. Make it again with a new key.")
	}
}
