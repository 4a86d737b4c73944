package access

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"
)

func TestSweepingGivesNoPasswordTriesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limits := newLimits(100)
		tries := func() (allowed int) {
			for address := range 100 {
				if _, err := limits.passwords.count("ada@example.test", strconv.Itoa(address)); err == nil {
					allowed++
				}
			}
			return allowed
		}
		if got := tries(); got != 20 {
			t.Fatalf("%d tries at first, want 20", got)
		}
		for range 2 {
			time.Sleep(122 * time.Second)
			limits.sweep()
		}
		if got := tries(); got != 8 {
			t.Fatalf("%d tries after four minutes, want 8", got)
		}
		time.Sleep(time.Hour)
		limits.sweep()
		for key := range limits.passwords.byPair.byKey.Range {
			t.Fatalf("the full bucket %v was kept", key)
		}
	})
}

func TestAPoolHasTenCallersWorth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(nil, Options{RateLimit: 5})
		calls, waits := 0, 0
		for user := range 50 {
			caller := &Caller{share: share{own: strconv.Itoa(user), pool: "app"}}
			for range mostWaits + 1 {
				if s.Admit(caller) == nil {
					calls++
				}
				if _, err := s.AdmitWait(caller); err == nil {
					waits++
				}
			}
			if user == 0 && (calls != 10 || waits != mostWaits) {
				t.Fatalf("one user had %d calls and %d waits", calls, waits)
			}
		}
		if calls != 100 || waits != 10*mostWaits {
			t.Fatalf("the pool had %d calls and %d waits", calls, waits)
		}
		if err := s.Admit(&Caller{share: share{own: "another"}}); err != nil {
			t.Fatalf("a caller outside the pool: %v", err)
		}
	})
}
