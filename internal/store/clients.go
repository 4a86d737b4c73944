package store

import "context"

// Client is an MCP client that registered itself, so that people can sign in from it.
type Client struct {
	ID   string `db:"id"`
	Name string `db:"name"`
	// RedirectURIs are separated by line breaks.
	RedirectURIs string `db:"redirect_uris"`
	// SecretHash is empty for a client without a secret.
	SecretHash string `db:"secret_hash"`
	// UsedAt is when it last got a token, and zero if it never did.
	UsedAt    Time `db:"used_at"`
	ExpiresAt Time `db:"expires_at"`
}

// PutClient writes a client.
func (tx *Tx) PutClient(ctx context.Context, c Client) error {
	return put(ctx, tx, "mcp_clients", "id", c)
}

// Client reads one that has not expired.
func (q *Queries) Client(ctx context.Context, id string) (Client, error) {
	return one[Client](ctx, q, selectFrom[Client]("mcp_clients")+"WHERE id = ? AND expires_at > ?", id, Now())
}

// TrimClients removes the clients that have expired, and all but the newest of those that were never used.
func (tx *Tx) TrimClients(ctx context.Context, keepUnused int) error {
	if err := tx.run(ctx, "DELETE FROM mcp_clients WHERE used_at > 0 AND expires_at <= ?", Now()); err != nil {
		return err
	}
	return tx.run(ctx, `DELETE FROM mcp_clients WHERE used_at = 0 AND id NOT IN
		(SELECT id FROM mcp_clients WHERE used_at = 0 AND expires_at > ? ORDER BY expires_at DESC LIMIT ?)`, Now(), keepUnused)
}

// DeleteAutomation removes an automation with its tokens and consents.
func (tx *Tx) DeleteAutomation(ctx context.Context, id string) error {
	if err := tx.run(ctx, "DELETE FROM tokens WHERE subject_id = ?", id); err != nil {
		return err
	}
	return tx.run(ctx, "DELETE FROM automations WHERE id = ?", id)
}

// EndedGrants lists the automations of a person's grants that have expired.
func (q *Queries) EndedGrants(ctx context.Context, personID string) ([]string, error) {
	return all[string](ctx, q, `SELECT id FROM automations a WHERE owner_id = ? AND name = id
		AND NOT EXISTS (SELECT 1 FROM tokens WHERE subject_id = a.id AND expires_at > ?)`, personID, Now())
}
