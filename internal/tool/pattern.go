package tool

import "github.com/tidwall/match"

// MatchName reports whether a name fits a pattern, in which * stands for any text.
func MatchName(name, pattern string) bool {
	const mostSteps = 100 // for each byte, so that no pattern is slow
	matched, _ := match.MatchLimit(name, pattern, mostSteps)
	return matched
}
