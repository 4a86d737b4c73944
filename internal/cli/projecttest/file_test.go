package projecttest

import (
	"path/filepath"
	"strings"
	"testing"
)

func FuzzParseCases(f *testing.F) {
	f.Add("- {name: a, tool: a.b, input: {n: 1.10}, expect: {status: failed, output: [1, {a: null}], rule: ''}}")
	f.Add("- {name: a, tool: a.b, replies: [{url: 'https://a.example', file: ../x}, {tool: b}], expect: {}}")
	path := filepath.Join(f.TempDir(), FileName)
	f.Fuzz(func(t *testing.T, text string) {
		cases, err := parseCases(path, []byte(text))
		if err != nil {
			return
		}
		for _, c := range cases {
			if lines := differences("", c.Expect.object(), c.Expect.object()); lines != nil {
				t.Fatalf("an expectation differs from itself: %q", lines)
			}
		}
	})
}

func TestDifferences(t *testing.T) {
	for _, c := range []struct{ want, got, diff string }{
		{`{"a":1.50}`, `{"b":2,"a":15e-1}`, ""},
		{`{"a":"\u00e9"}`, `{"a":"é"}`, ""},
		{`{"r":{"headers":{"X-Key":"k"}}}`, `{"r":{"headers":{"x-key":"k"}}}`, ""},
		{`{"a":9007199254740993}`, `{"a":9007199254740992}`, "- a: 9007199254740993|+ a: 9007199254740992"},
		{`{"a":"7"}`, `{"a":7}`, `- a: "7"|+ a: 7`},
		{`{"a":null}`, `{}`, "- a: null|+ a: (nothing)"},
		{`{"a":{}}`, `{"a":[]}`, "- a: {}|+ a: []"},
		{`{"a":[1]}`, `{"a":[1,{"b":2}]}`, `- a[1]: (nothing)|+ a[1]: {"b":2}`},
	} {
		if diff := strings.Join(differences("", []byte(c.want), []byte(c.got)), "|"); diff != c.diff {
			t.Errorf("%s against %s: %q, want %q", c.want, c.got, diff, c.diff)
		}
	}
}
