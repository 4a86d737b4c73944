package store

import "context"

// Group is a named set of a workspace's people.
type Group struct {
	WorkspaceID string `db:"workspace_id"`
	Name        string `db:"name"`
	// Issuer is the identity provider that fills the group. It is empty if admins do.
	Issuer string `db:"issuer"`
}

// GroupMember is an address in a group. Its person may join the workspace later.
type GroupMember struct {
	WorkspaceID string `db:"workspace_id"`
	Group       string `db:"group_name"`
	Email       string `db:"email"`
}

// PutGroup writes a group, and leaves its members as they are.
func (tx *Tx) PutGroup(ctx context.Context, g Group) error {
	return put(ctx, tx, "people_groups", "workspace_id, name", g)
}

// Group reads one by its name.
func (q *Queries) Group(ctx context.Context, workspaceID, name string) (Group, error) {
	return one[Group](ctx, q, selectFrom[Group]("people_groups")+"WHERE workspace_id = ? AND name = ?", workspaceID, name)
}

// Groups lists a workspace's groups by name.
func (q *Queries) Groups(ctx context.Context, workspaceID string) ([]Group, error) {
	return all[Group](ctx, q, selectFrom[Group]("people_groups")+"WHERE workspace_id = ? ORDER BY name", workspaceID)
}

// DeleteGroup removes a group with its list of members.
func (tx *Tx) DeleteGroup(ctx context.Context, workspaceID, name string) error {
	return tx.run(ctx, "DELETE FROM people_groups WHERE workspace_id = ? AND name = ?", workspaceID, name)
}

// PutGroupMember adds an address to a group.
func (tx *Tx) PutGroupMember(ctx context.Context, m GroupMember) error {
	return put(ctx, tx, "group_members", "workspace_id, group_name, email", m)
}

// DeleteGroupMember takes an address out of a group.
func (tx *Tx) DeleteGroupMember(ctx context.Context, m GroupMember) error {
	return tx.run(ctx, "DELETE FROM group_members WHERE workspace_id = ? AND group_name = ? AND email = ?",
		m.WorkspaceID, m.Group, m.Email)
}

// GroupMembers lists the addresses in a group.
func (q *Queries) GroupMembers(ctx context.Context, workspaceID, name string) ([]string, error) {
	return all[string](ctx, q, "SELECT email FROM group_members WHERE workspace_id = ? AND group_name = ? ORDER BY email",
		workspaceID, name)
}

// GroupsOf lists the names of the groups that hold an address.
func (q *Queries) GroupsOf(ctx context.Context, workspaceID, email string) ([]string, error) {
	return all[string](ctx, q, "SELECT group_name FROM group_members WHERE workspace_id = ? AND email = ? ORDER BY 1",
		workspaceID, email)
}
