package budget

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// longestWait is how long new work waits for room before it is refused.
const longestWait = 5 * time.Second

// littleBytes is what an inner call always gets. Others that its code waits for may have taken all that is free.
const littleBytes = 16 << 10

// Lease is what one call holds. A nil Lease accounts for nothing.
type Lease struct {
	budget   *Budget
	borrowed atomic.Pointer[loan]

	// The budget's lock guards what follows.
	holder   Holder
	accounts [len(multiples{})]*account
	held     int64
	// spare is the part of held that Secure set aside and nothing uses yet.
	spare   int64
	secured bool
}

// For moves the lease to a holder, once a request's caller is known.
func (l *Lease) For(holder Holder) {
	b := l.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	held := l.held
	b.close(l)
	l.holder = holder
	if held > 0 {
		b.add(l, held)
	}
}

// Sibling starts another lease of the same holder, for something that ends sooner.
func (l *Lease) Sibling() *Lease {
	if l == nil {
		return nil
	}
	return l.budget.LeaseFor(l.holder)
}

// Inner starts the lease of a call that this one's code makes.
func (l *Lease) Inner() *Lease {
	inner := l.Sibling()
	if inner != nil {
		inner.holder.Depth++
	}
	return inner
}

// Grow takes more for work that is under way, or fails with ErrExhausted.
func (l *Lease) Grow(amount int64) error {
	if l == nil || amount <= 0 {
		return nil
	}
	b := l.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if l.secured || l.holder.Depth > 0 && l.held+amount <= littleBytes {
		fromSpare := min(amount, l.spare)
		l.spare -= fromSpare
		b.add(l, amount-fromSpare)
	} else if !b.take(l, amount, toGrow) {
		return ErrExhausted
	}
	return nil
}

// Shrink gives back some of what Grow took.
func (l *Lease) Shrink(amount int64) {
	if l == nil {
		return
	}
	l.budget.mu.Lock()
	defer l.budget.mu.Unlock()
	l.budget.add(l, -min(amount, l.held-l.spare))
}

// Admit takes an amount for new work, if there is room for that now.
func (l *Lease) Admit(amount int64) bool {
	l.budget.mu.Lock()
	defer l.budget.mu.Unlock()
	return l.budget.take(l, amount, toAdmit)
}

// Await is Admit that waits a while for room, and then fails with ErrExhausted.
func (l *Lease) Await(ctx context.Context, amount int64) error {
	if l == nil || l.Admit(amount) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	for {
		freed := l.budget.nextFreed()
		if l.Admit(amount) {
			return nil
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return ErrExhausted
		}
	}
}

func (b *Budget) nextFreed() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.freed == nil {
		b.freed = make(chan struct{})
	}
	return b.freed
}

// Secure waits for room for an answer that must not be lost. From then on Grow never fails.
func (l *Lease) Secure(ctx context.Context, amount int64) error {
	if err := l.Await(ctx, amount); err != nil || l == nil {
		return err
	}
	l.budget.mu.Lock()
	defer l.budget.mu.Unlock()
	l.spare += amount
	l.secured = true
	return nil
}

// ReturnSpare gives back what Secure set aside and the answer did not need.
func (l *Lease) ReturnSpare() {
	if l == nil {
		return
	}
	l.budget.mu.Lock()
	defer l.budget.mu.Unlock()
	l.budget.add(l, -l.spare)
	l.spare = 0
}

// Release gives everything back.
func (l *Lease) Release() {
	if l == nil {
		return
	}
	l.budget.mu.Lock()
	l.budget.close(l)
	l.spare, l.secured = 0, false
	l.budget.mu.Unlock()
	if due := l.borrowed.Swap(nil); due != nil {
		due.from.Put(due.buffer)
	}
}

type loan struct {
	from   *sync.Pool
	buffer any
}

// Borrow has Release put buffer back in its pool. It reports false if the lease holds another, as a call that
// reads several replies may.
func (l *Lease) Borrow(from *sync.Pool, buffer any) bool {
	return l != nil && l.borrowed.CompareAndSwap(nil, &loan{from, buffer})
}
