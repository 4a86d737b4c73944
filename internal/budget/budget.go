// Package budget shares out what the server has only so much of: memory, and places for calls under way.
//
// Nobody has a fixed share. Each may hold a multiple of what is still free, so a lone caller gets much,
// and some is always left for the next.
package budget

import (
	"errors"
	"sync"
)

// ErrExhausted reports that the holder has used up its share.
var ErrExhausted = errors.New("the server is short of memory for this caller; try again shortly")

// Holder is whom a lease counts against. Requests without a caller share the zero Holder.
type Holder struct {
	// Caller is one token or person, and for an application one of its users.
	Caller string
	// Owner is the person or application behind one or more callers.
	Owner     string
	Workspace string
	// Depth is how far inside other calls this one is made. Each level doubles its shares, so that calls
	// which have used up theirs still leave room for the calls that they wait for.
	Depth int
}

// multiples say how many times what is free a caller, an owner and a workspace may hold.
type multiples [3]int64

// New work is admitted only up to half of the budget, so that a caller's work under way still has room to grow.
var (
	toAdmit = multiples{1, 4, 8}
	toGrow  = multiples{2, 4, 8}
)

// account is what one caller, owner or workspace holds.
type account struct {
	key    string
	held   int64
	leases int
}

// Budget is an amount that all calls share. It is safe for concurrent use.
type Budget struct {
	mu       sync.Mutex
	free     int64
	accounts [len(multiples{})]map[string]*account
	// freed, if anyone waits, is closed when something is given back.
	freed chan struct{}
}

// New makes a budget of that amount.
func New(limit int64) *Budget {
	b := &Budget{free: limit}
	for level := range b.accounts {
		b.accounts[level] = map[string]*account{}
	}
	return b
}

// Free is what is left. It is negative while answers to writes are larger than their room.
func (b *Budget) Free() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.free
}

// Lease starts the account of a request whose caller is not known yet.
func (b *Budget) Lease() *Lease { return b.LeaseFor(Holder{}) }

// LeaseFor starts an account that counts against a holder.
func (b *Budget) LeaseFor(holder Holder) *Lease { return &Lease{budget: b, holder: holder} }

// The methods below need the lock.

func (b *Budget) open(l *Lease) {
	if l.accounts[0] != nil {
		return
	}
	for level, key := range [...]string{l.holder.Caller, l.holder.Owner, l.holder.Workspace} {
		a := b.accounts[level][key]
		if a == nil {
			a = &account{key: key}
			b.accounts[level][key] = a
		}
		a.leases++
		l.accounts[level] = a
	}
}

func (b *Budget) close(l *Lease) {
	if l.accounts[0] == nil {
		return
	}
	b.add(l, -l.held)
	for level, a := range l.accounts {
		a.leases--
		if a.leases == 0 {
			delete(b.accounts[level], a.key)
		}
		l.accounts[level] = nil
	}
}

// take adds to a lease, unless that is more than is free or than one of its shares allows.
func (b *Budget) take(l *Lease, amount int64, shares multiples) bool {
	b.open(l)
	if amount > b.free {
		return false
	}
	for level, a := range l.accounts {
		if (a.held+amount-1)/(shares[level]<<l.holder.Depth) >= b.free {
			return false
		}
	}
	b.add(l, amount)
	return true
}

func (b *Budget) add(l *Lease, amount int64) {
	b.open(l)
	b.free -= amount
	l.held += amount
	for _, a := range l.accounts {
		a.held += amount
	}
	if amount < 0 && b.freed != nil {
		close(b.freed)
		b.freed = nil
	}
}
