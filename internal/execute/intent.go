package execute

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/errand-run/errand/internal/egress"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// functionAnswerRoom is small, since a function's output is already counted as a part of its worker.
const functionAnswerRoom = 64 << 10

// makeRoom takes what a call needs before it may start: a place among the calls under way, and for a write
// the memory for its answer.
func (c *call) makeRoom(ctx context.Context) (release func(), err error) {
	s, target := c.service, c.found.ID
	if c.found.Connection != nil {
		target = c.found.Connection.ID
	} else if c.record.detail.Kind == tool.KindScript { // scripts share no service
		target = c.caller.Key
	}
	releaseSlot, err := s.slots.take(c.holder(), target)
	if err != nil {
		return nil, err
	}
	switch {
	case c.run.BeforeWrite != nil:
		err = c.run.Memory.Secure(ctx, functionAnswerRoom)
	case c.run.Write:
		err = c.run.Memory.Secure(ctx, egress.MaxReplyBytes)
	default:
		return releaseSlot, nil
	}
	release = func() {
		releaseSlot()
		c.run.Memory.ReturnSpare()
	}
	if err == nil {
		c.presence, err = s.Store.Presence(ctx)
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

var (
	errAbsent = errors.New("this node lost touch with its database before the request left, so it sent nothing")
	errLate   = errors.New("the time limit passed before the request left, so nothing was sent")
)

// permit stops a write that others may have declared unknown by now. Someone may have looked, found that it
// never happened, and made it again.
func (c *call) permit(deadline time.Time) egress.Permit {
	return func() error {
		for around := c; around != nil; around = around.parent {
			if !around.presence.Lasts() {
				return errAbsent
			}
		}
		if store.Passed(deadline) {
			return errLate
		}
		return nil
	}
}

// markRunning gives the record the status running, and the time at which others give it up.
func (c *call) markRunning() {
	c.record.RunFor(c.timeout() + overdueAfter)
}

// recordIntent puts a new call on disk before its first byte leaves, and counts it against its limits.
// It stores nothing if an earlier call holds the key, or if the call is over a limit.
func (c *call) recordIntent() (earlier *record, over []excess, err error) {
	r := &c.record
	c.markRunning()
	if c.run.BeforeWrite != nil { // code may try again, and taking back one try must not end the next
		r.detail.Attempt = c.service.Store.NewSerial()
	}
	r.detail.Charged = len(c.decision.Charges) > 0
	note := c.service.runs.due(c.caller, r.Tool)
	var more func(context.Context, *store.Tx) error
	if r.detail.Charged || note != nil || len(c.run.Files.Named) > 0 {
		more = func(ctx context.Context, tx *store.Tx) (err error) {
			if over, err = c.charge(ctx, tx, nil); err != nil {
				return err
			} else if over != nil {
				return tx.DeleteExecution(ctx, r.ID)
			}
			return cmp.Or(c.holdFiles(ctx, tx), note.write(ctx, tx))
		}
	}
	if earlier, err = c.claim(c.limitLocks(), more); err != nil {
		return nil, nil, c.withdraw(err)
	}
	if c.onDisk = earlier == nil && over == nil; c.onDisk {
		note.committed()
	}
	return earlier, over, nil
}

// withdraw refuses a new call whose record the store reported as not written. If it was, it ends there too,
// so that it neither holds its key nor waits beside its caller's retry.
func (c *call) withdraw(cause error) error {
	refusal := c.service.cannotRecord(&c.record, cause)
	refused := c.record
	refused.endUnsent(tool.StatusRefused, refusal)
	c.service.undoLater(c.record.Execution, refused)
	return refusal
}

// beforeWrite lets a function send its first request that is not a GET or HEAD.
func (c *call) beforeWrite() error {
	if c.readOnly() && !c.found.WritesRefused && c.record.ParentID != 0 {
		return errReadOnly
	} else if c.readOnly() {
		return tool.Errorf(tool.CodeForbidden, "This function states no effect, and its project has approval: writes, so it may send only GET and HEAD. Give it `effect: write` in errand.yaml, or `effect: read` if the request changes nothing.")
	}
	if c.parent != nil && c.found.Effect != tool.EffectRead {
		if err := c.parent.beforeInnerWrite(c); err != nil {
			return err
		}
	}
	c.intent.Lock()
	defer c.intent.Unlock()
	if err := c.inner.refusal(); err != nil || c.record.detail.Write {
		return err
	}
	c.record.detail.Write = true
	var err error
	if !c.onDisk {
		_, _, err = c.recordIntent()
	} else if moved, moveErr := c.service.transition(&c.record, tool.StatusRunning); !moved {
		err = c.service.cannotRecord(&c.record, moveErr)
	}
	c.record.detail.Write = err == nil
	return err
}
