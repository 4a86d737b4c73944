package connection

import (
	"context"
	"errors"
	"time"

	"golang.org/x/time/rate"

	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// Health is what Errand last saw of an active connection's service, in a check or in a call.
type Health string

// The kinds of health.
const (
	HealthOK        Health = "ok"
	HealthUnchecked Health = "unchecked"
	HealthFailing   Health = "failing"
	// HealthRefused means that the service turned the credentials down.
	HealthRefused Health = "refused"
)

// lastCall is a call that showed another health than the check before it.
type lastCall struct {
	// For is the configuration that the call used.
	For    string `json:"for"`
	Health Health `json:"health"`
}

// Health is worked out from the last check, unless a call has shown otherwise since. With it comes what is wrong.
func (c *Connection) Health() (Health, string) {
	switch call, check := c.content.LastCall, c.content.Health; {
	case call.For == c.configuration && call.Health == HealthRefused:
		return HealthRefused, "The service refused the credentials when a tool last ran."
	case call.For == c.configuration:
		return call.Health, ""
	case check.For != c.configuration:
		return HealthUnchecked, ""
	case check.Code == tool.CodeUnauthorized:
		return HealthRefused, check.Reason
	case check.Code != "":
		return HealthFailing, check.Reason
	}
	return HealthOK, ""
}

// works reports whether the connection can be used, as far as anyone knows.
func (c *Connection) works() bool {
	health, _ := c.Health()
	return c.Status() == StatusActive && (health == HealthOK || health == HealthUnchecked)
}

// newHealthLimit keeps a service that takes some calls and refuses others from causing a write with each.
func newHealthLimit() *rate.Limiter { return rate.NewLimiter(rate.Every(10*time.Second), 4) }

// noteCall stores what a call showed of the connection, if that is news.
func (s *Service) noteCall(ctx context.Context, c *Connection, session *Session, result tool.Result) {
	shown := lastCall{For: c.configuration, Health: HealthOK}
	if result.Unauthorized {
		shown.Health = HealthRefused
	} else if result.Status != tool.StatusSucceeded {
		return
	}
	if known, _ := c.Health(); c.environment != nil || known == shown.Health || !session.healthLimit.Allow() {
		return
	}
	_, err := s.edit(ctx, c, func(_ context.Context, _ *store.Tx, now *Connection) error {
		if now.configuration != shown.For {
			return errStale
		}
		now.content.LastCall = shown
		return nil
	})
	if err != nil && !errors.Is(err, errStale) && !errors.Is(err, ErrNotFound) {
		s.Log.Warn("a connection's health was not saved", "connection", c.ID, "error", err)
	}
}
