package connection

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/oauth"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

const (
	// grantLease is how long a node that may have spent a refresh token has to store its successor.
	// It may be frozen, or cut off from the database. Another node that used the token meanwhile would lose the grant.
	grantLease = 10 * time.Minute
	// renewalTime bounds the wait for another node's refresh, and the requests for a machine's token.
	renewalTime = oauth.RequestTimeout + 10*time.Second
)

// issued is a token with its place among the connection's tokens.
type issued struct {
	oauth.Token
	version int64
	// asked are the scopes that a machine asked for.
	asked []string
}

// heldGrant is a grant's row, with all that it takes to revoke it once the connection is gone.
type heldGrant struct {
	oauth.Grant
	WorkspaceID string     `json:"workspaceId"`
	Connector   string     `json:"connector"`
	Name        string     `json:"name"`
	Reach       reach      `json:"reach"`
	GiveUpAt    store.Time `json:"giveUpAt,omitzero"`
	// OwnApp is false if it was made with the workspace's app.
	OwnApp bool `json:"ownApp,omitzero"`

	row store.Grant
}

func (s *Service) readGrant(ctx context.Context, id string) (held heldGrant, err error) {
	row, err := s.Store.Grant(ctx, id)
	if err == nil {
		err = json.Unmarshal(row.Content, &held)
	}
	held.row = row
	return held, err
}

func (s *Service) updateGrant(ctx context.Context, held heldGrant) (err error) {
	if held.row.Content, err = json.Marshal(held); err != nil {
		return err
	}
	return s.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.UpdateGrant(ctx, held.row) })
}

// takeSecretOf lets an app's new secret serve the grants that were made with its old one.
// The workspace's secret never goes to the endpoints of a connection's own app, whatever id that claims.
func (h *heldGrant) takeSecretOf(workspaces, own *oauth.App) {
	app := workspaces
	if h.OwnApp {
		app = own
	}
	if client := &h.Client; app != nil && app.ClientID == client.ClientID && cmp.Or(app.TokenURL, client.TokenURL) == client.TokenURL {
		client.ClientSecret, client.PrivateKey = app.ClientSecret, app.PrivateKey
	}
}

// renew returns a token of a later version than after. All who ask at once share one renewal, which outlives them.
func (s *Service) renew(ctx context.Context, c *Connection, session *Session, after int64) (issued, error) {
	key, obtain := c.configuration, s.machineToken
	if c.inUse != nil {
		key, obtain = c.inUse.ID, s.refreshed
	}
	for {
		done := s.renewals.DoChan(key, func() (any, error) {
			s.renewing.RLock()
			defer s.renewing.RUnlock()
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewalTime)
			defer cancel()
			return obtain(ctx, c, session, after)
		})
		select {
		case outcome := <-done:
			// The renewal that was joined may have begun for an older token.
			if next, _ := outcome.Val.(issued); outcome.Err != nil || next.version > after {
				return next, outcome.Err
			}
		case <-ctx.Done():
			return issued{}, errSlowRenewal
		}
	}
}

var errSlowRenewal = tool.Errorf(tool.CodeConnectionFailed, "The access token was not renewed in time. Try again.")

// refreshed refreshes a grant, unless another node has. The lease lets one node at a time use the refresh token.
func (s *Service) refreshed(ctx context.Context, c *Connection, _ *Session, after int64) (issued, error) {
	lease := "oauth/" + c.inUse.ID
	// leaseEnd is zero until this node holds the lease.
	var leaseEnd time.Time
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		held, err := s.readGrant(ctx, c.inUse.ID)
		stored := issued{Token: held.Token, version: held.row.Version}
		switch {
		case errors.Is(err, store.ErrNotFound) || err == nil && held.row.ConnectionID == nil:
			return issued{}, s.whyGone(ctx, c)
		case err != nil && ctx.Err() != nil:
			return issued{}, errSlowRenewal
		case err != nil:
			return issued{}, err
		case stored.version > after && (!stored.Due() || stored.Refresh == "" && !stored.Expired()):
			return stored, nil
		case !leaseEnd.IsZero():
			return s.refresh(ctx, c, held, leaseEnd)
		}
		asked := time.Now()
		// The deadline must not cut this short, or the node could hold a lease that it knows nothing of.
		leased, err := s.Store.Lease(context.WithoutCancel(ctx), lease, grantLease)
		if err != nil {
			return issued{}, err
		}
		if leased {
			leaseEnd = asked.Add(grantLease)
			defer s.release(lease, leaseEnd)
		} else if !s.pause(ctx, pause) {
			return issued{}, errSlowRenewal
		}
	}
}

// release gives up a grant's lease. Other nodes would wait long for it to run out, so this outlasts an outage.
func (s *Service) release(lease string, end time.Time) {
	ctx, cancel := context.WithDeadline(context.Background(), end)
	defer cancel()
	_ = s.persist(ctx, func() error { return s.Store.Release(ctx, lease) }) // it has run out, or the server is stopping
}

// persist tries a write until it works, the context ends or the server stops.
func (s *Service) persist(ctx context.Context, write func() error) error {
	err := write()
	for err != nil && s.pause(ctx, 250*time.Millisecond) {
		err = write()
	}
	return err
}

func (s *Service) pause(ctx context.Context, duration time.Duration) (goOn bool) {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
	case <-s.closing.Done():
	}
	return false
}

// refresh spends the refresh token. It sends nothing once the lease has run out.
func (s *Service) refresh(ctx context.Context, c *Connection, held heldGrant, leaseEnd time.Time) (issued, error) {
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), leaseEnd)
	defer cancel()
	held.takeSecretOf(c.workspace.OAuth, c.proof.app)
	held.Reach = reach{held.Reach.Trusted && c.account.Trusted, c.secrets.Bindings}
	token, err := held.Refresh(ctx, s.gateFor(held.Reach))
	if tool.HasCode(err, tool.CodeUnauthorized) {
		return issued{}, s.bury(ctx, c, err.Error())
	} else if err != nil {
		return issued{}, err
	}
	held.Token = token
	held.row.Version++
	// The provider may have voided the old refresh token, so the new one must not be lost.
	ctx, cancelStoring := context.WithTimeout(context.WithoutCancel(ctx), grantLease)
	defer cancelStoring()
	err = s.persist(ctx, func() error { return s.updateGrant(ctx, held) })
	return issued{Token: token, version: held.row.Version}, err
}

// bury forgets a grant that the provider no longer honours, and returns the refusal for the call that found out.
func (s *Service) bury(ctx context.Context, c *Connection, reason string) error {
	if _, err := s.edit(ctx, c, func(ctx context.Context, tx *store.Tx, now *Connection) error {
		if now.content.Grant == nil || now.content.Grant.ID != c.inUse.ID {
			return nil
		}
		now.content.Grant.Dead = reason
		if err := tx.DeleteGrant(ctx, c.inUse.ID); err != nil {
			return err
		}
		return access.Server(c.WorkspaceID, "").Audit(ctx, tx, "connection.needs_reconnect", c.Name, "the provider no longer honours its grant")
	}); err != nil {
		return err
	}
	return s.whyGone(ctx, c)
}

func (s *Service) whyGone(ctx context.Context, c *Connection) error {
	if err := s.Store.Poll(ctx); err != nil {
		return err
	}
	now, err := s.reload(ctx, c)
	if err != nil {
		return err
	}
	return cmp.Or[error](now.Ready(), tool.Errorf(tool.CodeUnavailable, "The credentials of %s have just changed. Try again.", c.Name))
}

// machineToken gets a token that needs no person. It replaces no other, so each node keeps its own.
func (s *Service) machineToken(ctx context.Context, c *Connection, session *Session, after int64) (issued, error) {
	if last := session.tokens.minted.Load(); last != nil && last.version > after && !last.Due() {
		return *last, nil
	}
	token, err := s.mint(ctx, c, session)
	if tool.HasCode(err, tool.CodeUnauthorized) || tool.HasCode(err, tool.CodeValidation) { // the connection's fault, not the caller's
		err = tool.Errorf(tool.CodeConnector, "The connection %s got no token. %s", c.Name, err)
	}
	if err != nil {
		return issued{}, err
	}
	next := issued{token, session.tokens.count.Add(1), c.proof.scopes}
	session.tokens.minted.Store(&next)
	return next, nil
}

func (s *Service) mint(ctx context.Context, c *Connection, session *Session) (oauth.Token, error) {
	gate, p := s.gateFor(c.reach(ctx)), &c.proof
	if p.key != nil {
		return p.key.Token(ctx, gate, p.subject, p.scopes)
	}
	if !c.discovers(p.app) {
		client, err := c.client(p.app)
		if err != nil {
			return oauth.Token{}, err
		}
		return client.OwnToken(ctx, gate, p.scopes)
	}
	// The server is asked once, so that it cannot later have the secret sent elsewhere.
	server := session.tokens.server.Load()
	if server == nil {
		var err error
		if server, err = c.discover(ctx, session, gate); err != nil {
			return oauth.Token{}, err
		}
		session.tokens.server.Store(server)
	}
	client, scopes := server.Client(*p.app), p.scopes
	if len(scopes) == 0 {
		scopes = server.Scopes
	}
	return client.OwnToken(ctx, gate, scopes)
}

// client is an app whose endpoints are known.
func (c *Connection) client(app *oauth.App) (oauth.Client, error) {
	client, err := oauth.NewClient(c.connector.OAuth, *app, members(c.account.Settings))
	if c.mcpServer().IsRemote() {
		endpoint := c.endpoint()
		client.Resource = endpoint.Scheme + "://" + endpoint.Host + endpoint.EscapedPath()
	}
	return client, err
}
