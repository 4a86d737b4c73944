package access

import "github.com/errand-run/errand/internal/budget"

// Holder is whose share of the server the caller's requests take.
func (c *Caller) Holder() budget.Holder {
	holder := budget.Holder{Caller: c.Key, Owner: c.Owner(), Workspace: c.WorkspaceID}
	if c.UserClaimed || c.IsAgent() { // or each new name would bring a new share
		holder.Caller = c.ID
	}
	return holder
}

// FileKey is what the caller's files belong to. An agent has the same ones with and without Errand-User.
func (c *Caller) FileKey() string {
	if c.IsAgent() {
		return c.WorkspaceID + "/" + c.ID + "/"
	}
	return c.Key
}

// Owner is the same for a person and all their agents, and for an automation whomever it acts for.
func (c *Caller) Owner() string {
	if c.IsAgent() {
		return c.UserID
	}
	return c.ID
}
