package rig

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Examples are the named code blocks of a page such as "docs/functions.md". A block
// is named by the word after its language, as in "```js total.js", so blocks that are
// named after files can be a server's Files. Blocks of one name are joined in order.
// Replacements are pairs of old and new text: a loopback address for an example's host, say.
func Examples(t testing.TB, page string, replacements ...string) Files {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(Root(), page))
	Must(t, err)
	text := strings.NewReplacer(replacements...).Replace(strings.ReplaceAll(string(content), "\r\n", "\n"))
	examples := Files{}
	for _, block := range regexp.MustCompile("(?ms)^```\\w+ (\\S+)\n(.*?)^```$").FindAllStringSubmatch(text, -1) {
		examples[block[1]] += block[2]
	}
	if len(examples) == 0 {
		t.Fatalf("%s has no named example", page)
	}
	return examples
}

// Example is one of a page's Examples.
func Example(t testing.TB, page, name string, replacements ...string) string {
	t.Helper()
	example, ok := Examples(t, page, replacements...)[name]
	if !ok {
		t.Fatalf("%s has no example named %s", page, name)
	}
	return example
}
