package function

import (
	"strings"
	"testing"
)

func FuzzAScriptKeepsItsLines(f *testing.F) {
	f.Add("SyntaxError: x\n    at body (errand-bundle.js:99:1)\n    at <anonymous>", "```js\nreturn (\n```\n")
	f.Add("Error: no\n    at errand-bundle.js:2:7\n    at errand-bundle.js:99999999999999999999", "throw 1")
	f.Fuzz(func(t *testing.T, message, code string) {
		lines := strings.Split(code, "\n")
		for i, line := range strings.Split(withoutFence(code), "\n") {
			if !strings.HasPrefix(lines[i], line) {
				t.Fatalf("line %d of %q became %q", i+1, code, line)
			}
		}
		first, _, _ := strings.Cut(message, "\n")
		if got := withScriptLines(message, code); !strings.HasPrefix(got, first) {
			t.Fatalf("%q became %q", message, got)
		}
	})
}
