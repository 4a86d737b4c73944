package function_test

import (
	"testing"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/runner/function/bundle"
)

// Both the source map and the text may come from whoever wrote the function.
func FuzzLocatingKeepsJSONValid(f *testing.F) {
	f.Add(`{"version":3,"sources":["a\"b.js"],"mappings":"AAAA"}`, "at errand-bundle.js:1:1 and errand-bundle.js:99999999999999999999:")
	f.Add(`{"version":3,"sources":[],"mappings":"ACAA"}`, "\x0errand-bundle.js:1:1")
	f.Fuzz(func(t *testing.T, sourceMap, text string) {
		located := rawjson.Quote(text)
		if located = bundle.NewLocator(sourceMap).JSON(located); !located.IsValid() {
			t.Errorf("%q became %s", text, located)
		}
	})
}
