package openapi

import (
	"html"
	"regexp"
	"strings"
	"sync"

	"github.com/errand-run/errand/internal/tool"
)

// Only HTML's own tags are known, since descriptions also write <email> for a value.
var (
	breakingTag = lazyPattern(`(?i)</?(p|br|div|h[1-6]|ul|ol|li|dl|dt|dd|table|tr|` +
		`pre|blockquote|details|summary|hr)(\s[^<>]*)?/?>`)
	inlineTag = lazyPattern(`(?i)</?(a|b|i|u|em|strong|span|code|tt|img|` +
		`sup|sub|small|font|thead|tbody)(\s[^<>]*)?/?>|<!--.*?-->`)
	cellTag    = lazyPattern(`(?i)</?t[dh](\s[^<>]*)?>`)
	entity     = lazyPattern(`&(\w+|#\d+|#x[[:xdigit:]]+);`)
	blankLines = lazyPattern(`[ \t]*\n\s*\n\s*`)
	closingTag = lazyPattern(`</\w+>|<(br|hr|img|p)\b[^<>]*>`)
)

func lazyPattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

// prose is a description without its HTML, which costs a model many tokens and tells it nothing.
// What stands between backticks is an example, and stays.
func prose(described *node) string {
	text := tool.Shorten(strings.TrimSpace(described.text()), 8*maxDescription)
	if !strings.Contains(text, "<") || !closingTag().MatchString(text) {
		return text
	}
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		part := breakingTag().ReplaceAllString(parts[i], "\n")
		part = cellTag().ReplaceAllString(inlineTag().ReplaceAllString(part, ""), " ")
		parts[i] = entity().ReplaceAllStringFunc(part, html.UnescapeString)
	}
	return strings.TrimSpace(blankLines().ReplaceAllString(strings.Join(parts, "`"), "\n"))
}
