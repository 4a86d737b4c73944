package store

import "context"

// EnvironmentCheck is what a connection's service said when it was asked with one environment's values.
// The connection's own row holds the same for main.
type EnvironmentCheck struct {
	ID            string `db:"id"`
	ConnectionID  string `db:"connection_id"`
	EnvironmentID string `db:"environment_id"`
	Content       []byte `db:"content"`
}

func (c *EnvironmentCheck) sealed() (string, *[]byte) {
	return "environment_checks/" + c.ID, &c.Content
}

// PutEnvironmentCheck writes a check in place of the last.
func (tx *Tx) PutEnvironmentCheck(ctx context.Context, c EnvironmentCheck) error {
	return put(ctx, tx, "environment_checks", "connection_id, environment_id", c)
}

// EnvironmentCheck reads the last check of a connection in an environment.
func (q *Queries) EnvironmentCheck(ctx context.Context, connectionID, environmentID string) (EnvironmentCheck, error) {
	return one[EnvironmentCheck](ctx, q, selectFrom[EnvironmentCheck]("environment_checks")+
		"WHERE connection_id = ? AND environment_id = ?", connectionID, environmentID)
}
