package store

import "context"

// Grant holds the OAuth tokens of a connection. It outlives the connection until it is revoked at the provider.
type Grant struct {
	ID string `db:"id"`
	// ConnectionID is nil once the grant only waits to be revoked, from RevokeAt on.
	ConnectionID *string `db:"connection_id"`
	RevokeAt     Time    `db:"revoke_at"`
	// Installation is shared by grants that the provider revokes together, and else empty.
	Installation string `db:"installation"`
	// Version counts the refreshes.
	Version int64  `db:"version"`
	Content []byte `db:"content"`
}

func (g *Grant) sealed() (string, *[]byte) { return "oauth_grants/" + g.ID, &g.Content }

// PutGrant writes a new grant.
func (tx *Tx) PutGrant(ctx context.Context, g Grant) error {
	return put(ctx, tx, "oauth_grants", "id", g)
}

// UpdateGrant writes a grant's version, content and RevokeAt. It brings back none that was deleted or given up.
func (tx *Tx) UpdateGrant(ctx context.Context, g Grant) error {
	place, content := g.sealed()
	return tx.run(ctx, "UPDATE oauth_grants SET version = ?, revoke_at = ?, content = ? WHERE id = ? AND version <= ?",
		g.Version, g.RevokeAt, tx.keys.Seal(place, *content), g.ID, g.Version)
}

// Grant reads one by its id.
func (q *Queries) Grant(ctx context.Context, id string) (Grant, error) {
	return one[Grant](ctx, q, selectFrom[Grant]("oauth_grants")+"WHERE id = ?", id)
}

// GiveUpGrant leaves a connection's grant to be revoked.
func (tx *Tx) GiveUpGrant(ctx context.Context, connectionID string) error {
	return tx.run(ctx, "UPDATE oauth_grants SET connection_id = NULL WHERE connection_id = ?", connectionID)
}

// GrantsToRevoke lists the ids of the grants whose time to be revoked has come.
func (q *Queries) GrantsToRevoke(ctx context.Context) ([]string, error) {
	return all[string](ctx, q, "SELECT id FROM oauth_grants WHERE connection_id IS NULL AND revoke_at <= ?", Now())
}

// InstallationInUse reports whether any connection, in any workspace, rests on the installation.
func (q *Queries) InstallationInUse(ctx context.Context, installation string) (bool, error) {
	ids, err := all[string](ctx, q, "SELECT id FROM oauth_grants WHERE installation = ? AND installation <> '' AND connection_id IS NOT NULL LIMIT 1", installation)
	return len(ids) > 0, err
}

// DeleteGrant forgets a grant.
func (tx *Tx) DeleteGrant(ctx context.Context, id string) error {
	return tx.run(ctx, "DELETE FROM oauth_grants WHERE id = ?", id)
}
