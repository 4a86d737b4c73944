// Package access knows who is calling and what they may do: workspaces, people, guests,
// automations and their tokens. It decides on facts passed in, and knows no tool or connection.
package access

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/errand-run/errand/internal/sso"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// Options are the operator's.
type Options struct {
	// RateLimit is the calls a second of each caller. Twice as many may come at once.
	RateLimit float64
	// PublicURL is where people reach the server, without a final slash.
	PublicURL string
	// AccessTokenLife is how long an MCP client's access token lasts.
	AccessTokenLife time.Duration
	// Provider is nil without single sign-on. MaxAge is how long its word that it accepts a person holds.
	Provider    *sso.Provider
	MaxAge      time.Duration
	NoPasswords bool
	// OwnerTokenFile receives the first owner's token.
	OwnerTokenFile string
}

// Service is safe for concurrent use.
type Service struct {
	// AfterRemoval, if set, runs once a person is removed. It is set before the server serves.
	AfterRemoval func(context.Context)
	// MustNotNeedGroup refuses the removal of a workspace's group that rules rest on. It is set then too.
	MustNotNeedGroup func(ctx context.Context, workspaceID, group string) error

	store   *store.Store
	options Options
	// first is the oldest workspace, whose owners operate the server.
	first   string
	trusted []string

	callers  store.Cache[Credentials, *Caller]
	standing store.Cache[standingKey, *Caller]
	keys     store.Cache[struct{}, []store.SigningKey]
	limits   *limits
	// hashing bounds the memory that password hashes take at once.
	hashing chan struct{}
	// renewing lets one renewal of the owner's token file run at a time.
	renewing sync.Mutex
}

// New makes the service. A server calls Start before anything else.
func New(db *store.Store, options Options) *Service {
	return &Service{store: db, options: options, limits: newLimits(options.RateLimit), hashing: make(chan struct{}, 2)}
}

// URL is the public address of a path.
func (s *Service) URL(path string) string { return s.options.PublicURL + path }

// Sweep forgets the callers that were idle since the last Sweep.
func (s *Service) Sweep() {
	s.callers.Sweep()
	s.standing.Sweep()
	s.limits.sweep()
}

// OrNotFound turns the store's ErrNotFound into a refusal, and passes any other error on.
func OrNotFound(err error, format string, args ...any) error {
	if errors.Is(err, store.ErrNotFound) {
		return tool.Errorf(tool.CodeNotFound, format, args...)
	}
	return err
}

func forbidden(format string, args ...any) error {
	return tool.Errorf(tool.CodeForbidden, format, args...)
}

func findMember(ctx context.Context, q *store.Queries, caller *Caller, ref string) (store.Member, error) {
	member, err := q.Member(ctx, caller.WorkspaceID, normalEmail(ref))
	return member, OrNotFound(err, "No person in this workspace has that id or email.")
}
