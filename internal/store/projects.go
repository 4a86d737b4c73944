package store

import "context"

// Project groups functions, API tools, variables and secrets.
type Project struct {
	ID          string `db:"id"`
	WorkspaceID string `db:"workspace_id"`
	Name        string `db:"name"`
	CreatedAt   Time   `db:"created_at"`
	// GivenID is the id in errand.yaml, which the project routes take for the name.
	GivenID string `db:"given_id"`
}

// PutProject writes a project.
func (tx *Tx) PutProject(ctx context.Context, p Project) error {
	return put(ctx, tx, "projects", "id", p)
}

// Project reads one by id or name.
func (q *Queries) Project(ctx context.Context, workspaceID, ref string) (Project, error) {
	return one[Project](ctx, q, selectFrom[Project]("projects")+
		"WHERE workspace_id = ? AND (id = ? OR name = ?) ORDER BY id = ? DESC LIMIT 1", workspaceID, ref, ref, ref)
}

// Projects lists a workspace's projects by name.
func (q *Queries) Projects(ctx context.Context, workspaceID string) ([]Project, error) {
	return all[Project](ctx, q, selectFrom[Project]("projects")+"WHERE workspace_id = ? ORDER BY name", workspaceID)
}

// Environment is one stage of a project. Published is its live release's number, or 0.
type Environment struct {
	ID        string `db:"id"`
	ProjectID string `db:"project_id"`
	Alias     string `db:"alias"`
	Published int64  `db:"published"`
	CreatedAt Time   `db:"created_at"`
}

// PutEnvironment writes an environment.
func (tx *Tx) PutEnvironment(ctx context.Context, e Environment) error {
	return put(ctx, tx, "environments", "id", e)
}

// Environments lists a project's environments, oldest first.
func (q *Queries) Environments(ctx context.Context, projectID string) ([]Environment, error) {
	return all[Environment](ctx, q, selectFrom[Environment]("environments")+
		"WHERE project_id = ? ORDER BY created_at, alias", projectID)
}

// Environment reads one by id or alias.
func (q *Queries) Environment(ctx context.Context, projectID, ref string) (Environment, error) {
	return one[Environment](ctx, q, selectFrom[Environment]("environments")+
		"WHERE project_id = ? AND (id = ? OR alias = ?)", projectID, ref, ref)
}

// DeleteEnvironment removes an environment with its releases and secret values.
func (tx *Tx) DeleteEnvironment(ctx context.Context, id string) error {
	return tx.run(ctx, "DELETE FROM environments WHERE id = ?", id)
}

// ReleaseHead is a release without its content. A new content always gets a new id.
type ReleaseHead struct {
	ID        string `db:"id"`
	Number    int64  `db:"number"`
	CreatedBy string `db:"created_by"`
	CreatedAt Time   `db:"created_at"`
}

// Release is the content of an environment at one time. Number 0 is the draft.
type Release struct {
	ID            string `db:"id"`
	EnvironmentID string `db:"environment_id"`
	Number        int64  `db:"number"`
	// Documents holds the ids of the documents that the content needs.
	Documents string `db:"documents"`
	CreatedBy string `db:"created_by"`
	CreatedAt Time   `db:"created_at"`
	Content   []byte `db:"content"`
}

func (r *Release) sealed() (string, *[]byte) { return "releases/" + r.ID, &r.Content }

// PutRelease writes a release in place of any with its number.
func (tx *Tx) PutRelease(ctx context.Context, r Release) error {
	return put(ctx, tx, "releases", "environment_id, number", r)
}

// Release reads one by its number.
func (q *Queries) Release(ctx context.Context, environmentID string, number int64) (Release, error) {
	return one[Release](ctx, q, selectFrom[Release]("releases")+
		"WHERE environment_id = ? AND number = ?", environmentID, number)
}

// Releases lists an environment's releases, newest first and the draft last.
func (q *Queries) Releases(ctx context.Context, environmentID string) ([]ReleaseHead, error) {
	return all[ReleaseHead](ctx, q, "SELECT id, number, created_by, created_at FROM releases WHERE environment_id = ? ORDER BY number DESC", environmentID)
}

// DeleteReleasesBefore removes the published releases with a lower number.
func (tx *Tx) DeleteReleasesBefore(ctx context.Context, environmentID string, number int64) error {
	return tx.run(ctx, "DELETE FROM releases WHERE environment_id = ? AND number > 0 AND number < ?", environmentID, number)
}

// Secret is a secret's value in one environment.
type Secret struct {
	ID            string `db:"id"`
	EnvironmentID string `db:"environment_id"`
	Name          string `db:"name"`
	UpdatedAt     Time   `db:"updated_at"`
	Value         []byte `db:"value"`
}

func (s *Secret) sealed() (string, *[]byte) { return "secrets/" + s.ID, &s.Value }

// PutSecret writes a value in place of any with its name.
func (tx *Tx) PutSecret(ctx context.Context, s Secret) error {
	return put(ctx, tx, "secrets", "environment_id, name", s)
}

// Secrets lists an environment's values by name.
func (q *Queries) Secrets(ctx context.Context, environmentID string) ([]Secret, error) {
	return all[Secret](ctx, q, selectFrom[Secret]("secrets")+"WHERE environment_id = ? ORDER BY name", environmentID)
}

// DeleteSecret removes a value, and reports whether there was one.
func (tx *Tx) DeleteSecret(ctx context.Context, environmentID, name string) (bool, error) {
	changed, err := tx.exec(ctx, "DELETE FROM secrets WHERE environment_id = ? AND name = ?", environmentID, Text(name))
	return changed > 0, err
}

// PutDocument stores content under an id that is its hash.
func (tx *Tx) PutDocument(ctx context.Context, id string, content []byte) error {
	return tx.run(ctx, "INSERT INTO documents (id, content) VALUES (?, ?) ON CONFLICT (id) DO NOTHING", id, content)
}

// Document reads a document's content.
func (q *Queries) Document(ctx context.Context, id string) ([]byte, error) {
	return one[[]byte](ctx, q, "SELECT content FROM documents WHERE id = ?", id)
}

// DeleteUnusedDocuments removes the documents that no release or connection needs.
func (tx *Tx) DeleteUnusedDocuments(ctx context.Context) error {
	return tx.run(ctx, `DELETE FROM documents WHERE id NOT IN (SELECT document_id FROM connections)
		AND NOT EXISTS (SELECT 1 FROM releases r WHERE r.documents LIKE '%' || documents.id || '%')`)
}
