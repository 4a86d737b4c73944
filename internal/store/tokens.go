package store

import "context"

// SigningKey signs tokens.
type SigningKey struct {
	ID        string `db:"id"`
	Secret    []byte `db:"secret"`
	CreatedAt Time   `db:"created_at"`
}

func (k *SigningKey) sealed() (string, *[]byte) { return "signing_keys/" + k.ID, &k.Secret }

// PutSigningKey writes a key.
func (tx *Tx) PutSigningKey(ctx context.Context, k SigningKey) error {
	return put(ctx, tx, "signing_keys", "id", k)
}

// SigningKeys lists the keys, newest first.
func (q *Queries) SigningKeys(ctx context.Context) ([]SigningKey, error) {
	return all[SigningKey](ctx, q, selectFrom[SigningKey]("signing_keys")+"ORDER BY created_at DESC")
}

// DeleteSigningKeys removes the keys but one: those that signed no stored token, or all with their tokens.
func (tx *Tx) DeleteSigningKeys(ctx context.Context, keep string, evenInUse bool) error {
	return tx.run(ctx, "DELETE FROM signing_keys WHERE id <> ? AND (? OR id NOT IN (SELECT key_id FROM tokens))", keep, evenInUse)
}

// Automation is an agent or service. It is the workspace's, or else its owner's.
type Automation struct {
	ID          string `db:"id"`
	WorkspaceID string `db:"workspace_id"`
	Name        string `db:"label"`
	// Handle is unique in the workspace, which Name is only among the automations of one owner. A grant's is its id.
	Handle    string `db:"name"`
	OwnerID   string `db:"owner_id"`
	CreatedAt Time   `db:"created_at"`
}

// PutAutomation writes an automation.
func (tx *Tx) PutAutomation(ctx context.Context, a Automation) error {
	return put(ctx, tx, "automations", "id", a)
}

// Automation reads one of the workspace's own by id or name, or a person's agent by id.
func (q *Queries) Automation(ctx context.Context, workspaceID, ref string) (Automation, error) {
	return one[Automation](ctx, q, selectFrom[Automation]("automations")+
		"WHERE workspace_id = ? AND (id = ? OR name = ?) ORDER BY id = ? DESC LIMIT 1", workspaceID, ref, ref, ref)
}

// AutomationFor reads the automation that an id or name means to a person: their newest agent of that name, or else
// the workspace's. A grant comes last, since its client chose the name. Another person's agent is not found.
func (q *Queries) AutomationFor(ctx context.Context, workspaceID, personID, ref string) (Automation, error) {
	return one[Automation](ctx, q, selectFrom[Automation]("automations")+
		`WHERE workspace_id = ? AND owner_id IN (?, '') AND (id = ? OR label = ?)
		ORDER BY id = ? DESC, name = id, owner_id DESC, created_at DESC LIMIT 1`, workspaceID, personID, ref, ref, ref)
}

// AutomationsNamed lists the automations of that name, whoever owns them.
func (q *Queries) AutomationsNamed(ctx context.Context, workspaceID, name string) ([]Automation, error) {
	return all[Automation](ctx, q, selectFrom[Automation]("automations")+
		"WHERE workspace_id = ? AND label = ? ORDER BY created_at", workspaceID, name)
}

// HoldsAnyConsent reports whether anyone has given the automation a consent.
func (q *Queries) HoldsAnyConsent(ctx context.Context, automationID string) (bool, error) {
	found, err := all[string](ctx, q, `SELECT id FROM consents WHERE automation_id = ? LIMIT 1`, automationID)
	return len(found) > 0, err
}

// HoldsConsent reports whether the person has given the automation any consent.
func (q *Queries) HoldsConsent(ctx context.Context, workspaceID, automationID, personID string) (bool, error) {
	found, err := all[string](ctx, q, `SELECT c.id FROM connections c JOIN consents ON consents.connection_id = c.id
		WHERE c.workspace_id = ? AND c.owner_id = ? AND consents.automation_id = ? LIMIT 1`,
		workspaceID, personID, automationID)
	return len(found) > 0, err
}

// Token is a JWT that has not been revoked. Fields without a tag are its automation's.
type Token struct {
	ID          string `db:"id"`
	WorkspaceID string `db:"workspace_id"`
	SubjectID   string `db:"subject_id"`
	KeyID       string `db:"key_id"`
	Rights      string `db:"rights"`
	CreatedBy   string `db:"created_by"`
	CreatedAt   Time   `db:"created_at"`
	ExpiresAt   Time   `db:"expires_at"`
	LastUsedAt  Time   `db:"last_used_at"`
	// ClientID is set for the grant of an MCP client. Exchanges counts its uses of a code or a refresh token.
	ClientID  string `db:"client_id"`
	Exchanges int64  `db:"exchanges"`
	// KeptBy is the admin who took the token over when its maker left.
	KeptBy     string `db:"kept_by"`
	Automation string
	OwnerID    string
	OwnerEmail string
}

var selectTokens = "SELECT " + columns[Token]("t.") + `, coalesce(a.label, '') AS automation,
	coalesce(a.owner_id, '') AS ownerid, coalesce(p.email, '') AS owneremail
	FROM tokens t LEFT JOIN automations a ON a.id = t.subject_id LEFT JOIN people p ON p.id = a.owner_id WHERE `

// PutToken writes a token.
func (tx *Tx) PutToken(ctx context.Context, t Token) error { return put(ctx, tx, "tokens", "id", t) }

// Token reads one by its id.
func (q *Queries) Token(ctx context.Context, id string) (Token, error) {
	return one[Token](ctx, q, selectTokens+"t.id = ?", id)
}

// AutomationTokens lists the tokens of a workspace's automations, newest first.
func (q *Queries) AutomationTokens(ctx context.Context, workspaceID string) ([]Token, error) {
	return all[Token](ctx, q, selectTokens+"a.workspace_id = ? ORDER BY t.created_at DESC, t.id", workspaceID)
}

// DeleteToken revokes a token.
func (tx *Tx) DeleteToken(ctx context.Context, id string) error {
	return tx.run(ctx, "DELETE FROM tokens WHERE id = ?", id)
}

// DeleteGuestTokens revokes the guests' tokens that an admin's address or an application's token made,
// and returns whose they were.
func (tx *Tx) DeleteGuestTokens(ctx context.Context, workspaceID, maker string) ([]string, error) {
	return all[string](ctx, &tx.Queries, `DELETE FROM tokens WHERE workspace_id = ? AND created_by = ?
		AND subject_id IN (SELECT person_id FROM members WHERE workspace_id = ? AND guest_name <> '')
		RETURNING subject_id`, workspaceID, maker, workspaceID)
}

// DeleteOwnerTokens revokes a person's tokens that never expire, which are those of data folders.
func (tx *Tx) DeleteOwnerTokens(ctx context.Context, personID string) error {
	return tx.run(ctx, "DELETE FROM tokens WHERE subject_id = ? AND expires_at = 0", personID)
}

// SignOut revokes a person's tokens but one, and the links that would let someone in as them.
// A token that never expires is the one in the data folder, and stays.
func (tx *Tx) SignOut(ctx context.Context, personID, keep string) error {
	if err := tx.run(ctx, "DELETE FROM links WHERE person_id = ? AND purpose <> 'invite'", personID); err != nil {
		return err
	}
	return tx.run(ctx, "DELETE FROM tokens WHERE subject_id = ? AND id <> ? AND expires_at > 0", personID, keep)
}

// MarkTokenUsed notes when a token was last used.
func (tx *Tx) MarkTokenUsed(ctx context.Context, id string, at Time) error {
	return tx.run(ctx, "UPDATE tokens SET last_used_at = ? WHERE id = ? AND last_used_at < ?", at, id, at)
}

// Link is a single-use code, stored under its hash. It dies with PersonID's membership.
type Link struct {
	ID          string `db:"id"`
	WorkspaceID string `db:"workspace_id"`
	Purpose     string `db:"purpose"`
	PersonID    string `db:"person_id"`
	Content     []byte `db:"content"`
	ExpiresAt   Time   `db:"expires_at"`
}

func (l *Link) sealed() (string, *[]byte) { return "links/" + l.ID, &l.Content }

// PutLink writes a link.
func (tx *Tx) PutLink(ctx context.Context, l Link) error { return put(ctx, tx, "links", "id", l) }

// Link reads a link that has not expired.
func (q *Queries) Link(ctx context.Context, id, purpose string) (Link, error) {
	return one[Link](ctx, q, selectFrom[Link]("links")+
		"WHERE id = ? AND purpose = ? AND expires_at > ?", id, purpose, Now())
}

// Links lists a workspace's live links of one purpose.
func (q *Queries) Links(ctx context.Context, workspaceID, purpose string) ([]Link, error) {
	return all[Link](ctx, q, selectFrom[Link]("links")+
		"WHERE workspace_id = ? AND purpose = ? AND expires_at > ? ORDER BY expires_at", workspaceID, purpose, Now())
}

// TakeLink reads a link and removes it, so that of any who race only one gets it.
func (tx *Tx) TakeLink(ctx context.Context, id, purpose string) (Link, error) {
	return one[Link](ctx, &tx.Queries,
		"DELETE FROM links WHERE id = ? AND purpose = ? AND expires_at > ? RETURNING "+columns[Link](""), id, purpose, Now())
}
