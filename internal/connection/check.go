package connection

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

const (
	checkTimeout = 90 * time.Second
	// checkWait is how long a save waits for its check, which then goes on alone.
	checkWait = 10 * time.Second
	// checkPause is the least time between the checks that calls cause.
	checkPause     = time.Second
	maxReasonBytes = 2 << 10
)

// finding is what a service said of a connection.
type finding struct {
	health  health
	listing *tool.Listing
	// unproven is true if the check had no request with which to try the credentials.
	unproven bool
}

// errStale undoes the storing of a finding about a connection that has changed since.
var errStale = errors.New("the connection has changed")

// check proves the credentials, lists the tools, and stores what it found. It waits at most so long.
func (s *Service) check(ctx context.Context, c *Connection, wait time.Duration) (*Connection, error) {
	if c.Status() != StatusActive || !s.Runs(c.Connector) {
		return c, nil
	}
	done := s.checks.DoChan(c.checkKey(), func() (any, error) {
		defer func() { s.checkedAt.Store(c.checkKey(), time.Now()) }()
		return nil, s.note(s.closing, c, s.examine(c))
	})
	select {
	case outcome := <-done:
		if outcome.Err != nil {
			return nil, outcome.Err
		}
	case <-time.After(wait):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return s.reload(ctx, c)
}

// checkKey tells checks apart. Two environments with equal values still store a finding each.
func (c *Connection) checkKey() string { return c.configuration + " " + c.Environment() }

func (s *Service) recheck(ctx context.Context, c *Connection) (*Connection, error) {
	stored, _ := s.checkedAt.Load(c.checkKey())
	if last, _ := stored.(time.Time); time.Since(last) < checkPause {
		return s.reload(ctx, c)
	}
	return s.check(ctx, c, tool.ConnectionTimeout)
}

func (s *Service) examine(c *Connection) finding {
	ctx, cancel := context.WithTimeout(s.closing, checkTimeout)
	defer cancel()
	found := finding{health: health{For: c.configuration, Account: c.Account()}}
	session, err := s.Open(c)
	if err == nil {
		found.unproven = session.Test == nil
		if err = s.withToken(ctx, c, session, func(token string) error { return s.ask(ctx, c, session, token, &found) }); err != nil {
			err = Masked(err, session.masker())
		}
	}
	if err != nil {
		fault := Masked(err, nil)
		found.health.Code, found.health.Reason = fault.Code, tool.Cut(fault.Message, maxReasonBytes)
	}
	return found
}

func (s *Service) ask(ctx context.Context, c *Connection, session *Session, accessToken string, found *finding) (err error) {
	// This runs outside any request, on what a stranger's server sent.
	defer func() {
		if cause := recover(); cause != nil {
			s.Log.Error("a check panicked", "connection", c.ID, "panic", session.Mask.Text(fmt.Sprint(cause)), "stack", string(debug.Stack()))
			err = errors.New("Errand could not read the service's answer; its log has the details")
		}
	}()
	if session.Discover != nil {
		from := tool.Discovery{AccessToken: accessToken}
		if c.DocumentID != "" {
			document, err := s.Store.Document(ctx, c.DocumentID)
			if err == nil {
				err = json.Unmarshal(document, &from.Files)
			}
			if err != nil {
				return err
			}
		}
		listing, err := session.Discover(ctx, from)
		if err == nil {
			found.listing = &listing
		}
		return err
	}
	if session.Test == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, tool.ConnectionTimeout)
	defer cancel()
	account, err := session.Test(ctx, accessToken)
	if err == nil {
		found.health.Account = tool.Cut(session.masker().Text(account), 200)
	}
	return err
}

// note stores a finding, unless it is no news or the connection has changed meanwhile.
func (s *Service) note(ctx context.Context, examined *Connection, found finding) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	update, err := s.compare(ctx, examined, found.listing)
	if err == nil && examined.environment != nil {
		return s.noteInEnvironment(ctx, examined, found.health, update)
	}
	// A check that passed without trying the credentials says less than the last call did.
	overrules := examined.content.LastCall != lastCall{} && (found.health.Code != "" || !found.unproven)
	if err != nil || update == nil && found.health == examined.content.Health && !overrules {
		return err
	}
	_, err = s.edit(ctx, examined, func(ctx context.Context, tx *store.Tx, c *Connection) error {
		if c.configuration != examined.configuration || c.ListingID != examined.ListingID {
			return errStale
		}
		c.content.Health = found.health
		if overrules {
			c.content.LastCall = lastCall{}
		}
		if update != nil {
			if err := update.apply(ctx, tx, c); err != nil {
				return err
			}
		}
		return s.reviewConsents(ctx, tx, c)
	})
	if errors.Is(err, errStale) {
		return nil
	}
	return err
}

// CheckChanged checks those of the connections whose configuration has not been checked yet, or whose last check failed.
func (s *Service) CheckChanged(ctx context.Context, connections []*Connection) error {
	var group errgroup.Group
	group.SetLimit(16)
	deadline := time.Now().Add(checkWait)
	for _, c := range connections {
		unchecked := c.content.Health.For != c.configuration
		if unchecked || c.content.Health.Code != "" {
			group.Go(func() error {
				wait := time.Until(deadline)
				if !unchecked {
					wait = min(wait, time.Second) // a service that hangs must not slow every save
				}
				_, err := s.check(ctx, c, wait)
				return err
			})
		}
	}
	return group.Wait()
}

// Rediscover lists the tools of every remote MCP server again.
// elsewhere gives a connection as its other environments have it.
func (s *Service) Rediscover(
	ctx context.Context, elsewhere func(context.Context, *Connection) ([]*Connection, error),
) error {
	for _, connector := range s.remoteMCPConnectors() {
		if err := s.rediscover(ctx, connector, elsewhere); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) rediscover(
	ctx context.Context, connector string, elsewhere func(context.Context, *Connection) ([]*Connection, error),
) error {
	var group errgroup.Group
	group.SetLimit(4)
	defer group.Wait() //nolint:errcheck // the checks log their own errors
	for after := ""; ctx.Err() == nil; {
		rows, err := s.Store.ConnectionsTo(ctx, connector, after, 100)
		if err != nil || len(rows) == 0 {
			return err
		}
		for _, row := range rows {
			after = row.ID
			group.Go(func() error {
				c, err := s.reload(ctx, &Connection{Connection: row})
				var others []*Connection
				if err == nil {
					others, err = elsewhere(ctx, c)
					for _, each := range append(others, c) {
						_, checkErr := s.check(ctx, each, checkWait)
						err = errors.Join(err, checkErr)
					}
				}
				if err != nil && ctx.Err() == nil {
					s.Log.Warn("discovery failed", "connection", row.ID, "error", err)
				}
				return nil
			})
		}
	}
	return ctx.Err()
}
