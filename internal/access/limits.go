package access

import (
	"sync"
	"time"

	"github.com/errand-run/errand/internal/tool"
)

const (
	// poolFactor is how many callers' worth a pool may use: an application's users, or one person's agents.
	poolFactor = 10
	// mostWaits is how many requests of one caller may wait for an execution at once.
	mostWaits = 200
)

// share names what a caller's use is counted against. pool is empty for a caller who is in none.
type share struct{ own, pool string }

// pooledRate limits each caller, and each pool of callers.
type pooledRate struct {
	// what is the plural that a refusal uses.
	what      string
	own, pool *buckets
}

func newPooledRate(what string, perSecond, burst float64) pooledRate {
	return pooledRate{what, newBuckets(perSecond, burst), newBuckets(poolFactor*perSecond, poolFactor*burst)}
}

func (r pooledRate) admit(caller share) error {
	if wait := r.own.take(caller.own); wait > 0 {
		return r.refusal(r.own, "", wait)
	}
	if caller.pool == "" {
		return nil
	}
	if wait := r.pool.take(caller.pool); wait > 0 {
		return r.refusal(r.pool, " for all of an automation's users, or a person's agents, together", wait)
	}
	return nil
}

func (r pooledRate) refusal(limit *buckets, whose string, wait time.Duration) error {
	refusal := tool.Errorf(tool.CodeRateLimited,
		"Too many %s: the limit is %g a second%s. Wait as Retry-After says, or raise the server's --rate-limit.",
		r.what, limit.perSecond, whose)
	refusal.RetryAfter = wait
	return refusal
}

// limits are counted by each node for itself.
type limits struct {
	calls, changes pooledRate
	passwords      passwordTries
	// strangers are network addresses that change something without having signed in.
	strangers *buckets

	mu    sync.Mutex
	waits map[string]int
}

func newLimits(callsPerSecond float64) *limits {
	const leastChangesAtOnce = 30 // setting up takes a few, however low the limit of calls is
	return &limits{
		calls:     newPooledRate("calls", callsPerSecond, 2*callsPerSecond),
		changes:   newPooledRate("changes", callsPerSecond/10, max(callsPerSecond/2, leastChangesAtOnce)),
		strangers: newBuckets(1, 100),
		passwords: newPasswordTries(),
		waits:     map[string]int{},
	}
}

func (l *limits) sweep() {
	for _, b := range []*buckets{
		l.calls.own, l.calls.pool, l.changes.own, l.changes.pool, l.strangers,
		l.passwords.byAddress, l.passwords.byPair, l.passwords.byAccount,
	} {
		b.sweep()
	}
}

// Admit counts one call against the caller's rate.
func (s *Service) Admit(caller *Caller) error { return s.limits.calls.admit(caller.share) }

// AdmitChange counts one change against the caller's rate. Changes have a lower limit than calls, since they run one
// at a time for the whole server and each leaves an audit entry.
func (s *Service) AdmitChange(caller *Caller) error {
	switch trusted := s.Trusts(caller.WorkspaceID); {
	case trusted && caller.IsAdmin():
		return nil
	case trusted && caller.Kind == KindAutomation && caller.UserID == "": // it signs in all its guests
		return s.Admit(caller)
	}
	return s.limits.changes.admit(caller.share)
}

// AdmitStranger counts one change by someone who has not signed in against their network address.
func (s *Service) AdmitStranger(address string) error {
	wait := s.limits.strangers.take(address)
	if wait == 0 {
		return nil
	}
	refusal := tool.Errorf(tool.CodeRateLimited, "Too many requests from this address. Try again in a moment.")
	refusal.RetryAfter = wait
	return refusal
}

// AdmitWait counts a request that waits for an execution, until release is called.
func (s *Service) AdmitWait(caller *Caller) (release func(), err error) {
	l, share := s.limits, caller.share
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waits[share.own] >= mostWaits || l.waits[share.pool] >= poolFactor*mostWaits {
		refusal := tool.Errorf(tool.CodeRateLimited, "Too many requests wait for executions: one caller may have %d. "+
			"Let some end, or read without waiting.", mostWaits)
		refusal.RetryAfter = time.Second
		return nil, refusal
	}
	l.addWaits(share, 1)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.addWaits(share, -1)
	}, nil
}

func (l *limits) addWaits(share share, count int) {
	for _, key := range [...]string{share.own, share.pool} {
		l.waits[key] += count
		if l.waits[key] == 0 || key == "" {
			delete(l.waits, key)
		}
	}
}
