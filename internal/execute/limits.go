package execute

import (
	"context"
	"math/big"
	"slices"
	"time"

	"github.com/errand-run/errand/internal/policy"
	"github.com/errand-run/errand/internal/store"
)

// excess is a charge that does not fit, with what was used of its limit.
type excess struct {
	policy.Charge
	used *big.Rat
}

func tallyOf(charge policy.Charge) store.Tally {
	return store.Tally{ID: store.Digest(charge.Limit.ID, charge.Key), LimitID: store.Digest(charge.Limit.ID), Holder: charge.Holder}
}

// lookAtLimits brings the limits into the decision as they stand, and counts nothing.
func (c *call) lookAtLimits(ctx context.Context) error {
	var over []excess
	for _, charge := range c.decision.Charges {
		used, err := c.service.Store.Used(ctx, tallyOf(charge).ID)
		if err != nil {
			return err
		} else if !charge.Fits(used) {
			over = append(over, excess{charge, used})
		}
	}
	return c.exceed(ctx, over)
}

// exceed changes the decision for the charges that do not fit.
func (c *call) exceed(ctx context.Context, over []excess) error {
	for _, passed := range over {
		wait := passed.Limit.Length
		if passed.Amount != nil && passed.Limit.Then != policy.Ask {
			tooMuch := new(big.Rat).Add(passed.used, passed.Amount)
			freedAt, err := c.service.Store.FreedAt(ctx, tallyOf(passed.Charge).ID, tooMuch.Sub(tooMuch, passed.Limit.Most))
			if err != nil {
				return err
			} else if freedAt != 0 {
				wait = time.Until(freedAt.UTC())
			}
		}
		c.decision.Exceed(passed.Charge, wait)
	}
	return nil
}

// limitLocks names what must be locked for charge.
func (c *call) limitLocks() (locks []string) {
	for _, charge := range c.decision.Charges {
		locks = append(locks, tallyOf(charge).ID)
	}
	return locks
}

// charge counts the call against all of its limits. If it does not fit them all it counts nothing, and returns
// those that it passes. A limit that asks lets a call pass if the people who approved it meet its need.
func (c *call) charge(ctx context.Context, tx *store.Tx, approved []policy.Approver) (over []excess, err error) {
	for _, charge := range c.decision.Charges {
		used, err := tx.Settled(ctx, tallyOf(charge).ID)
		if err != nil {
			return nil, err
		} else if !charge.Fits(used) && !charge.WaivedBy(approved) {
			over = append(over, excess{charge, new(big.Rat).Set(used)})
		}
	}
	if over != nil {
		return over, nil
	}
	// A draft and its release may bring the same limit.
	var counted []string
	for _, charge := range c.decision.Charges {
		tally := tallyOf(charge)
		if charge.Amount == nil || slices.Contains(counted, tally.ID) {
			continue
		}
		counted = append(counted, tally.ID)
		if err := tx.Charge(ctx, &c.record.Execution, tally, charge.Amount, charge.Limit.Length); err != nil {
			return nil, err
		}
	}
	return nil, nil
}
