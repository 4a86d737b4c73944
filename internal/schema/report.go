package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

const maxFaults = 100

// report collects the first faults of an input. A nil report wants none.
type report struct {
	faults []tool.FieldError
	room   int
	// nesting counts the alternatives that this report explains one form of.
	nesting int
}

func (r *report) wantsMore() bool { return r != nil && len(r.faults) <= r.room }

func (r *report) add(field, message string) {
	r.faults = append(r.faults, tool.FieldError{Field: field, Message: message})
}

func (r *report) sorted() []tool.FieldError {
	more := !r.wantsMore()
	slices.SortFunc(r.faults, func(a, b tool.FieldError) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Message, b.Message))
	})
	faults := slices.Compact(r.faults)
	if more {
		faults = append(faults[:min(len(faults), r.room)],
			tool.FieldError{Message: "more fields are bad; mend these first"})
	}
	return faults
}

// refuse notes a fault of the value in hand. It returns false, which is that value's verdict.
func (c *checker) refuse(r *report, message string) bool {
	if r != nil {
		r.add(c.field(), message)
	}
	return false
}

func (c *checker) fault(r *report, broken jsonschema.ErrorKind) bool {
	return c.refuse(r, message(broken))
}

// explainAlternatives reports the one form that the value's type and tags point to, or else several in brief.
func (c *checker) explainAlternatives(forms []*node, value rawjson.Value, r *report) {
	const shownForms, shownFaults, shownBytes, maxNesting = 4, 5, 200, 2
	near := c.nearForms(forms, value)
	switch {
	case len(near) == 0:
		wrong := kind.Type{Got: typeName(value)}
		for _, form := range forms {
			wrong.Want = append(wrong.Want, typed(form).Types.ToStrings()...)
		}
		c.fault(r, &wrong)
	case len(near) == 1:
		c.check(near[0], value, r)
	case r.nesting == maxNesting:
		c.refuse(r, fmt.Sprintf("must fit one of %d forms", len(near)))
	default:
		var briefs []string
		for i, form := range near[:min(len(near), shownForms)] {
			inner := &report{room: shownFaults, nesting: r.nesting + 1}
			c.check(form, value, inner)
			brief := tool.Shorten(tool.Invalid(inner.sorted()...).Message, shownBytes)
			briefs = append(briefs, fmt.Sprintf("(%d) %s", i+1, brief))
		}
		c.refuse(r, fmt.Sprintf("must fit one of %d forms: %s", len(near), strings.Join(briefs, " ")))
	}
}

// nearForms are those of the value's type. If tags tell them apart, as in kind: bank, only those with its tags.
func (c *checker) nearForms(forms []*node, value rawjson.Value) []*node {
	var ofType, withTags []*node
	for _, form := range forms {
		if !c.spend(1) || !c.hasType(typed(form), value) {
			continue
		}
		ofType = append(ofType, form)
		if value.Kind() == '{' && c.hasTags(typed(form), value) {
			withTags = append(withTags, form)
		}
	}
	if len(withTags) > 0 {
		return withTags
	}
	return ofType
}

func (c *checker) hasTags(form *node, object rawjson.Value) bool {
	for member := object.Parts(); c.next(&member); {
		declared := form.Properties[string(member.Name.Text())]
		isTag := declared != nil && (declared.Const != nil || declared.Enum != nil && len(declared.Enum.Values) == 1)
		if isTag && !c.fits(declared, member.Value) {
			return false
		}
	}
	return true
}

// typed follows references until a schema names its types.
func typed(s *node) *node {
	const mostFollowed = 8
	for range mostFollowed {
		if s.Types != nil || s.Ref == nil {
			break
		}
		s = s.Ref
	}
	return s
}

// pathStep is a member's name, or else an item's index.
type pathStep struct {
	name  rawjson.Value
	index int
}

// field names the value in hand.
func (c *checker) field() string {
	field := ""
	for _, step := range c.path {
		if step.name.Kind() == 0 {
			field = join(field, strconv.Itoa(step.index), true)
		} else {
			field = join(field, shortName(c.text(step.name)), false)
		}
	}
	return field
}

// shortName copies no more of a name than a message can show.
func shortName(name []byte) string { return string(tool.Cut(name, 200)) }

func join(parent, token string, isIndex bool) string {
	switch {
	case isIndex:
		return parent + "[" + token + "]"
	case parent == "":
		return shorten(token)
	}
	return parent + "." + shorten(token)
}
