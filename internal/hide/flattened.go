package hide

import (
	"bytes"
	"slices"
)

// stepsOf splits a name that spells out its nesting, such as customer.address.city or owners[0][name]. It gives the
// steps as appendKey writes them, without the positions in lists. It is nil for any other name, and for prose.
func stepsOf(name []byte) (steps [][]byte) {
	if len(name) > longestName || !bytes.ContainsAny(name, ".[") {
		return nil
	}
	name = bytes.Trim(name, " \t\r\n\"'`*\ufeff")
	isSign := func(b byte) bool { return !inName(b) && bytes.IndexByte([]byte(".[] @$"), b) < 0 }
	if slices.ContainsFunc(name, isSign) || bytes.Contains(name, []byte(". ")) || bytes.Contains(name, []byte(" [")) {
		return nil
	}
	for step := range bytes.FieldsFuncSeq(name, func(r rune) bool { return r == '.' || r == '[' || r == ']' }) {
		if key := appendKey(nil, step); slices.ContainsFunc(key, func(b byte) bool { return !isDigit(b) }) {
			steps = append(steps, key)
		}
	}
	return steps
}

// stepsOfMember is stepsOf for a name in JSON, which may start with a namespace as hr:ssn or a claim's URL does.
func stepsOfMember(name []byte) [][]byte {
	local := name[bytes.LastIndexAny(name, ":/")+1:]
	steps := stepsOf(local)
	if steps == nil && len(local) < len(name) {
		return [][]byte{appendKey(nil, local)}
	}
	return steps
}

// withoutLast takes steps off the end of a field's parents, and reports whether they agree as far as both go.
func withoutLast(parents []string, steps [][]byte) (rest []string, agree bool) {
	for _, step := range slices.Backward(steps) {
		if len(parents) == 0 {
			break
		}
		if string(step) != parents[len(parents)-1] {
			return nil, false
		}
		parents = parents[:len(parents)-1]
	}
	return parents, true
}
