package access

import (
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// buckets holds one token bucket for each key. Only a full bucket is ever forgotten, so forgetting gives nothing back.
type buckets struct {
	perSecond float64
	burst     int
	byKey     sync.Map // string to *rate.Limiter
}

func newBuckets(perSecond, burst float64) *buckets {
	return &buckets{perSecond: perSecond, burst: int(min(math.Ceil(burst), math.MaxInt32))}
}

func (b *buckets) of(key string) *rate.Limiter {
	stored, found := b.byKey.Load(key)
	if !found {
		stored, _ = b.byKey.LoadOrStore(key, rate.NewLimiter(rate.Limit(b.perSecond), b.burst))
	}
	limiter, _ := stored.(*rate.Limiter)
	return limiter
}

// take uses up one token. If there is none, it says how long to wait.
func (b *buckets) take(key string) (wait time.Duration) {
	limiter := b.of(key)
	if limiter.Allow() {
		return 0
	}
	return max(time.Duration((1-limiter.Tokens())/b.perSecond*float64(time.Second)), time.Millisecond)
}

// sweep forgets the buckets that are full.
func (b *buckets) sweep() {
	b.byKey.Range(func(key, stored any) bool {
		if limiter, _ := stored.(*rate.Limiter); limiter.Tokens() >= float64(b.burst) {
			b.byKey.Delete(key)
		}
		return true
	})
}
