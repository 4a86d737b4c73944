package execute

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/redact"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

const (
	maxRecordedInput = 2 << 10
	maxErrorBytes    = 4 << 10
	maxErrorDetails  = 1000
)

// record is an execution's row with its detail opened.
type record struct {
	store.Execution
	detail detail
}

// detail is the part of a row that no query looks into. Its keys are short since every call stores them.
type detail struct {
	Caller string    `json:"by"`
	User   string    `json:"for,omitzero"`
	Route  string    `json:"via,omitzero"`
	Kind   tool.Kind `json:"kind,omitzero"`
	// Source is the id of the tool's project or connection. Only a call that needs approval has it.
	Source      string `json:"source,omitzero"`
	Environment string `json:"env,omitzero"`
	Draft       bool   `json:"draft,omitzero"`
	Revision    string `json:"rev,omitzero"`
	// Write is set before anything leaves that may change something.
	Write    bool `json:"write,omitzero"`
	InputCut bool `json:"cut,omitzero"`

	DurationMs int64       `json:"ms,omitzero"`
	HTTPStatus int         `json:"http,omitzero"`
	Error      *tool.Error `json:"error,omitzero"`
	// Stored says that there was an output to keep.
	Stored bool `json:"stored,omitzero"`
	// Headers belong to the output, so they are kept only if it is.
	Headers jsontext.Value `json:"headers,omitzero"`

	// Fingerprint tells a repeat of a keyed call from another call. Joinable marks a key that
	// Errand made itself, which lasts only until the call ends.
	Fingerprint string `json:"call,omitzero"`
	Joinable    bool   `json:"joinable,omitzero"`

	// Attempt tells one approver's start of a call from another's.
	Attempt store.Serial `json:"attempt,omitzero"`

	Approval   *Approval   `json:"approval,omitzero"`
	Settlement *Settlement `json:"settlement,omitzero"`
}

func openRecord(row store.Execution, err error) (*record, error) {
	if err != nil {
		return nil, err
	}
	r := &record{Execution: row}
	return r, json.Unmarshal([]byte(row.Detail), &r.detail)
}

// row brings the row up to date with the detail.
func (r *record) row() *store.Execution {
	encoded, _ := json.Marshal(&r.detail, jsontext.AllowInvalidUTF8(true)) // it holds nothing that could fail
	r.Detail = string(encoded)
	return &r.Execution
}

// quotaKey is whose stored payloads the record's count toward.
func (r *record) quotaKey() string { return r.WorkspaceID + "/" + r.CallerID + "/" + r.UserID }

// asked reports whether the call waited, or waits, for a person.
func (r *record) asked() bool { return r.detail.Approval != nil && !r.detail.Approval.Automatic }

func (r *record) setInput(input jsontext.Value, mask *redact.Masker) {
	input = mask.JSON(input)
	if r.detail.InputCut = len(input) > maxRecordedInput; r.detail.InputCut {
		input = tool.Quote(tool.Cut(input, maxRecordedInput))
	}
	r.Input = string(input)
}

// end gives the record its last status. The key is kept for a day if the call may have reached its service.
func (r *record) end(status tool.Status, fault *tool.Error, keepsKey bool) {
	r.Status, r.DueAt, r.detail.Error = status, 0, nil
	if fault != nil {
		r.detail.Error = &tool.Error{Code: tool.Cut(fault.Code, 200), Message: tool.Cut(fault.Message, maxErrorBytes)}
	}
	if !keepsKey || r.detail.Joinable {
		r.Key = ""
	}
	if r.Key != "" {
		r.DueAt = store.Now().Add(keyLife)
	}
}

// answer is the record as its own caller gets it, without output.
func (s *Service) answer(r *record) *Execution {
	e := &Execution{ID: r.ID.String(), Tool: r.Tool, Status: r.Status, Error: r.detail.Error, DurationMs: r.detail.DurationMs, CreatedAt: Moment{r.ID.Time().UTC()}, Kind: r.detail.Kind}
	if r.detail.HTTPStatus != 0 {
		e.HTTPStatus = new(r.detail.HTTPStatus)
	}
	if r.Status == tool.StatusPending {
		e.ApprovalURL = new(s.approvalURL(r.ID))
	}
	return e
}

// move writes a record that was stored with the status from, and reports whether it still had that.
// When the call is over, its request goes, and those who were told of its approval are told of its end.
func move(ctx context.Context, tx *store.Tx, r *record, from tool.Status) (bool, error) {
	moved, err := tx.MoveExecution(ctx, r.row(), from)
	if !moved || err != nil || !r.asked() || unfinished(r.Status) || !unfinished(from) {
		return moved, err
	}
	if err := tx.DeletePayload(ctx, r.ID); err != nil {
		return false, err
	}
	return true, tx.QueueNotices(ctx, &r.Execution, store.EventEnded)
}

// transition is move in a commit of its own.
func (s *Service) transition(r *record, from tool.Status) (moved bool, err error) {
	err = s.Store.Journal(func(ctx context.Context, tx *store.Tx) (err error) {
		moved, err = move(ctx, tx, r, from)
		return err
	})
	s.changed.tell(r)
	return moved && err == nil, err
}

// storeOutcome ends a record that is on disk as running. It may replace an unknown that was declared meanwhile.
func (s *Service) storeOutcome(r *record, output *store.Payload) error {
	err := s.Store.Journal(func(ctx context.Context, tx *store.Tx) error {
		moved, err := move(ctx, tx, r, tool.StatusRunning)
		if err == nil && !moved {
			moved, err = move(ctx, tx, r, tool.StatusUnknown)
		}
		if err != nil || !moved {
			return err
		}
		return s.keepOutput(ctx, tx, output)
	})
	s.changed.tell(r)
	return err
}

// storeOutcomeLater gives up the output first, as it may be what does not fit.
func (s *Service) storeOutcomeLater(r *record, output *store.Payload) {
	const triesWithOutput = 20
	if output != nil {
		output.Content = bytes.Clone(output.Content) // it outlives the call's memory
	}
	s.storeLater(r, func(try int) error {
		if try == triesWithOutput {
			output = nil
		}
		return s.storeOutcome(r, output)
	})
}

// storeLater tries a change of r until it works or the server stops.
func (s *Service) storeLater(r *record, change func(try int) error) {
	s.retries.Go(func() {
		for try, pause := 0, 100*time.Millisecond; ; try, pause = try+1, min(2*pause, 2*time.Second) {
			select {
			case <-time.After(pause):
			case <-s.closed.Done():
			}
			if err := change(try); err == nil {
				return
			} else if s.closed.Err() != nil {
				s.Log.Error("an outcome could not be stored", "execution", r.ID.String(), "status", r.Status, "error", err)
				return
			}
		}
	})
}

// cannotRecord is the refusal for a call that the store would not take.
func (s *Service) cannotRecord(r *record, err error) *tool.Error {
	s.Log.Error("a call could not be recorded", "execution", r.ID.String(), "error", err)
	return &tool.Error{Code: tool.CodeUnavailable, RetryAfter: time.Second,
		Message: "The server cannot record calls just now, so nothing was changed. Try again; if it lasts, check its disk and database."}
}

// Recover ends the calls that were running when their node died. It must run before this node serves.
func (s *Service) Recover(ctx context.Context) error { return s.giveUp(s.Store.OrphansAtStart(ctx)) }

// EndOverdue expires the approvals that nobody decided, and ends the running calls of dead nodes and those long past their deadline.
func (s *Service) EndOverdue(ctx context.Context) error {
	return errors.Join(s.giveUp(s.Store.Orphans(ctx)), s.giveUp(s.Store.OverdueExecutions(ctx, store.Now(), 1000)))
}

func (s *Service) giveUp(rows []store.Execution, err error) error {
	if err != nil || len(rows) == 0 {
		return err
	}
	defer func() {
		for _, row := range rows {
			s.changed.of(row.ID).send()
		}
		s.changed.approvals.send()
	}()
	return s.Store.Journal(func(ctx context.Context, tx *store.Tx) error {
		for _, row := range rows {
			// Read again: a function may have begun to write since.
			r, err := openRecord(tx.Execution(ctx, row.ID))
			if err != nil {
				return err
			}
			if r.Status == row.Status {
				r.abandon()
				if moved, err := move(ctx, tx, r, row.Status); err != nil {
					return err
				} else if moved && row.Status == tool.StatusRunning {
					s.Log.Warn("a call was given up", "execution", r.ID.String(), "tool", r.Tool, "status", r.Status)
				}
			}
		}
		return nil
	})
}

func (r *record) abandon() {
	switch {
	case r.Status == tool.StatusPending && r.DueAt == store.DueVoided:
		r.end(tool.StatusRefused, tool.Errorf(tool.CodeConflict, "The tool changed while this call waited for approval, and nothing was sent. Read its description again, and make a new call."), false)
	case r.Status == tool.StatusPending:
		r.end(tool.StatusExpired, tool.Errorf(tool.CodeExpired, "Nobody decided in time, and nothing was sent. Make the call again to ask anew."), true)
	case r.detail.Write:
		r.end(tool.StatusUnknown, tool.Errorf(tool.CodeInterrupted, "The server stopped while the tool ran, and it may still have run. Check the service before trying again."), true)
	default:
		r.end(tool.StatusFailed, tool.Errorf(tool.CodeInterrupted, "The server stopped while the tool ran. It had changed nothing; call it again."), false)
	}
}
