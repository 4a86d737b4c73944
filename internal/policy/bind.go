package policy

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/hide"
	"github.com/errand-run/errand/internal/tool"
)

// Tool is what rules know of a tool.
type Tool struct {
	// Name is the full name. Connector is empty for a project's own tool.
	Name, Connector string
	// Source is the id of the project or connection.
	Source string
	// Personal marks a tool of one person's connection. Rules there only tighten, and only its owner is asked.
	Personal bool
	// OpenQuery names the input in which a caller writes SQL or a GraphQL selection, if there is one.
	OpenQuery string
	// Effect and Schema are for Check. A call brings its own effect.
	Effect tool.Effect
	Schema jsontext.Value
}

// Release is a project's rules with the tool's own approval setting there.
type Release struct {
	Rules *Compiled
	Terms tool.Terms
	// Name and Environment are set if the call is made elsewhere, and these rules know it by those.
	Name, Environment string
}

// boundLimit is a limit with the name and environment under which it counts the tool's calls.
type boundLimit struct {
	*CompiledLimit
	tool, environment string
}

// Policy is all that governs the calls of one tool. It is safe for concurrent use.
type Policy struct {
	tool       Tool
	workspace  ruling
	releases   []ruling
	limits     []boundLimit
	lookbacks  []lookback
	readsInput bool
	hider      *hide.Hider
}

// ruling is the rules of one source by their outcome. Each list is sorted by name, so that order never matters.
type ruling struct {
	deny, ask, allow []*rule
	requiresApproval bool
}

// Bind picks the rules that cover a tool. A call must satisfy each release by itself, so that a draft's rules
// cannot loosen those of the release whose secrets it uses.
func Bind(t Tool, workspace *Compiled, releases ...Release) *Policy {
	p := &Policy{tool: t}
	p.workspace = p.pick(Release{Rules: workspace})
	for _, release := range releases {
		picked := p.pick(release)
		picked.requiresApproval = release.Terms.RequiresApproval
		for _, values := range release.Terms.AutoApprove {
			picked.allow, p.readsInput = append(picked.allow, fromAutoApprove(values)), true
		}
		p.releases = append(p.releases, picked)
	}
	p.bindHiding(append([]Release{{Rules: workspace}}, releases...))
	slices.SortStableFunc(p.limits, func(a, b boundLimit) int { return cmp.Compare(a.Name, b.Name) })
	return p
}

func (p *Policy) pick(release Release) (picked ruling) {
	from, known := release.Rules, p.tool
	known.Name = cmp.Or(release.Name, known.Name)
	if from == nil {
		return picked
	}
	byName := func(a, b *rule) int { return cmp.Compare(a.Name, b.Name) }
	for _, r := range slices.SortedFunc(slices.Values(from.rules), byName) {
		if !r.scope.covers(known) || r.Then == Allow && p.tool.Personal {
			continue
		}
		p.noteNeeds(r.scope.when)
		switch r.Then {
		case Deny:
			picked.deny = append(picked.deny, r)
		case Ask:
			picked.ask = append(picked.ask, r)
		case Allow:
			picked.allow, p.readsInput = append(picked.allow, r), true
		}
	}
	for _, l := range from.limits {
		if l.scope.covers(known) {
			p.limits = append(p.limits, boundLimit{l, known.Name, release.Environment})
			p.readsInput = p.readsInput || l.Per == PerInput
			p.noteNeeds(l.scope.when)
			p.noteNeeds(l.sum)
		}
	}
	return picked
}

func (p *Policy) noteNeeds(f *formula) {
	if f != nil {
		p.lookbacks = append(p.lookbacks, f.lookbacks...)
		p.readsInput = p.readsInput || len(f.reads) > 0
	}
}

// LooksBack reports whether Decide needs Facts.Ran.
func (p *Policy) LooksBack() bool { return len(p.lookbacks) > 0 }

// ReadsInput reports whether a decision may depend on the input.
func (p *Policy) ReadsInput() bool { return p.readsInput }

func (s *scope) covers(t Tool) bool {
	return (len(s.Connectors) == 0 || slices.Contains(s.Connectors, t.Connector)) && (len(s.Tools) == 0 ||
		slices.ContainsFunc(s.Tools, func(pattern string) bool { return tool.MatchName(t.Name, pattern) }))
}

// coversEffect takes a function that states no effect for either, if the rule tightens.
func (s *scope) coversEffect(effect tool.Effect, tightens bool) bool {
	return s.Effect == tool.EffectUnstated || s.Effect == effect || effect == tool.EffectUnstated && tightens
}
