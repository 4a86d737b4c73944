package connection

import (
	"cmp"
	"context"
	"errors"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/grant"
	"github.com/errand-run/errand/internal/oauth"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// renew returns a token of a later version than after.
func (s *Service) renew(ctx context.Context, c *Connection, session *Session, after int64) (grant.Issued, error) {
	if c.inUse == nil {
		return s.grants.Renew(ctx, c.configuration, after, func(ctx context.Context) (grant.Issued, error) {
			return s.machineToken(ctx, c, session, after)
		})
	}
	holder := grant.Holder{
		GrantID: c.inUse.ID, WorkspaceApp: c.workspace.OAuth, OwnApp: c.tokenSource.app,
		Reach:   grant.Reach{Trusted: c.account.Trusted, Bindings: c.secrets.Bindings},
		Refused: func(ctx context.Context, reason string) error { return s.bury(ctx, c, reason) },
	}
	next, err := s.grants.Renew(ctx, holder.GrantID, after, func(ctx context.Context) (grant.Issued, error) {
		return s.grants.Refresh(ctx, holder, after)
	})
	if errors.Is(err, grant.ErrGone) {
		err = s.whyGone(ctx, c)
	}
	return next, err
}

// RevokeRemoved revokes at their providers the grants that no connection holds any more.
func (s *Service) RevokeRemoved(ctx context.Context) { s.grants.RevokeRemoved(ctx) }

// dropGrant leaves the connection's grant for RevokeRemoved.
func dropGrant(ctx context.Context, tx *store.Tx, c *Connection) error {
	c.content.Grant = nil
	return tx.GiveUpGrant(ctx, c.ID)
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
func (s *Service) machineToken(ctx context.Context, c *Connection, session *Session, after int64) (grant.Issued, error) {
	if last := session.tokens.minted.Load(); last != nil && last.Version > after && !last.Due() {
		return *last, nil
	}
	token, err := s.mint(ctx, c, session)
	if tool.HasCode(err, tool.CodeUnauthorized) || tool.HasCode(err, tool.CodeValidation) { // the connection's fault, not the caller's
		err = tool.Errorf(tool.CodeConnector, "The connection %s got no token. %s", c.Name, err)
	}
	if err != nil {
		return grant.Issued{}, err
	}
	next := grant.Issued{Token: token, Version: session.tokens.count.Add(1), Asked: c.tokenSource.scopes}
	session.tokens.minted.Store(&next)
	return next, nil
}

func (s *Service) mint(ctx context.Context, c *Connection, session *Session) (oauth.Token, error) {
	gate, p := c.reach(ctx).Gate(s.Network), &c.tokenSource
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
	client, err := oauth.NewClient(c.connector.OAuth, *app, rawjson.Members(c.account.Settings))
	if c.mcpServer().IsRemote() {
		endpoint := c.endpoint()
		client.Resource = endpoint.Scheme + "://" + endpoint.Host + endpoint.EscapedPath()
	}
	return client, err
}
