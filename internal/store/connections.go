package store

import "context"

// Connection is one configured account. Content holds its settings, credentials and state.
type Connection struct {
	ID          string `db:"id"`
	WorkspaceID string `db:"workspace_id"`
	// OwnerID is empty for a team connection.
	OwnerID   string `db:"owner_id"`
	Name      string `db:"name"`
	Connector string `db:"connector"`
	// ProjectID is the project whose errand.yaml declares it, if any.
	ProjectID  string `db:"project_id"`
	DocumentID string `db:"document_id"`
	ListingID  string `db:"listing_id"`
	// LockedAt is set while the credentials must not be used until they are given again.
	LockedAt  Time   `db:"locked_at"`
	CreatedAt Time   `db:"created_at"`
	Content   []byte `db:"content"`
}

func (c *Connection) sealed() (string, *[]byte) { return "connections/" + c.ID, &c.Content }

// PutConnection writes a connection.
func (tx *Tx) PutConnection(ctx context.Context, c Connection) error {
	return put(ctx, tx, "connections", "id", c)
}

// Connection reads one by its id.
func (q *Queries) Connection(ctx context.Context, workspaceID, id string) (Connection, error) {
	return one[Connection](ctx, q, selectFrom[Connection]("connections")+
		"WHERE id = ? AND workspace_id = ?", id, workspaceID)
}

// Connections lists one person's connections, or the team's if ownerID is empty, by name.
func (q *Queries) Connections(ctx context.Context, workspaceID, ownerID string) ([]Connection, error) {
	return all[Connection](ctx, q, selectFrom[Connection]("connections")+
		"WHERE workspace_id = ? AND owner_id = ? ORDER BY name", workspaceID, ownerID)
}

// ConnectionsTo lists the connections of every workspace to one connector, from after the given id.
func (q *Queries) ConnectionsTo(ctx context.Context, connector, after string, limit int) ([]Connection, error) {
	return all[Connection](ctx, q, selectFrom[Connection]("connections")+
		"WHERE connector = ? AND id > ? ORDER BY id LIMIT ?", connector, after, limit)
}

// HasConnection reports whether any workspace has a connection of that id.
func (q *Queries) HasConnection(ctx context.Context, id string) (bool, error) {
	ids, err := all[string](ctx, q, "SELECT id FROM connections WHERE id = ?", id)
	return len(ids) > 0, err
}

// HasEnvironment reports whether any project has an environment of that id.
func (q *Queries) HasEnvironment(ctx context.Context, id string) (bool, error) {
	ids, err := all[string](ctx, q, "SELECT id FROM environments WHERE id = ?", id)
	return len(ids) > 0, err
}

// LockConnectionsOf locks a person's connections in every workspace.
func (tx *Tx) LockConnectionsOf(ctx context.Context, personID string) error {
	return tx.run(ctx, "UPDATE connections SET locked_at = ? WHERE owner_id = ?", Now(), personID)
}

// DeleteConnection removes a connection with its listing and consents, and leaves its grant to be revoked.
func (tx *Tx) DeleteConnection(ctx context.Context, id string) error {
	return tx.run(ctx, "DELETE FROM connections WHERE id = ?", id)
}

// Listing holds the tools that a service described. A new content always gets a new id.
type Listing struct {
	ID           string `db:"id"`
	ConnectionID string `db:"connection_id"`
	Content      []byte `db:"content"`
}

func (l *Listing) sealed() (string, *[]byte) { return "listings/" + l.ID, &l.Content }

// PutListing writes a connection's listing in place of its last.
func (tx *Tx) PutListing(ctx context.Context, l Listing) error {
	return put(ctx, tx, "listings", "connection_id", l)
}

// Listing reads a connection's listing.
func (q *Queries) Listing(ctx context.Context, connectionID string) (Listing, error) {
	return one[Listing](ctx, q, selectFrom[Listing]("listings")+"WHERE connection_id = ?", connectionID)
}

// ConnectorSettings is what a workspace's admins set for one connector.
type ConnectorSettings struct {
	ID          string `db:"id"`
	WorkspaceID string `db:"workspace_id"`
	Connector   string `db:"connector"`
	Content     []byte `db:"content"`
}

func (c *ConnectorSettings) sealed() (string, *[]byte) {
	return "connector_settings/" + c.ID, &c.Content
}

// PutConnectorSettings writes them in place of the last.
func (tx *Tx) PutConnectorSettings(ctx context.Context, c ConnectorSettings) error {
	return put(ctx, tx, "connector_settings", "workspace_id, connector", c)
}

// ConnectorSettings reads them for one connector.
func (q *Queries) ConnectorSettings(ctx context.Context, workspaceID, connector string) (ConnectorSettings, error) {
	return one[ConnectorSettings](ctx, q, selectFrom[ConnectorSettings]("connector_settings")+
		"WHERE workspace_id = ? AND connector = ?", workspaceID, connector)
}

// Consent lets an automation run one tool of a personal connection while its target stays the same.
type Consent struct {
	ID           string `db:"id"`
	ConnectionID string `db:"connection_id"`
	AutomationID string `db:"automation_id"`
	Tool         string `db:"tool"`
	Target       string `db:"target"`
	CreatedAt    Time   `db:"created_at"`
	// TokensFrom is set if making a token gave the consent. It does not hold for tokens that were made earlier.
	TokensFrom Time `db:"tokens_from"`
	Automation string
}

// PutConsent writes a consent in place of any for the same automation and tool.
func (tx *Tx) PutConsent(ctx context.Context, c Consent) error {
	return put(ctx, tx, "consents", "connection_id, automation_id, tool", c)
}

// Consents lists a connection's consents.
func (q *Queries) Consents(ctx context.Context, connectionID string) ([]Consent, error) {
	return all[Consent](ctx, q, "SELECT "+columns[Consent]("c.")+`, a.label AS automation
		FROM consents c JOIN automations a ON a.id = c.automation_id
		WHERE c.connection_id = ? ORDER BY a.label, c.tool`, connectionID)
}

// DeleteConsent removes a consent.
func (tx *Tx) DeleteConsent(ctx context.Context, id string) error {
	return tx.run(ctx, "DELETE FROM consents WHERE id = ?", id)
}
