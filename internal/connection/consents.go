package connection

import (
	"context"
	"slices"
	"time"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// NewConsent names an automation and one tool.
type NewConsent struct {
	Automation string `json:"automation"`
	Tool       string `json:"tool"`
}

// Consent lets an automation run one tool of a personal connection.
type Consent struct {
	ID         string    `json:"id"`
	Automation string    `json:"automation"`
	Tool       string    `json:"tool"`
	CreatedAt  time.Time `json:"createdAt"`
}

func consentOf(row store.Consent) Consent {
	return Consent{row.ID, row.Automation, row.Tool, row.CreatedAt.UTC()}
}

// Consented reports whether the owner lets the automation run the tool on the connection as it is now.
func (s *Service) Consented(c *Connection, automationID, name string) bool {
	i := slices.IndexFunc(c.consents, func(consent store.Consent) bool { return consent.AutomationID == automationID && consent.Tool == name })
	if i < 0 {
		return false
	}
	session, err := s.Open(c)
	return err == nil && Fingerprint(c.consents[i].Target).Holds(c.Fingerprint(session))
}

// voidConsents removes the consents that were given for another target or account.
func (s *Service) voidConsents(ctx context.Context, tx *store.Tx, c *Connection) error {
	for _, consent := range c.consents {
		// While the service cannot be asked, the account may yet prove the same.
		if s.Consented(c, consent.AutomationID, consent.Tool) || c.health().Code == tool.CodeUnauthorized {
			continue
		}
		if err := tx.DeleteConsent(ctx, consent.ID); err != nil {
			return err
		}
		if err := access.Server(c.WorkspaceID, "").Audit(ctx, tx, "consent.void", c.Name+"."+consent.Tool, consent.Automation+": the connection points at another target or account"); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) own(ctx context.Context, caller *access.Caller, ref string) (*Connection, error) {
	c, err := s.Managed(ctx, caller, ref)
	if err == nil && !c.IsPersonal() {
		return nil, tool.InvalidField("", "Consents are for personal connections. An automation reaches a team connection by the tools on its token.")
	}
	return c, err
}

// Consents lists what the owner has allowed.
func (s *Service) Consents(ctx context.Context, caller *access.Caller, ref string) ([]Consent, error) {
	c, err := s.own(ctx, caller, ref)
	if err != nil {
		return nil, err
	}
	list := []Consent{}
	for _, row := range c.consents {
		if s.Consented(c, row.AutomationID, row.Tool) {
			list = append(list, consentOf(row))
		}
	}
	return list, nil
}

// Consent lets an automation run one tool, for as long as the connection keeps its target and account.
func (s *Service) Consent(ctx context.Context, caller *access.Caller, ref string, asked NewConsent) (Consent, error) {
	c, err := s.own(ctx, caller, ref)
	if err == nil {
		err = c.Ready()
	}
	if err == nil {
		c, err = s.Listed(ctx, c)
	}
	if err != nil {
		return Consent{}, err
	}
	definitions, err := s.Definitions(ctx, c)
	if err != nil {
		return Consent{}, err
	}
	i := slices.IndexFunc(definitions, func(d *tool.Definition) bool {
		return slices.Contains([]string{d.Name, c.Name + "." + d.Name, c.ID + "." + d.Name}, asked.Tool)
	})
	if i < 0 {
		return Consent{}, tool.NotFound(c.Name, asked.Tool, nil)
	}
	session, err := s.Open(c)
	if err != nil {
		return Consent{}, err
	}
	row := store.Consent{ID: store.NewID("cns"), ConnectionID: c.ID, Tool: definitions[i].Name, Target: string(c.Fingerprint(session)), CreatedAt: store.Now()}
	_, err = s.edit(ctx, c, func(ctx context.Context, tx *store.Tx, c *Connection) error {
		automation, err := tx.Automation(ctx, c.WorkspaceID, asked.Automation)
		if err != nil {
			return access.OrNotFound(err, "Automation not found. It exists from its first token on.")
		}
		row.AutomationID, row.Automation = automation.ID, automation.Name
		if err := tx.PutConsent(ctx, row); err != nil {
			return err
		}
		return caller.Audit(ctx, tx, "consent.grant", c.Name+"."+row.Tool, automation.Name)
	})
	return consentOf(row), err
}

// Withdraw ends a consent from the next call on.
func (s *Service) Withdraw(ctx context.Context, caller *access.Caller, ref, id string) error {
	c, err := s.own(ctx, caller, ref)
	if err != nil {
		return err
	}
	_, err = s.edit(ctx, c, func(ctx context.Context, tx *store.Tx, c *Connection) error {
		i := slices.IndexFunc(c.consents, func(consent store.Consent) bool { return consent.ID == id })
		if i < 0 {
			return tool.Errorf(tool.CodeNotFound, "Consent not found.")
		}
		return withdraw(ctx, tx, caller, c, c.consents[i])
	})
	return err
}

func withdraw(ctx context.Context, tx *store.Tx, caller *access.Caller, c *Connection, consent store.Consent) error {
	if err := tx.DeleteConsent(ctx, consent.ID); err != nil {
		return err
	}
	return caller.Audit(ctx, tx, "consent.withdraw", c.Name+"."+consent.Tool, consent.Automation)
}
