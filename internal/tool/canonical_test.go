package tool

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
)

// Large JSON takes a path of our own, which must agree with the library's: stored keys hold digests of its result.
func FuzzLargeJSONAgreesWithTheLibrary(f *testing.F) {
	for _, seed := range []string{`"b": 1.0, "a":[ -0, 1e2,"\u00e9\/"], "\u0061b":{"y":1,"x":2}`, `"\uffff":1,"😀":2,"é<":3,"":4`,
		`"a":1,"\u0061":2`, `"a":{"b":1,"b":2}`, `"a":`} {
		f.Add(seed)
	}
	padding := `"pad":[` + strings.Repeat(`7, "x", -0.50,`, rawjson.LargeBytes/8) + "null]"
	f.Fuzz(func(t *testing.T, members string) {
		value := jsontext.Value(`[{` + padding + "," + members + "}]")
		err := CheckJSON(value)
		if (err == nil) != value.IsValid() && !HasCode(err, CodeTooLarge) {
			t.Fatalf("%s: %v", members, err)
		}
		for _, floats := range []bool{false, true} {
			want := value.Clone()
			if err == nil && want.Canonicalize(jsontext.CanonicalizeRawInts(false), jsontext.CanonicalizeRawFloats(floats)) == nil &&
				string(rawjson.Canonical(value, jsontext.CanonicalizeRawFloats(floats))) != string(want) {
				t.Fatalf("%s has another canonical form", members)
			}
		}
	})
}
