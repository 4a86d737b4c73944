// Package hide replaces data that callers must not see with [hidden]: named fields, and card numbers and the like.
package hide

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/errand-run/errand/internal/tool"
)

// Mark stands where a value stood.
const Mark = "[hidden]"

const (
	maxPatterns     = 32
	maxPatternBytes = 1000
	longestName     = 256
)

// Rule is one entry of hide.
type Rule struct {
	Tools    []string `json:"tools,omitempty" key:"tools,filled" doc:"Full names of tools, in which * stands for any text. Without it the rule covers every tool."`
	Fields   []string `json:"fields,omitempty" key:"fields" doc:"Names of fields whose values are hidden at any depth."`
	Kinds    []string `json:"kinds,omitempty" key:"kinds" doc:"Kinds of value that are hidden wherever they stand: card, iban and email."`
	Patterns []string `json:"patterns,omitempty" key:"patterns" doc:"Regular expressions whose matches are hidden."`
}

// Check lists what is wrong with the rule, by paths such as kinds.0. It does not look at Tools.
func (r Rule) Check() (bad []tool.FieldError) {
	add := func(key string, i int, format string, args ...any) {
		bad = append(bad, tool.FieldError{Field: key + "." + strconv.Itoa(i), Message: fmt.Sprintf(format, args...)})
	}
	if len(r.Fields)+len(r.Kinds)+len(r.Patterns) == 0 {
		bad = append(bad, tool.FieldError{Message: "hides nothing; give fields, kinds or patterns"})
	}
	for i, field := range r.Fields {
		if len(appendKey(nil, []byte(field))) == 0 {
			add("fields", i, "must be a field's name")
		} else if strings.ContainsAny(field, "*[") {
			add("fields", i, "must be a whole name, such as ssn, which is found at any depth")
		}
	}
	for i, kind := range r.Kinds {
		if finderOf(kind) == nil {
			add("kinds", i, "must be card, iban or email; write anything else under patterns")
		}
	}
	for i, source := range r.Patterns {
		compiled, err := regexp.Compile(source)
		switch {
		case i == maxPatterns:
			add("patterns", i, "is one too many; a rule takes %d patterns", maxPatterns)
		case len(source) > maxPatternBytes:
			add("patterns", i, "may have at most %d bytes", maxPatternBytes)
		case err != nil:
			add("patterns", i, "is not a regular expression in RE2's syntax: %s", err)
		case compiled.MatchString(""):
			add("patterns", i, "matches empty text; use + in place of *")
		}
	}
	return bad
}

// Describe says the rule in words, as in "ssn, any card in crm.*".
func (r Rule) Describe() string {
	what := slices.Clone(r.Fields)
	for _, kind := range r.Kinds {
		what = append(what, "any "+kind)
	}
	for _, pattern := range r.Patterns {
		what = append(what, "/"+pattern+"/")
	}
	return strings.Join(what, ", ") + " in " + cmp.Or(strings.Join(r.Tools, ", "), "every tool")
}

// Hider applies rules. It is safe for concurrent use. A nil Hider hides nothing.
type Hider struct {
	// fields holds each name as appendKey writes it. paths holds, under its last name, each dotted name's parents.
	fields map[string]bool
	paths  map[string][][]string
	// The first valueFinders of the finders know a value by itself. The rest go by the text around it.
	finders      []finder
	valueFinders int
}

// finder reports each place in text that is to be hidden, in any order.
type finder func(text []byte, found *places)

// New joins the rules that cover one tool. It returns nil if there are none.
func New(rules ...Rule) (*Hider, error) {
	if len(rules) == 0 {
		return nil, nil //nolint:nilnil // a nil Hider is ready to use
	}
	h := &Hider{fields: map[string]bool{}, paths: map[string][][]string{}}
	var kinds, patterns []string
	for _, rule := range rules {
		if bad := rule.Check(); bad != nil {
			return nil, tool.Invalid(bad...)
		}
		kinds, patterns = append(kinds, rule.Kinds...), append(patterns, rule.Patterns...)
		for _, field := range rule.Fields {
			h.addField(field)
		}
	}
	for _, kind := range slices.Compact(slices.Sorted(slices.Values(kinds))) {
		h.finders = append(h.finders, finderOf(kind))
	}
	for _, source := range slices.Compact(slices.Sorted(slices.Values(patterns))) {
		h.finders = append(h.finders, patternFinder(regexp.MustCompile(source))) // Check has compiled it
	}
	h.valueFinders = len(h.finders)
	if len(h.fields) > 0 {
		h.finders = append(h.finders, h.findLabelled, h.findColumns, h.findInMarkup)
	}
	h.finders = append(h.finders, findEscaped(h.finders))
	return h, nil
}

// addField takes a dotted name both as one name and as a path, since services write fields in both ways.
func (h *Hider) addField(field string) {
	h.fields[string(appendKey(nil, []byte(field)))] = true
	var steps []string
	for step := range strings.SplitSeq(field, ".") {
		steps = append(steps, string(appendKey(nil, []byte(step))))
	}
	if last := len(steps) - 1; last > 0 {
		h.paths[steps[last]] = append(h.paths[steps[last]], steps[:last])
	}
}

// appendKey writes a name so that birth_date, birthDate and "Birth date" are one.
func appendKey(key, name []byte) []byte {
	if len(name) > longestName {
		return key
	}
	for _, r := range string(name) {
		if unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) {
			key = utf8.AppendRune(key, unicode.ToLower(r))
		}
	}
	return key
}

// isField is for text, in which a name's parents are not known.
func (h *Hider) isField(name []byte) bool {
	isKey := func(key []byte) bool { return h.fields[string(key)] || h.paths[string(key)] != nil }
	var room [64]byte
	return isKey(appendKey(room[:0], name)) || slices.ContainsFunc(stepsOf(name), isKey)
}
