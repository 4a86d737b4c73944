package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/errand-run/errand/internal/tool"
)

// Decision is the outcome for one call.
type Decision struct {
	Outcome Outcome
	// Rule names the rule or limit that decided. It is empty if the tool's own approval setting did.
	Rule string
	// Refusal is set for Deny.
	Refusal *tool.Error
	// Needs are what must all be met before a call that asks may run.
	Needs []Need
	// Automatic marks a call that needed approval, and got it from a rule.
	Automatic bool
	// Charges are what the call uses of its limits. Whoever keeps the counts passes those that do not fit to Exceed.
	Charges []Charge
}

// Need is one approval that a call needs.
type Need struct {
	Rule      string   `json:"rule,omitzero" doc:"The rule that asks. None means the tool's own setting."`
	Message   string   `json:"message,omitzero" doc:"The rule's words for approvers."`
	Approvers []string `json:"approvers,omitempty" doc:"Who may give it. None means the tool's usual approvers."`
	Quorum    int      `json:"quorum" doc:"How many people must give it."`
	Self      bool     `json:"self,omitzero" doc:"A person may approve their own call, or their agent's."`
}

// Usual is the need of a tool that requires approval.
var Usual = Need{Quorum: 1, Self: true}

// Decide judges one call.
func (p *Policy) Decide(facts *Facts) Decision {
	if facts.Caller.Kind == KindServer {
		return Decision{Outcome: Allow}
	}
	j := judging{Policy: p, facts: facts}
	if denied := j.denial(&p.workspace); denied.Outcome == Deny {
		return denied
	}
	for i := range p.releases {
		if denied := j.denial(&p.releases[i]); denied.Outcome == Deny {
			return denied
		}
	}
	d := Decision{Outcome: Allow, Charges: j.charges()}
	askedByWorkspace := j.ask(&d, &p.workspace)
	for i := range p.releases {
		release := &p.releases[i]
		if asked := j.ask(&d, release); asked || askedByWorkspace || !release.requiresApproval {
			continue
		}
		if allowing := cmp.Or(j.allowing(&p.workspace), j.allowing(release)); allowing == nil {
			d.need(Usual)
		} else if d.Outcome == Allow {
			d.Rule, d.Automatic = allowing.Name, true
		}
	}
	return d
}

func (j *judging) denial(from *ruling) Decision {
	for _, r := range from.deny {
		if matched, doubt := j.matches(&r.scope, true); matched {
			message := sentences(fmt.Sprintf("The rule %s denies this call.", r.Name), r.Message, inDoubt(doubt))
			refusal := &tool.Error{Code: tool.CodeDeniedByRule, Rule: r.Name, Message: message}
			return Decision{Outcome: Deny, Rule: r.Name, Refusal: refusal}
		}
	}
	return Decision{}
}

func (j *judging) ask(d *Decision, from *ruling) (asked bool) {
	for _, r := range from.ask {
		if matched, doubt := j.matches(&r.scope, true); matched {
			d.need(j.needOf(r.Name, sentences(r.Message, inDoubt(doubt)), r.Asking))
			asked = true
		}
	}
	return asked
}

// allowing finds a rule that lets the call go without approval. It must have an opinion on every argument given.
func (j *judging) allowing(from *ruling) *rule {
	for _, r := range from.allow {
		if matched, _ := j.matches(&r.scope, false); !matched || !j.facts.CanWait {
			continue
		}
		if r.covered.cover(j.facts.Given) && (r.values == nil || amongValues(r.values, j.facts.Input)) {
			return r
		}
	}
	return nil
}

func (p *Policy) needOf(name, message string, written Asking) Need {
	if p.tool.Personal {
		return Need{Rule: name, Message: message, Quorum: 1, Self: true}
	}
	need := Need{Rule: name, Message: message, Approvers: written.Approvers, Quorum: max(written.Quorum, 1)}
	need.Self = len(need.Approvers) == 0 && need.Quorum == 1
	if written.Self != nil {
		need.Self = *written.Self
	}
	return need
}

// need makes the call wait for one more approval.
func (d *Decision) need(need Need) {
	if !slices.ContainsFunc(d.Needs, need.SameAs) {
		d.Needs = append(d.Needs, need)
	}
	if d.Outcome != Ask || d.Rule == "" {
		d.Outcome, d.Rule, d.Automatic = Ask, need.Rule, false
	}
}

// SameAs reports whether the same approvals meet both.
func (n Need) SameAs(other Need) bool {
	return n.Rule == other.Rule && n.Quorum == other.Quorum && n.Self == other.Self && slices.Equal(n.Approvers, other.Approvers)
}

func inDoubt(doubt error) string {
	if doubt == nil {
		return ""
	}
	return "It could not be worked out for this input: " + tool.Cut(doubt.Error(), 300) + "."
}

func sentences(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}
