package policy

import (
	"maps"
	"slices"
	"strings"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/expression"
	"github.com/errand-run/errand/internal/tool"
)

// Facts are all that a decision rests on.
type Facts struct {
	Caller      Caller
	Effect      tool.Effect
	Environment string
	Now         time.Time
	// CanWait is false on a route that cannot ask a person. Nothing lifts an approval there.
	CanWait bool
	// Given is the input as the caller gave it, and Input as it will be sent.
	Given, Input jsontext.Value
	// ByContent is Input with a digest in place of each file's id. It may be nil if Input names no file.
	ByContent jsontext.Value
	// Ran says when the caller last ran each tool, by its full name.
	Ran map[string]time.Time
}

// The kinds of caller.
const (
	KindPerson     = "person"
	KindAgent      = "agent"
	KindAutomation = "automation"
	// KindServer is Errand sending its own notices, to which no rule applies.
	KindServer = "server"
)

// Caller is what rules know of who is calling.
type Caller struct {
	Kind, Name string
	// Email, Role and Groups are the person's, also when their agent calls.
	Email, Role string
	Groups      []string
	// User names the person or guest for whom an automation acts. A mere claim is left out.
	User string
	// ID is the same for a person and all their agents. UserID is the User's, or else the same as ID.
	ID, UserID string
}

// namedBy reports whether an entry of callers stands for the caller. Anyone may name their agent, and an
// application its guests, so those names count only for a rule that tightens.
func (c *Caller) namedBy(entry string, tightens bool) bool {
	lower := strings.ToLower(strings.TrimSpace(entry))
	if group, isGroup := strings.CutPrefix(lower, tool.GroupPrefix); isGroup {
		return slices.Contains(c.Groups, group)
	}
	switch {
	case lower == "owner" || lower == "admin" || lower == "member" || lower == "guest":
		return lower == c.Role || lower == "admin" && c.Role == "owner"
	case c.Email != "" && strings.Contains(lower, "@") && tool.MatchName(c.Email, lower):
		return true
	case tightens:
		return tool.MatchName(c.Name, entry) || c.User != "" && tool.MatchName(c.User, entry)
	}
	return c.Kind == KindAutomation && !strings.Contains(entry, "@") && tool.MatchName(c.Name, entry)
}

// value is the caller as a condition sees it, under the given name.
func (c *Caller) value(name string) ref.Val {
	return types.NewRefValMap(types.DefaultTypeAdapter, map[ref.Val]ref.Val{
		types.String("name"): types.String(name), types.String("kind"): types.String(c.Kind),
		types.String("email"): types.String(c.Email), types.String("role"): types.String(c.Role),
		types.String("user"):   types.String(c.User),
		types.String("groups"): types.NewStringList(types.DefaultTypeAdapter, c.Groups),
	})
}

// judging is one call being judged.
type judging struct {
	*Policy
	facts *Facts
	// variables are made when the first condition needs them.
	variables expression.Variables
}

func (j *judging) values() expression.Variables {
	if j.variables != nil {
		return j.variables
	}
	facts, caller := j.facts, &j.facts.Caller
	j.variables = expression.Variables{
		"input":       expression.FromJSON(facts.Input),
		"environment": types.String(facts.Environment),
		"now":         types.Timestamp{Time: facts.Now},
		"tool": func() ref.Val {
			return types.NewStringStringMap(types.DefaultTypeAdapter,
				map[string]string{"name": j.tool.Name, "connector": j.tool.Connector, "effect": string(facts.Effect)})
		},
		"caller": func() ref.Val { return caller.value(caller.Name) },
	}
	if j.LooksBack() {
		j.variables[ranVariable] = j.answerLookbacks()
	}
	return j.variables
}

func (j *judging) answerLookbacks() map[string]bool {
	answers := map[string]bool{}
	for _, back := range j.lookbacks {
		answers[back.key] = false
		for name, at := range j.facts.Ran {
			if j.facts.Now.Sub(at) <= back.length && tool.MatchName(name, back.pattern) {
				answers[back.key] = true
			}
		}
	}
	return answers
}

// matches reports whether a scope covers the call. A condition that cannot be worked out holds for a rule that
// tightens and for no other, and doubt then says why.
func (j *judging) matches(s *scope, tightens bool) (matched bool, doubt error) {
	isNamed := func(entry string) bool { return j.facts.Caller.namedBy(entry, tightens) }
	if !s.coversEffect(j.facts.Effect, tightens) || len(s.Callers) > 0 && !slices.ContainsFunc(s.Callers, isNamed) {
		return false, nil
	} else if s.when == nil {
		return true, nil
	}
	holds, err := s.when.Bool(j.values())
	// Anyone may name their agent after an automation, so its name must gain it nothing that its owner's would not.
	if err == nil && holds != tightens && j.facts.Caller.Kind == KindAgent && strings.Contains(s.When, "caller") {
		asOwner := maps.Clone(j.values())
		asOwner["caller"] = j.facts.Caller.value(j.facts.Caller.Email)
		holds, err = s.when.Bool(asOwner)
	}
	if err != nil {
		return tightens, err
	}
	return holds, nil
}
