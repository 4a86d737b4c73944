package grant

import (
	"context"
	"time"
)

// leaseLife is how long a node that may have spent a refresh token has to store its successor.
// It may be frozen, or cut off from the database. Another node that used the token meanwhile would lose the grant.
const leaseLife = 10 * time.Minute

func leaseOf(grantID string) string { return "oauth/" + grantID }

// release gives up a grant's lease. Other nodes would wait long for it to run out, so this outlasts an outage.
func (k *Keeper) release(lease string, end time.Time) {
	ctx, cancel := context.WithDeadline(context.Background(), end)
	defer cancel()
	_ = k.persist(ctx, func() error { return k.Store.Release(ctx, lease) }) // it has run out, or the server is stopping
}

// persist tries a write until it works, the context ends or the server stops.
func (k *Keeper) persist(ctx context.Context, write func() error) error {
	err := write()
	for err != nil && k.pause(ctx, 250*time.Millisecond) {
		err = write()
	}
	return err
}

func (k *Keeper) pause(ctx context.Context, duration time.Duration) (goOn bool) {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
	case <-k.Closing.Done():
	}
	return false
}
