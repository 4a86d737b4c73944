package importer

import (
	"regexp"
	"strings"
)

// signOfWriting says why a function may send more than GET and HEAD, and is empty if nothing suggests it.
// The report errs toward naming too many.
func signOfWriting(code string) string {
	const quote = "[\"'`]"
	if !strings.Contains(code, "fetch") {
		return ""
	}
	writing := regexp.MustCompile(`(?i)` + quote + `(post|put|patch|delete)` + quote)
	if method := writing.FindStringSubmatch(code); method != nil {
		return "names " + strings.ToUpper(method[1])
	}
	reading := regexp.MustCompile(`\bmethod["']?\s*[:=]\s*` + quote + `(?i:get|head)` + quote + `\s*([,;}\n]|$)`)
	rest := reading.ReplaceAllString(code, "$1")
	setsMethod := regexp.MustCompile(`\bmethod` + quote + `?\]?\s*[:=,}]`)
	// Options that are not written out in the call may hold any method.
	passesOptions := regexp.MustCompile(`\bfetch\s*\((\s*\.\.\.|([^(),]|\([^()]*\))*,\s*([\w$]|\{[^{}]*\.\.\.))`)
	if setsMethod.MatchString(rest) || rest == code && passesOptions.MatchString(code) {
		return "works out its method"
	}
	return ""
}
