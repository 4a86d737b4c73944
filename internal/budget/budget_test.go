package budget

import (
	"bytes"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
)

func fill(lease *Lease) (taken int) {
	for lease.Grow(1) == nil {
		taken++
	}
	return taken
}

func TestNoHolderTakesEverything(t *testing.T) {
	for name, holderOf := range map[string]func(string) Holder{
		"one caller":                   func(string) Holder { return Holder{Caller: "c", Owner: "o", Workspace: "w"} },
		"the users of one application": func(n string) Holder { return Holder{Caller: n, Owner: "o", Workspace: "w"} },
		"the callers of one workspace": func(n string) Holder { return Holder{Caller: n, Owner: n, Workspace: "w"} },
	} {
		budget := New(900)
		for i := range 50 {
			fill(budget.LeaseFor(holderOf(strconv.Itoa(i))))
		}
		if got := fill(budget.LeaseFor(Holder{Caller: "other", Owner: "other", Workspace: "other"})); got < 60 {
			t.Errorf("after %s, another gets only %d", name, got)
		}
	}
}

func TestACallerLeavesRoomForItsNeighbours(t *testing.T) {
	budget := New(900)
	greedy := budget.LeaseFor(Holder{Caller: "u1", Owner: "app", Workspace: "w"})
	if got := fill(greedy); got != 600 {
		t.Errorf("a lone caller gets %d", got)
	}
	if !budget.LeaseFor(Holder{Caller: "u2", Owner: "app", Workspace: "w"}).Admit(100) || greedy.Sibling().Admit(1) {
		t.Error("new work must be admitted for the other user alone")
	}
	greedy.Release()
	greedy.Release()
	if budget.Free() != 800 {
		t.Errorf("%d free after release", budget.Free())
	}
}

func TestASecuredAnswerAlwaysFits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := New(100)
		first, second, third := budget.Lease(), budget.Lease(), budget.Lease()
		if err := first.Secure(t.Context(), 50); err != nil || first.Grow(10) != nil || budget.Free() != 50 {
			t.Fatalf("%v with %d free", err, budget.Free())
		}
		time.AfterFunc(time.Second, first.ReturnSpare)
		if err := second.Secure(t.Context(), 50); err != nil || second.Grow(500) != nil {
			t.Fatalf("the second was not let in when the first gave room back: %v", err)
		}
		if err := third.Secure(t.Context(), 1); !errors.Is(err, ErrExhausted) {
			t.Fatalf("the third got %v", err)
		}
		first.Release()
		second.Release()
		third.Release()
		if budget.Free() != 100 || len(budget.accounts[0]) != 0 {
			t.Errorf("%d free, with %d accounts left", budget.Free(), len(budget.accounts[0]))
		}
	})
}

func TestConcurrentLeasesGiveEverythingBack(t *testing.T) {
	budget := New(1000)
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() {
			for range 500 {
				lease := budget.Lease()
				_ = lease.Grow(400)
				lease.Release()
			}
		})
	}
	group.Wait()
	if budget.Free() != 1000 {
		t.Errorf("%d free", budget.Free())
	}
}

func TestReadAllAccountsForItsBuffer(t *testing.T) {
	const limit = 8 << 20
	for _, size := range []int64{0, 1, 4 << 10, 256<<10 - 1, 256 << 10, 1<<20 + 1} {
		text := bytes.Repeat([]byte("x"), int(size))
		for _, announced := range []int64{-1, 0, size / 2, size, size + 1, math.MaxInt64} {
			budget := New(limit)
			got, err := budget.Lease().ReadAll(iotest.HalfReader(bytes.NewReader(text)), announced)
			held := limit - budget.Free()
			if err != nil || !bytes.Equal(got, text) || held != int64(cap(got)) || held > max(4*size, 256<<10) || announced == size && held != size+1 {
				t.Errorf("%d bytes announced as %d: read %d, held %d, %v", size, announced, len(got), held, err)
			}
		}
	}
}

func TestReadAllFails(t *testing.T) {
	if _, err := New(10_000).Lease().ReadAll(strings.NewReader(strings.Repeat("x", 10_000)), -1); !errors.Is(err, ErrExhausted) {
		t.Errorf("past the budget: %v", err)
	}
	var none *Lease
	if _, err := none.ReadAll(iotest.ErrReader(io.ErrUnexpectedEOF), 5); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a broken reader: %v", err)
	}
}

func TestRepliesReadSideBySideNeverShareABuffer(t *testing.T) {
	lease := New(1 << 30).Lease()
	defer lease.Release()
	replies := make([][]byte, 8)
	sent := func(i int) []byte { return bytes.Repeat([]byte{byte(i)}, 20000*(i+1)) }
	var readers sync.WaitGroup
	for i := range replies {
		// The announced length is too low for most, so the borrowed buffer may be outgrown.
		readers.Go(func() { replies[i], _ = lease.ReadBorrowed(bytes.NewReader(sent(i)), 20000) })
	}
	readers.Wait()
	for i, reply := range replies {
		if !bytes.Equal(reply, sent(i)) {
			t.Errorf("reply %d was changed", i)
		}
	}
}

func TestCallsThatUsedUpTheirShareLeaveRoomForTheirInnerCalls(t *testing.T) {
	lease := New(1000).LeaseFor(Holder{Caller: "agent", Owner: "agent", Workspace: "w"})
	for depth := range 4 {
		admitted := 0
		for lease.Admit(10) {
			admitted++
		}
		if admitted == 0 {
			t.Fatalf("nothing fits at the depth %d", depth)
		}
		lease = lease.Inner()
	}
}
