package schema_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/schema"
)

var typeScriptCases = map[string]string{
	`true`:                                  `unknown`,
	`{"type":["integer","null"]}`:           `number | null`,
	`{"type":"string","enum":["a\"b","c"]}`: `"a\"b" | "c"`,
	`{"type":"array","items":{"anyOf":[{"type":"string"},{"const":1}]}}`:                                              `Array<string | 1>`,
	`{"type":"object","properties":{"id":{"type":"string"},"a-b":{}},"required":["id"],"additionalProperties":false}`: `{id: string; "a-b"?: unknown}`,
	`{"type":"object"}`: `{[other: string]: unknown}`,
	`{"type":"array","items":{"$ref":"#/$defs/a~1b"},"$defs":{"a/b":{"type":"boolean"}}}`: `Array<boolean>`,
	`{"type":"array","items":{"$ref":"#"}}`:                                               `Array<Array<Array<unknown>>>`,
}

func TestTypeScript(t *testing.T) {
	for written, want := range typeScriptCases {
		if got := schema.TypeScript(jsontext.Value(written)); got != want {
			t.Errorf("%s gave %s, want %s", written, got, want)
		}
	}
}

func FuzzTypeScript(f *testing.F) {
	for written := range typeScriptCases {
		f.Add(written)
	}
	f.Fuzz(func(t *testing.T, written string) {
		if value := jsontext.Value(written); value.IsValid() {
			if got := schema.TypeScript(value); got == "" || strings.Contains(got, "\n") {
				t.Errorf("%s gave %q", written, got)
			}
		}
	})
}
