package policy

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/errand-run/errand/internal/tool"
)

const (
	maxRules     = 1000
	maxQuorum    = 20
	maxMessage   = 500
	longestLimit = 366 * tool.Day
)

// Compiled is a Set that is ready to judge calls. It is safe for concurrent use, and nil stands for no rules.
type Compiled struct {
	// Set is what was compiled.
	Set     Set
	rules   []*rule
	limits  []*CompiledLimit
	hidings []*hiding
}

// scope is a Scope with its condition compiled.
type scope struct {
	Scope
	// path is where the rule stands in its file.
	path string
	// when is nil for a rule that always holds.
	when *formula
}

type rule struct {
	*Rule
	scope scope
	// covered are the arguments that an allow rule has an opinion on.
	covered *arguments
	// values are set in place of a condition if the rule stands for an autoApprove.
	values tool.AutoApprove
}

// CompiledLimit is a Limit with its numbers read.
type CompiledLimit struct {
	*Limit
	// ID is the same for limits that share their counts, such as one in a draft and in its release.
	ID     string
	Most   *big.Rat
	Length time.Duration

	scope scope
	sum   *formula
}

// Limits lists the limits in the order in which they were written.
func (c *Compiled) Limits() []*CompiledLimit {
	if c == nil {
		return nil
	}
	return c.limits
}

// faults gathers what is wrong, by paths such as rules.0.when.
type faults []tool.FieldError

func (f *faults) add(path, format string, args ...any) {
	*f = append(*f, tool.FieldError{Field: path, Message: fmt.Sprintf(format, args...)})
}

// Compile checks all that can be checked without knowing the tools. owner keeps its limits' counts apart from
// those of other projects, environments and workspaces.
func Compile(set Set, owner string) (*Compiled, error) {
	if len(set.Rules)+len(set.Limits)+len(set.Hide) > maxRules {
		return nil, tool.InvalidField("rules", "there may be at most %d rules and limits", maxRules)
	}
	c := &compiler{names: map[string]bool{}}
	compiled := &Compiled{Set: set}
	for i := range set.Rules {
		compiled.rules = append(compiled.rules, c.rule("rules."+strconv.Itoa(i), &set.Rules[i]))
	}
	for i := range set.Limits {
		compiled.limits = append(compiled.limits, c.limit("limits."+strconv.Itoa(i), &set.Limits[i], owner))
	}
	for i, written := range set.Hide {
		compiled.hidings = append(compiled.hidings, c.hiding("hide."+strconv.Itoa(i), written))
	}
	if c.faults != nil {
		return nil, tool.Invalid(c.faults...)
	}
	return compiled, nil
}

type compiler struct {
	faults
	names map[string]bool
}

var validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`) })

func (c *compiler) heading(path, name, message string) {
	if !validName().MatchString(name) {
		c.add(path+".name", "write up to 64 letters, digits, _ and -")
	} else if c.names[name] {
		c.add(path+".name", "another rule or limit has this name; rename one")
	}
	c.names[name] = true
	if len(message) > maxMessage {
		c.add(path+".message", "may have at most %d bytes", maxMessage)
	}
}

func (c *compiler) rule(path string, written *Rule) *rule {
	c.heading(path, written.Name, written.Message)
	compiled := &rule{Rule: written, scope: c.scope(path, written.Scope)}
	c.asking(path, written.Asking, written.Then)
	switch written.Then {
	case Allow:
		compiled.covered = coveredBy(compiled.scope.when, written.Free)
	case Ask, Deny:
		if len(written.Free) > 0 {
			c.add(path+".free", "has a meaning only with then: allow; remove it")
		}
	default:
		c.add(path+".then", "write allow, ask or deny")
	}
	return compiled
}

func (c *compiler) limit(path string, written *Limit, owner string) *CompiledLimit {
	c.heading(path, written.Name, written.Message)
	compiled := &CompiledLimit{Limit: written, scope: c.scope(path, written.Scope)}
	c.asking(path, written.Asking, written.Then)
	if !slices.Contains([]Per{PerCaller, PerUser, PerWorkspace, PerInput}, written.Per) {
		c.add(path+".per", "write caller, user, workspace or input")
	}
	if then := cmp.Or(written.Then, Deny); then != Deny && then != Ask {
		c.add(path+".then", "write ask or deny")
	}
	var err error
	if compiled.Length, err = tool.ParseSpan(written.Window); err != nil {
		c.add(path+".window", "%s", err)
	} else if compiled.Length < time.Second || compiled.Length > longestLimit {
		c.add(path+".window", "must be from 1s to 366d")
	}
	switch counts, sums := written.Calls != 0, written.Sum != "" || written.Max != nil; {
	case counts == sums || written.Calls < 0:
		c.add(path, "give either calls, of at least 1, or sum and max")
	case counts:
		compiled.Most = big.NewRat(int64(written.Calls), 1)
	default:
		if compiled.sum, err = compileSum(written.Sum); err != nil {
			c.add(path+".sum", "%s", err)
		}
		if compiled.Most = parseMax(written); compiled.Most == nil {
			c.add(path+".max", "write the largest sum as a number of 0 or more")
		}
	}
	compiled.ID = strings.Join([]string{owner, written.Name, string(written.Per), compiled.Length.String(), written.Sum}, " ")
	return compiled
}

func parseMax(written *Limit) *big.Rat {
	const longest = 40 // so that no exponent makes a huge number
	text := string(written.Max)
	if number, err := strconv.ParseFloat(text, 64); err != nil || number < 0 || len(text) > longest {
		return nil
	} else if number == 0 {
		return new(big.Rat)
	}
	most, _ := new(big.Rat).SetString(text)
	return most
}

func (c *compiler) scope(path string, written Scope) scope {
	compiled := scope{Scope: written, path: path}
	for key, list := range map[string][]string{"tools": written.Tools, "connectors": written.Connectors, "callers": written.Callers} {
		if list != nil && len(list) == 0 {
			c.add(path+"."+key, "an empty list would cover everything; name at least one, or remove the key")
		}
	}
	if !slices.Contains([]tool.Effect{tool.EffectUnstated, tool.EffectRead, tool.EffectWrite}, written.Effect) {
		c.add(path+".effect", "write read or write")
	}
	if written.When != "" {
		var err error
		if compiled.when, err = compileCondition(written.When); err != nil {
			c.add(path+".when", "%s", err)
		}
	}
	return compiled
}

func (c *compiler) asking(path string, written Asking, then Outcome) {
	if then != Ask {
		if written.Approvers != nil || written.Quorum != 0 || written.Self != nil {
			c.add(path, "approvers, quorum and self have a meaning only with then: ask")
		}
		return
	}
	people, groups := map[string]bool{}, false
	for _, entry := range written.Approvers {
		if fault := tool.CheckApprover(entry); fault != "" {
			c.add(path+".approvers", "%s", fault)
		}
		people[strings.ToLower(strings.TrimSpace(entry))] = true
		groups = groups || strings.HasPrefix(strings.ToLower(entry), tool.GroupPrefix)
	}
	if written.Quorum < 0 || written.Quorum > maxQuorum {
		c.add(path+".quorum", "must be from 1 to %d", maxQuorum)
	} else if len(people) > 0 && !groups && written.Quorum > len(people) {
		c.add(path+".quorum", "could never be met: approvers names only %d", len(people))
	}
}
