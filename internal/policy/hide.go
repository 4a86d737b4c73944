package policy

import (
	"slices"
	"strconv"

	"github.com/errand-run/errand/internal/hide"
	"github.com/errand-run/errand/internal/tool"
)

// hiding is an entry of hide, with the tools that it covers.
type hiding struct {
	hide.Rule
	scope scope
}

func (c *compiler) hiding(path string, written hide.Rule) *hiding {
	if bad := written.Check(); bad != nil {
		c.faults = append(c.faults, tool.Invalid(bad...).Under(path)...)
	}
	return &hiding{written, c.scope(path, Scope{Tools: written.Tools})}
}

// checkHiding refuses hide on a tool whose caller could get a value past it. A personal connection or one that
// comes later is refused when it is called.
func (in Inventory) checkHiding(bad *faults, h *hiding) {
	covered := in.checkScope(bad, &h.scope)
	if at := slices.IndexFunc(covered, func(t Tool) bool { return t.OpenQuery != "" && !t.Personal }); at >= 0 {
		bad.add(h.scope.path, "%s", covered[at].cannotHide())
	}
}

func (t Tool) cannotHide() string {
	remedy := "Give callers saved queries instead, and name only those here or switch " + t.Name + " off"
	if t.OpenQuery != "query" {
		remedy = "Save the query: set its " + t.OpenQuery + " under fixed, or write an API tool with a graphql body"
	}
	return "hide cannot cover " + t.Name + ": its caller writes the " + t.OpenQuery +
		", and so can rename or reshape a value. " + remedy + "."
}

// bindHiding joins the entries of hide that cover the tool.
func (p *Policy) bindHiding(sources []Release) {
	var rules []hide.Rule
	for _, source := range sources {
		known := p.tool
		if source.Name != "" {
			known.Name = source.Name
		}
		for i := 0; source.Rules != nil && i < len(source.Rules.hidings); i++ {
			if h := source.Rules.hidings[i]; h.scope.covers(known) {
				rules = append(rules, h.Rule)
			}
		}
	}
	p.hider, _ = hide.New(rules...) // Compile has checked each
}

// Hider hides what no caller of the tool may see. It is nil if no rule says so.
func (p *Policy) Hider() *hide.Hider {
	if p == nil {
		return nil
	}
	return p.hider
}

// CheckHiding refuses a call whose result could not be hidden.
func (p *Policy) CheckHiding() error {
	if p.hider == nil || p.tool.OpenQuery == "" {
		return nil
	}
	return tool.Errorf(tool.CodeForbidden, "A rule hides data in this tool's results, but %s", p.tool.cannotHide())
}

// Hidings names the entries of hide by their place, since they have no names.
func (s Set) Hidings() map[string]hide.Rule {
	named := make(map[string]hide.Rule, len(s.Hide))
	for i, rule := range s.Hide {
		named[strconv.Itoa(i+1)] = rule
	}
	return named
}
