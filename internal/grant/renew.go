package grant

import (
	"context"
	"errors"
	"time"

	"github.com/errand-run/errand/internal/oauth"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// renewalTime bounds the wait for another node's refresh, and the requests for a machine's token.
const renewalTime = oauth.RequestTimeout + 10*time.Second

// ErrGone reports a grant that its connection no longer holds.
var ErrGone = errors.New("the grant is gone")

var errSlowRenewal = tool.Errorf(tool.CodeConnectionFailed, "The access token was not renewed in time. Try again.")

// Issued is a token with its place among the connection's tokens.
type Issued struct {
	oauth.Token
	Version int64
	// Asked are the scopes that a machine asked for.
	Asked []string
}

// Renew returns a token of a later version than after. All who ask at once under one key share one call of obtain,
// which outlives them. A grant's key is its id.
func (k *Keeper) Renew(
	ctx context.Context, key string, after int64, obtain func(context.Context) (Issued, error),
) (Issued, error) {
	for {
		done := k.renewals.DoChan(key, func() (any, error) {
			k.renewing.RLock()
			defer k.renewing.RUnlock()
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewalTime)
			defer cancel()
			return obtain(ctx)
		})
		select {
		case outcome := <-done:
			// The renewal that was joined may have begun for an older token.
			if next, _ := outcome.Val.(Issued); outcome.Err != nil || next.Version > after {
				return next, outcome.Err
			}
		case <-ctx.Done():
			return Issued{}, errSlowRenewal
		}
	}
}

// Holder is what a refresh needs of the connection, as it stands now.
type Holder struct {
	GrantID              string
	WorkspaceApp, OwnApp *oauth.App
	Reach                Reach
	// Refused is called, under the lease, if the provider no longer honours the grant. Its error is the refresh's.
	Refused func(ctx context.Context, reason string) error
}

// Refresh refreshes a grant, unless another node has. The lease lets one node at a time use the refresh token.
func (k *Keeper) Refresh(ctx context.Context, holder Holder, after int64) (Issued, error) {
	lease := leaseOf(holder.GrantID)
	// leaseEnd is zero until this node holds the lease.
	var leaseEnd time.Time
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		held, err := k.read(ctx, holder.GrantID)
		stored := Issued{Token: held.Token, Version: held.row.Version}
		switch {
		case errors.Is(err, store.ErrNotFound) || err == nil && held.row.ConnectionID == nil:
			return Issued{}, ErrGone
		case err != nil && ctx.Err() != nil:
			return Issued{}, errSlowRenewal
		case err != nil:
			return Issued{}, err
		case stored.Version > after && (!stored.Due() || stored.Refresh == "" && !stored.Expired()):
			return stored, nil
		case !leaseEnd.IsZero():
			return k.spend(ctx, holder, held, leaseEnd)
		}
		asked := time.Now()
		// The deadline must not cut this short, or the node could hold a lease that it knows nothing of.
		leased, err := k.Store.Lease(context.WithoutCancel(ctx), lease, leaseLife)
		if err != nil {
			return Issued{}, err
		}
		if leased {
			leaseEnd = asked.Add(leaseLife)
			defer k.release(lease, leaseEnd)
		} else if !k.pause(ctx, pause) {
			return Issued{}, errSlowRenewal
		}
	}
}

// spend uses the refresh token. It sends nothing once the lease has run out.
func (k *Keeper) spend(ctx context.Context, holder Holder, held Held, leaseEnd time.Time) (Issued, error) {
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), leaseEnd)
	defer cancel()
	held.takeSecretOf(holder.WorkspaceApp, holder.OwnApp)
	held.Reach = Reach{held.Reach.Trusted && holder.Reach.Trusted, holder.Reach.Bindings}
	token, err := held.Refresh(ctx, held.Reach.Gate(k.Network))
	if tool.HasCode(err, tool.CodeUnauthorized) {
		return Issued{}, holder.Refused(ctx, err.Error())
	} else if err != nil {
		return Issued{}, err
	}
	held.Token = token
	held.row.Version++
	// The provider may have voided the old refresh token, so the new one must not be lost.
	ctx, cancelStoring := context.WithTimeout(context.WithoutCancel(ctx), leaseLife)
	defer cancelStoring()
	err = k.persist(ctx, func() error { return k.update(ctx, held) })
	return Issued{Token: token, Version: held.row.Version}, err
}
