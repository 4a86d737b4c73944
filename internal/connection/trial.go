package connection

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/tool"
)

// tryChange refuses a change whose credentials should not replace those of the connection. It saves nothing.
func (s *Service) tryChange(ctx context.Context, caller *access.Caller, of *Connection, change Change) error {
	// A check reads the stored API description, so it says nothing of a change that brings another.
	if change.Untried || change.Credentials == nil || isEmpty(change.Credentials) || change.Files != nil {
		return nil
	}
	c := *of
	if _, err := c.take(change); err != nil {
		return err
	}
	if err := s.Access.Admit(caller); err != nil {
		return err
	}
	c.content = of.content
	c.content.ByAdmin = caller.IsAdmin() || !c.IsPersonal()
	if change.Settings != nil {
		c.content.Settings = change.Settings
	}
	return s.try(ctx, &c, change.Settings, change.Credentials)
}

// try refuses credentials that the service turns down. Those that would replace credentials which may
// still be good must pass the whole check, since the old ones cannot be read back.
func (s *Service) try(ctx context.Context, of *Connection, newSettings, credentials jsontext.Value) error {
	c := *of
	c.content.Credentials, c.content.Grant = credentials, nil
	if err := (&reader{Service: s, q: &s.Store.Queries}).resolve(ctx, &c); err != nil {
		return err
	}
	if err := s.validate(&c, newSettings, credentials); err != nil {
		return err
	}
	// An app can be tried only by signing in.
	if c.awaitsSignIn() {
		return nil
	}
	health, _ := of.Health()
	mayBeGood := of.hasCredentials() && of.Status() == StatusActive && health != HealthRefused
	switch found := s.examine(&c).health; {
	case found.Code == tool.CodeUnauthorized:
		return tool.InvalidField("", "%s did not accept that, so nothing was changed. %s", c.connector.Title, found.Reason)
	case found.Code != "" && mayBeGood:
		return tool.InvalidField("", "The check of these credentials failed, so the stored ones stay. %s", found.Reason)
	}
	return nil
}
