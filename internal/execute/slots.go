package execute

import (
	"time"

	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/tool"
)

// slots bounds the calls that run at once. Each is counted twice: for its caller, and for the service that it goes to.
type slots struct {
	most               int
	byCaller, byTarget *budget.Budget
}

func newSlots(most int) slots { return slots{most, budget.New(int64(most)), budget.New(int64(most))} }

func (s *slots) take(caller budget.Holder, target string) (release func(), err error) {
	forCaller := s.byCaller.LeaseFor(caller)
	forTarget := s.byTarget.LeaseFor(budget.Holder{Caller: target, Owner: target, Workspace: target})
	release = func() {
		forCaller.Release()
		forTarget.Release()
	}
	var who string
	switch admitted := forCaller.Admit(1); {
	case admitted && forTarget.Grow(1) == nil:
		return release, nil
	case admitted:
		who = "This tool's service has"
	case s.byCaller.Free() > 0:
		who = "This caller has"
	default:
		who = "The server has"
	}
	release()
	return nil, &tool.Error{Code: tool.CodeUnavailable, RetryAfter: time.Second,
		Message: who + " too many calls under way. Try again shortly, or raise the server's --max-calls."}
}

// Running counts the calls under way on this node.
func (s *Service) Running() int { return s.slots.most - int(s.slots.byCaller.Free()) }
