package execute

import (
	"context"
	"errors"
	"time"

	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// ResumeCode lets the code go on whose awaited calls have ended, and cancels the calls whose code has.
// Every node may run it at once.
func (s *Service) ResumeCode(ctx context.Context) error {
	const batch = 500
	ready, err := s.Store.ExecutionsToResume(ctx, batch)
	for _, row := range ready {
		if s.draining.Err() != nil || s.long.refused() { // its next call may be a long one
			break
		}
		if _, underWay := s.resuming.LoadOrStore(row.ID, true); underWay {
			continue
		}
		s.retries.Go(func() {
			defer s.resuming.Delete(row.ID)
			if err := s.resumeCode(context.WithoutCancel(ctx), row); err != nil {
				s.Log.Warn("code could not go on yet", "execution", row.ID.String(), "error", err)
			}
		})
	}
	stranded, strandedErr := s.Store.StrandedExecutions(ctx, batch)
	for _, row := range stranded {
		s.stopInner(ctx, []store.Serial{row.ID})
	}
	return errors.Join(err, strandedErr)
}

// resumeCode admits waiting code again, as its caller and the rules stand now, and runs it. After an error it waits on.
func (s *Service) resumeCode(ctx context.Context, row store.Execution) error {
	r, err := openRecord(row, nil)
	if err != nil || !r.suspended() {
		return err
	}
	if err := s.Store.Poll(ctx); err != nil {
		return err
	}
	memory := s.Budget.Lease()
	defer memory.Release()
	ctx = budget.NewContext(ctx, memory)
	c := &call{service: s, record: *r}
	if err = c.resume(ctx); err == nil {
		memory.For(c.holder())
		_, err = c.admit(ctx)
	}
	if refusal, ok := errors.AsType[*tool.Error](err); ok && refusal.Code != tool.CodeUnavailable {
		return s.stop(ctx, r, tool.StatusRefused,
			tool.Errorf(refusal.Code, "The code could not go on. %s", refusal.Message))
	} else if err != nil { // without its payload, it has just ended or is about to expire
		return ignoreNotFound(err)
	}
	release, err := c.makeRoom(ctx)
	if err != nil {
		return err
	}
	defer release()
	if c.onDisk, err = s.takeSuspended(&c.record, c.prepared.Definition.Timeout()); !c.onDisk {
		return err
	}
	started := time.Now()
	execution, _ := c.perform(ctx) // a refusal is in the record
	c.observe(ctx, started, execution)
	return nil
}

// holder is whose memory and places the call uses.
func (c *call) holder() budget.Holder {
	holder := c.caller.Holder()
	holder.Depth = c.record.detail.Depth
	return holder
}

// reread tells resumed code how a call that it waited for stands.
func (c *call) reread(ctx context.Context, id string) tool.Answer {
	s := c.service
	r, err := openRecord(s.Store.Execution(ctx, store.ParseSerial(id)))
	if errors.Is(err, store.ErrNotFound) {
		r, err = &record{Execution: store.Execution{ID: store.ParseSerial(id), Tool: "a call"}}, nil
		r.end(tool.StatusUnknown, tool.Errorf(tool.CodeExpired, "Its record is no longer kept."), false)
	}
	var execution *Execution
	if err == nil {
		execution = s.answer(r)
		if r.suspended() {
			_, err = s.pointAtApproval(ctx, execution, r)
		} else if s.hasConsent(ctx, c.caller, r.personalUses()...) {
			err = s.addOutput(ctx, c.caller, execution, r, 0)
		} else {
			execution.Error = errWithdrawn
		}
	}
	if err != nil { // the code waits on, and the next round reads it again
		return tool.Answer{ExecutionID: id, Status: tool.StatusPending}
	}
	c.intent.Lock()
	defer c.intent.Unlock()
	c.noteInner(r)
	return answerOf(execution, r)
}
