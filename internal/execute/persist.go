package execute

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// move writes a record that was stored with the status from, and reports whether it still had that.
func move(ctx context.Context, tx *store.Tx, r *record, from tool.Status) (bool, error) {
	moved, err := tx.MoveExecution(ctx, r.row(), from)
	if !moved || err != nil {
		return false, err
	}
	return true, afterMove(ctx, tx, r, from)
}

// afterMove does what follows from a call's end. It is counted, its limits get back what it did not use, its
// request goes, and those who were told of its approval are told of its end. from is empty for a new record.
func afterMove(ctx context.Context, tx *store.Tx, r *record, from tool.Status) error {
	if unfinished(r.Status) {
		return nil
	}
	if err := r.ran.write(ctx, tx); err != nil {
		return err
	}
	if r.unsent && r.detail.Charged {
		if err := tx.Refund(ctx, r.ID); err != nil {
			return err
		}
	}
	if r.detail.Waited && unfinished(from) {
		if err := errors.Join(tx.StopAwaiting(ctx, r.ID), tx.DeletePayload(ctx, r.ID)); err != nil {
			return err
		}
	}
	if err := tx.Count(ctx, r.count(from)); err != nil || !r.asked() || !unfinished(from) {
		return err
	}
	if err := tx.DeletePayload(ctx, r.ID); err != nil {
		return err
	}
	return tx.QueueNotices(ctx, &r.Execution, store.EventEnded)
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

// storeOutcome ends a record that is on disk as running, or that was given up meanwhile.
func (s *Service) storeOutcome(r *record, output *store.Payload) error {
	err := s.Store.Journal(func(ctx context.Context, tx *store.Tx) error {
		moved, err := move(ctx, tx, r, tool.StatusRunning)
		if err == nil && !moved {
			moved, err = moveLate(ctx, tx, *r)
		}
		if err != nil || !moved {
			return err
		}
		return s.keepOutput(ctx, tx, output)
	})
	s.changed.tell(r)
	return err
}

// moveLate stores an outcome that came after its call was given up. It replaces an unknown, and a settlement
// that it contradicts.
func moveLate(ctx context.Context, tx *store.Tx, late record) (bool, error) {
	// The second round is for a person who settles the call between the read and the write.
	for range 2 {
		stored, err := openRecord(tx.Execution(ctx, late.ID))
		if err != nil {
			return false, ignoreNotFound(err)
		}
		said := stored.detail.Settlement
		if said == nil {
			if moved, err := move(ctx, tx, &late, tool.StatusUnknown); moved || err != nil {
				return moved, err
			}
		} else if said.contradictedBy(late.Status) {
			return correct(ctx, tx, &late, stored)
		}
	}
	return false, nil
}

// contradictedBy counts an unknown against not_done: the call may have left after the person looked.
func (s *Settlement) contradictedBy(status tool.Status) bool {
	mayHaveHappened := status == tool.StatusSucceeded || status == tool.StatusUnknown
	return !s.Contradicted && mayHaveHappened != (s.Outcome == outcomeDone)
}

func correct(ctx context.Context, tx *store.Tx, late, stored *record) (bool, error) {
	said := *stored.detail.Settlement
	said.Contradicted = true
	late.detail.Settlement = &said
	if moved, err := move(ctx, tx, late, stored.Status); !moved || err != nil {
		return false, err
	}
	err := tx.Audit(ctx, store.AuditEntry{
		WorkspaceID: late.WorkspaceID, Actor: "Errand", Action: "execution.correct", Subject: late.ID.String(),
		Detail: fmt.Sprintf("%s settled it as %s, and its outcome then came: %s", said.By, said.Outcome, late.Status),
	})
	if err != nil {
		return false, err
	}
	return true, tx.QueueNotices(ctx, &late.Execution, store.EventCorrected)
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

// undoLater takes back a commit that reported an error, since PostgreSQL may have made it and lost only its reply.
// If the record is stored exactly as written, it becomes instead.
func (s *Service) undoLater(written store.Execution, instead record) {
	if !s.Store.Shared() {
		return
	}
	s.storeLater(&instead, func(int) error {
		defer s.changed.tell(&instead)
		return s.Store.Journal(func(ctx context.Context, tx *store.Tx) error {
			if undone, err := tx.ReplaceExecution(ctx, instead.row(), &written); !undone || err != nil {
				return err
			}
			if err := tx.Refund(ctx, instead.ID); err != nil {
				return err
			}
			return afterMove(ctx, tx, &instead, written.Status)
		})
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
		Message: "The server cannot record calls just now, so nothing was changed. " +
			"Try again; if it lasts, check its disk and database."}
}

func ignoreNotFound(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}
