// Package spelling finds the known word that a misspelt one stands for.
package spelling

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest is the known word that word is most likely a misspelling of, or else empty.
func Nearest(word string, known []string) string {
	if len(word) > 128 {
		return ""
	}
	best, limit := "", min(max(2, len(word)/3)+1, len(word))
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); distance < limit {
			best, limit = candidate, distance
		}
	}
	return best
}

// Suggest offers the nearest spelling of a word, or else the words that would do.
func Suggest(word string, known []string) string {
	const mostListed = 20
	if best := Nearest(word, known); best != "" {
		return "did you mean " + best + "?"
	}
	switch len(known) {
	case 0:
		return "there are none"
	case 1:
		return "there is only " + known[0]
	}
	if len(known) > mostListed {
		known = append(known[:mostListed:mostListed], "…")
	}
	return "there are " + strings.Join(known, ", ")
}
