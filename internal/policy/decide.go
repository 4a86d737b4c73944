// Package policy decides whether a call runs, waits for a person or is refused. It is pure: facts go in,
// and a decision comes out.
package policy

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/tool"
)

// Outcome is what happens to a call.
type Outcome string

// The outcomes.
const (
	Allow Outcome = "allow"
	Ask   Outcome = "ask"
)

// Facts are all that a decision rests on.
type Facts struct {
	Terms tool.Terms
	// ByServer marks a call that Errand makes by itself.
	ByServer bool
	// CanWait is false on a route that cannot ask a person. Nothing lifts an approval there.
	CanWait bool
	// Given is the input as the caller gave it, and Input as it will be sent.
	Given, Input jsontext.Value
}

// Decision is the outcome for one call.
type Decision struct {
	Outcome Outcome
	// Automatic marks a call that needed approval, and got it from autoApprove.
	Automatic bool
}

// Decide judges one call.
func Decide(facts Facts) Decision {
	if !facts.Terms.RequiresApproval || facts.ByServer {
		return Decision{Outcome: Allow}
	}
	given, _ := tool.ParseObject(facts.Given) // both are objects by now
	whole, _ := tool.ParseObject(facts.Input)
	if facts.CanWait && slices.ContainsFunc(facts.Terms.AutoApprove, func(rule tool.AutoApprove) bool {
		return approves(rule, given, whole)
	}) {
		return Decision{Outcome: Allow, Automatic: true}
	}
	return Decision{Outcome: Ask}
}
