package connection

import (
	"context"
	"strings"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/store"
)

// ConsentToAgent gives one of the caller's own agents several consents on a connection, in one change.
// Each names a tool by its own name, or all with *. The agent's tokens that were made before tokensFrom gain nothing.
func (s *Service) ConsentToAgent(
	ctx context.Context, caller *access.Caller, c *Connection, agentID string, tokensFrom store.Time,
	asked ...NewConsent,
) error {
	if !caller.ActsAs(c.OwnerID) {
		return ErrNotFound
	}
	session, err := s.Open(c)
	if err != nil {
		return err
	}
	target := string(c.Fingerprint(session))
	_, err = s.edit(ctx, c, func(ctx context.Context, tx *store.Tx, c *Connection) error {
		agent, err := tx.AutomationFor(ctx, c.WorkspaceID, c.OwnerID, agentID)
		if err != nil {
			return access.OrNotFound(err, "Agent not found. It may have been ended just now.")
		}
		names := make([]string, len(asked))
		for i, consent := range asked {
			names[i] = consent.storedTool()
			row := store.Consent{
				ID: store.NewID("cns"), ConnectionID: c.ID, AutomationID: agent.ID, Tool: names[i], Target: target,
				CreatedAt: store.Now(), TokensFrom: tokensFrom,
			}
			for _, given := range c.consents { // nor do they lose what they have
				if given.AutomationID == agent.ID && given.Tool == row.Tool && s.holds(c, given) {
					row.TokensFrom = min(row.TokensFrom, given.TokensFrom)
				}
			}
			if err := tx.PutConsent(ctx, row); err != nil {
				return err
			}
		}
		return caller.Audit(ctx, tx, "consent.grant", c.Name+"."+strings.Join(names, ","), agent.Name)
	})
	return err
}
