package store

import "context"

// Identity is who a person is at an identity provider.
type Identity struct {
	PersonID string `db:"id"`
	Issuer   string `db:"issuer"`
	Subject  string `db:"subject"`
	// ConfirmedAt is when the provider last accepted them. CheckAt is when to ask again, and zero if it cannot be asked.
	ConfirmedAt  Time   `db:"confirmed_at"`
	CheckAt      Time   `db:"check_at"`
	RefreshToken []byte `db:"content"`
}

func (i *Identity) sealed() (string, *[]byte) { return "identities/" + i.PersonID, &i.RefreshToken }

// PutIdentity writes a person's identity, in place of any other.
func (tx *Tx) PutIdentity(ctx context.Context, i Identity) error {
	return put(ctx, tx, "identities", "id", i)
}

// IdentityOf reads a person's.
func (q *Queries) IdentityOf(ctx context.Context, personID string) (Identity, error) {
	return one[Identity](ctx, q, selectFrom[Identity]("identities")+"WHERE id = ?", personID)
}

// Identity reads one by what the provider calls it.
func (q *Queries) Identity(ctx context.Context, issuer, subject string) (Identity, error) {
	return one[Identity](ctx, q, selectFrom[Identity]("identities")+"WHERE issuer = ? AND subject = ?", issuer, subject)
}

// IdentitiesToCheck lists an issuer's identities that are due or were last confirmed before stale,
// the longest due first.
func (q *Queries) IdentitiesToCheck(ctx context.Context, issuer string, stale Time) ([]Identity, error) {
	return all[Identity](ctx, q, selectFrom[Identity]("identities")+
		"WHERE check_at > 0 AND (check_at <= ? OR confirmed_at < ?) AND issuer = ? ORDER BY check_at LIMIT 1000",
		Now(), stale, issuer)
}

// AgentsOf lists the ids of a person's automations, in all workspaces.
func (q *Queries) AgentsOf(ctx context.Context, personID string) ([]string, error) {
	return all[string](ctx, q, "SELECT id FROM automations WHERE owner_id = ?", personID)
}
