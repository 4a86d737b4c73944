package store

import (
	"context"
	"sync/atomic"
	"time"
)

// presenceLife is how long one heartbeat keeps a node's calls its own, with a margin for clocks that drift.
const presenceLife = deadAfter - time.Second

// Presence is a stretch of time in which no other node can have taken this one for dead. Once over, it stays over.
// A nil Presence never ends.
type Presence struct{ until atomic.Pointer[time.Time] }

// Lasts reports whether the calls that began in this stretch are still this node's.
func (p *Presence) Lasts() bool { return p == nil || !Passed(*p.until.Load()) }

// Passed reports whether a moment has passed by either clock, since the monotonic one stops while a machine sleeps.
func Passed(moment time.Time) bool {
	now := time.Now()
	return now.After(moment) || now.Round(0).After(moment.Round(0))
}

// Presence is the current stretch. It is nil if the store is not shared.
func (s *Store) Presence(ctx context.Context) (*Presence, error) {
	if !s.postgres {
		return nil, nil
	}
	if current := s.node.presence.Load(); current != nil && current.Lasts() {
		return current, nil
	}
	err := s.Heartbeat(ctx)
	return s.node.presence.Load(), err
}

// heard notes a heartbeat that began at that time and reached the database.
func (n *node) heard(began time.Time) {
	until := began.Add(presenceLife)
	current := n.presence.Load()
	if current != nil && current.Lasts() {
		if until.After(*current.until.Load()) {
			current.until.Store(&until)
		}
		return
	}
	next := new(Presence)
	next.until.Store(&until)
	n.presence.CompareAndSwap(current, next)
}
