//go:build unix

package proof

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/errand-run/errand/e2e/rig"
)

// load is the callers. Each takes one job after another, and a job has an input of its own.
type load struct {
	*cluster
	ledger *ledger

	stopped  atomic.Bool
	finished atomic.Int64
	// places bounds the jobs under way, so that those which pile up in an outage cannot starve each other.
	places chan struct{}
	// requests counts also those that their caller has stopped waiting for.
	callers, requests sync.WaitGroup
}

// job is one way to use Errand. The service may get its input at most this often.
type job struct {
	name   string
	most   int
	breaks guarantee
	do     func(l *load, input string)
}

var jobs = []job{
	{"unkeyed", 1, sentTwice, unkeyed("post")},
	{"unkeyed-function", 1, sentTwice, unkeyed("relay")},
	{"keyed", 1, sentTwice, keyed("post", nil)},
	{"keyed-function", 1, sentTwice, keyed("relay", nil)},
	{"approved", 1, sentTwice, keyed("gated", (*load).bothApprove)},
	{"contested", 1, sentTwice, keyed("gated", (*load).approveAndDeny)},
	{"quorum", 1, sentTwice, keyed("grave", (*load).bothApprove)},
	{"no-quorum", 0, sentUnapproved, keyed("grave", (*load).approveAlone)},
	{"limited", scarceCalls, limitPassed, crowd("scarce")},
	{"limited-approved", scarceCalls, limitPassed, crowd("scarce_gated")},
	{"unkeyed-code", 1, sentTwice, withSteps(unkeyed("forward"), "-inner")},
	{"code", 1, sentTwice, withSteps(keyed("steps", (*load).approveStep), "-before", "-gated", "-after")},
	{"cancelled", 1, sentTwice, withSteps(keyed("steps", (*load).approveStepAndCancel), "-before", "-gated", "-after")},
}

func startLoad(c *cluster) *load {
	const callers, longestPause = 12, 300
	l := &load{cluster: c, ledger: newLedger(), places: make(chan struct{}, 3*callers)}
	for caller := range callers {
		l.callers.Go(func() {
			random := rand.New(rand.NewPCG(*seed, uint64(caller)+1))
			for n := 0; !l.stopped.Load(); n++ {
				next := jobs[(caller+n)%len(jobs)]
				input := fmt.Sprintf("%s-%d-%d", next.name, caller, n)
				l.ledger.allow(input, allowance{most: next.most, breaks: next.breaks})
				l.withoutWaitingLong(func() {
					next.do(l, input)
					l.finished.Add(1)
				})
				time.Sleep(time.Duration(random.IntN(longestPause)) * time.Millisecond)
			}
		})
	}
	return l
}

// withoutWaitingLong leaves slow work to go on by itself, so that one frozen node does not idle the others.
func (l *load) withoutWaitingLong(work func()) {
	done := make(chan struct{})
	l.places <- struct{}{}
	l.requests.Go(func() {
		defer close(done)
		work()
		<-l.places
	})
	select {
	case <-done:
	case <-time.After(3 * time.Second):
	}
}

func (l *load) awaitProgress() {
	goal := l.finished.Load() + int64(len(jobs))
	rig.Eventually(l.t, "jobs to finish", func() bool { return l.finished.Load() >= goal })
}

func (l *load) stop() {
	l.stopped.Store(true)
	l.callers.Wait()
	l.requests.Wait()
}

// post sends one request to any node. Without an answer, the response is empty.
func (l *load) post(token, key, path string, body any) *rig.Response {
	n := l.nodes[rand.N(len(l.nodes))]
	client := n.caller.As(token)
	if key != "" {
		client = client.With("Idempotency-Key", key)
	}
	answer, err := client.Try(http.MethodPost, path, body)
	if err != nil {
		answer = new(rig.Response)
	}
	l.ledger.note(path, answer)
	return answer
}

func (l *load) call(tool, input, key string) *rig.Response {
	return l.post(l.agent, key, executions, rig.Object{"tool": "shop." + tool, "input": rig.Object{"id": input}})
}

// unkeyed calls once, whatever comes of it.
func unkeyed(tool string) func(*load, string) {
	return func(l *load, input string) {
		if l.call(tool, input, "").Status >= http.StatusBadRequest {
			l.ledger.refused(input)
		}
	}
}

// decider is what people do about a waiting call. It reports whether that ended the call.
type decider func(l *load, waiting *rig.Response) (ended bool)

// insist repeats a keyed call until it has an outcome, as a client library does.
func (l *load) insist(tool, input, key string, decide decider) {
	for deadline := time.Now().Add(2 * rig.Patience); !l.t.Failed(); time.Sleep(400 * time.Millisecond) {
		answer := l.call(tool, input, key)
		switch {
		case hasEnded(answer), answer.Text("error.code") == "LIMIT_REACHED":
			return
		case answer.Text("data.status") == "pending_approval" && decide(l, answer):
			return
		case time.Now().After(deadline):
			l.t.Errorf("%s never ended: %d %s", input, answer.Status, answer.Body)
		}
	}
}

// keyed makes the same call from two places at once, and then once more.
func keyed(tool string, decide decider) func(*load, string) {
	return func(l *load, input string) {
		together(2, func(int) { l.insist(tool, input, input, decide) })
		l.insist(tool, input, input, decide)
	}
}

// crowd makes more calls of one input than its limit lets through.
func crowd(tool string) func(*load, string) {
	return func(l *load, input string) {
		together(scarceCalls+2, func(i int) { l.insist(tool, input, fmt.Sprint(input, "/", i), (*load).approveOnce) })
	}
}

// withSteps is a job of a function whose inner calls do the writing, each with a suffix to its input.
func withSteps(do func(*load, string), suffixes ...string) func(*load, string) {
	return func(l *load, input string) {
		outer := allowance{most: 1, breaks: sentTwice}
		for _, suffix := range suffixes {
			l.ledger.allow(input+suffix, allowance{most: 1, breaks: sentTwice})
			outer.steps = append(outer.steps, input+suffix)
		}
		l.ledger.allow(input, outer)
		do(l, input)
	}
}

// act approves, denies or cancels a call, and reports whether that has ended.
func (l *load) act(token, verb, id string) bool {
	return hasEnded(l.post(token, "", executions+"/"+id+"/"+verb, nil))
}

// race has Ana approve one call while someone acts on another, or the same. It reports whether the second has ended.
func (l *load) race(approved, token, verb, other string) (ended bool) {
	var approval sync.WaitGroup
	defer approval.Wait()
	approval.Go(func() { l.act(l.ana, "approve", approved) })
	return l.act(token, verb, other)
}

func (l *load) approveOnce(waiting *rig.Response) bool {
	return l.act(l.ana, "approve", waiting.Text("data.id"))
}

func (l *load) bothApprove(waiting *rig.Response) bool {
	return l.race(waiting.Text("data.id"), l.bo, "approve", waiting.Text("data.id"))
}

func (l *load) approveAndDeny(waiting *rig.Response) bool {
	return l.race(waiting.Text("data.id"), l.bo, "deny", waiting.Text("data.id"))
}

// approveAlone has one person try to be a quorum, after which the agent gives up.
func (l *load) approveAlone(waiting *rig.Response) bool {
	l.approveOnce(waiting)
	l.approveOnce(waiting)
	return l.act(l.agent, "cancel", waiting.Text("data.id"))
}

func (l *load) approveStep(waiting *rig.Response) bool {
	l.act(l.ana, "approve", waiting.Text("data.waitsFor"))
	return false
}

func (l *load) approveStepAndCancel(waiting *rig.Response) bool {
	return l.race(waiting.Text("data.waitsFor"), l.agent, "cancel", waiting.Text("data.id"))
}

func together(times int, do func(i int)) {
	var all sync.WaitGroup
	for i := range times {
		all.Go(func() { do(i) })
	}
	all.Wait()
}
