package policy

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An input is covered exactly if, decoded whole, it holds nothing but the free arguments.
func FuzzOnlyFreeArgumentsAreCovered(f *testing.F) {
	for _, seed := range []string{
		`{"a":{"z":1},"b":[{"c":[2]}]}`, `{"\u0061":1,"b":{"d":{}}}`, `{"b.c":1}`, `{"b":[[],7]}`, `{"":null}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		if !jsontext.Value(input).IsValid() {
			return
		}
		got := coveredBy(nil, []string{"a", "b.c"}).cover(jsontext.Value(input))
		if want := holdsOnlyFree(jsontext.Value(strings.TrimSpace(input)), ""); got != want {
			t.Fatalf("%s: covered is %v", input, got)
		}
	})
}

func holdsOnlyFree(value jsontext.Value, path string) bool {
	if path != "" && path != "/b" {
		return path == "/a" || path == "/b/c"
	}
	var items []jsontext.Value
	var members map[string]jsontext.Value
	only := value.Kind() != 'n' && (json.Unmarshal(value, &items) == nil || json.Unmarshal(value, &members) == nil)
	for _, item := range items {
		only = only && holdsOnlyFree(item, path)
	}
	for name, member := range members {
		only = only && holdsOnlyFree(member, string(jsontext.Pointer(path).AppendToken(name)))
	}
	return only
}
