package execute

import (
	"context"
	"errors"
	"time"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/paging"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// Event is one entry of a workspace's feed.
type Event struct {
	ID     string             `json:"id" doc:"The event's id."`
	Cursor string             `json:"cursor" doc:"Give it as after to go on behind this event."`
	Type   string             `json:"type" enum:"call.ended,change,sign_in" doc:"A call ends once more if it is settled or corrected."`
	At     time.Time          `json:"at" doc:"When it was stored."`
	Call   *Execution         `json:"call,omitzero" doc:"The record of the call that ended, without its output."`
	Entry  *access.AuditEntry `json:"entry,omitzero" doc:"The audit entry of a change or a sign-in."`
}

// Events lists what happened in the workspace after the page's cursor, oldest first and with none skipped.
func (s *Service) Events(ctx context.Context, caller *access.Caller, page paging.Page) (list paging.List[Event], err error) {
	if err := caller.MustAudit(); err != nil {
		return list, err
	}
	after, ok := store.ParseFeedPlace(page.Cursor)
	if !ok {
		return list, tool.InvalidField("after", "must be the cursor of an event")
	}
	found, more, err := s.Store.Feed(ctx, caller.WorkspaceID, after, page.Limit)
	if errors.Is(err, store.ErrFeedPruned) {
		return list, tool.Errorf(tool.CodeConflict, "Events after this cursor were older than the server's --retention, "+
			"and are gone. Leave the cursor out to go on from the oldest that is kept.")
	} else if err != nil {
		return list, err
	}
	list.Items, err = s.describeEvents(ctx, caller, found)
	if more && len(found) > 0 {
		list.NextCursor = found[len(found)-1].Next.String()
	}
	return list, err
}

func (s *Service) describeEvents(ctx context.Context, caller *access.Caller, found []store.FeedEvent) ([]Event, error) {
	calls, entries, err := s.Store.FeedSubjects(ctx, found)
	if err != nil {
		return nil, err
	}
	records, audited := map[store.Serial]*record{}, map[store.Serial]access.AuditEntry{}
	for _, row := range calls {
		if records[row.ID], err = openRecord(row, nil); err != nil {
			return nil, err
		}
	}
	for _, row := range entries {
		audited[row.ID] = access.AuditEntryOf(row)
	}
	events := make([]Event, len(found))
	for i, stored := range found {
		event := Event{ID: stored.ID, Cursor: stored.Next.String(), At: stored.At.UTC()}
		switch entry := audited[stored.Subject]; {
		case stored.Status != "":
			event.Type, event.Call = "call.ended", s.endedCall(caller, stored, records[stored.Subject])
		case entry.Action == access.ActionSignIn:
			event.Type, event.Entry = "sign_in", &entry
		default:
			event.Type, event.Entry = "change", &entry
		}
		events[i] = event
	}
	return events, nil
}

// endedCall is the call as it ended then, and as an admin who had no part in it sees it. r is nil if it was pruned.
func (s *Service) endedCall(caller *access.Caller, event store.FeedEvent, r *record) *Execution {
	if r == nil {
		return &Execution{ID: event.Subject.String(), Status: event.Status, CreatedAt: Moment{event.Subject.Time().UTC()}}
	}
	isTeams := r.OwnerID == "" && !r.detail.Private
	e := s.describe(caller, r, callView{sees: true, whole: isTeams, decides: isTeams})
	e.MayDecide, e.MaySettle = false, false
	if e.Status != event.Status { // the record now tells of a later event
		e.Status, e.Error, e.Settlement = event.Status, nil, nil
	}
	s.noteErrorRead(caller, e, r)
	return e
}
