package catalog

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

// Each language's grammar takes the result as one literal, and undoing its escapes gives the text.
func FuzzQuotedTextIsOneLiteral(f *testing.F) {
	f.Add("a\\' OR \"b\" {5%_}\r\n\\n")
	escape := regexp.MustCompile(`(?s)\\.`)
	unescape := func(literal string) string {
		return escape.ReplaceAllStringFunc(literal, func(pair string) string {
			return strings.NewReplacer("n", "\n", "r", "\r").Replace(pair[1:])
		})
	}
	languages := []struct {
		quote, undo func(string) string
		grammar     *regexp.Regexp
	}{
		{quoteSingle, unescape, regexp.MustCompile(`^'((?:[^'\\]|\\['\\])*)'$`)},
		{quoteDouble, unescape, regexp.MustCompile(`^"((?:[^"\\\r\n]|\\["\\nr])*)"$`)},
		{quoteOData, strings.NewReplacer("''", "'").Replace, regexp.MustCompile(`^'((?:[^']|'')*)'$`)},
		{quoteSOQL, unescape, regexp.MustCompile(`^'((?:[^'\\\r\n]|\\['"\\nr])*)'$`)},
		{quoteSOQLContains, unescape, regexp.MustCompile(`^'%((?:[^'%_\\\r\n]|\\['"%_\\nr])*)%'$`)},
	}
	searchTerm := regexp.MustCompile(`^\{(?:[^?&|!{}[\]()^~*:"'+\\-]|\\\S|"(?i:and|or|not)")*\}$`)
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) { // no input holds such text
			return
		}
		for _, language := range languages {
			match := language.grammar.FindStringSubmatch(language.quote(text))
			if match == nil || language.undo(match[1]) != text {
				t.Fatalf("%q became %s", text, language.quote(text))
			}
		}
		if !searchTerm.MatchString(quoteSOSL(text)) {
			t.Fatalf("%q became %s", text, quoteSOSL(text))
		}
	})
}
