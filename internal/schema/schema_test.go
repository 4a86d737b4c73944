package schema

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/tool"
)

func compile(t testing.TB, raw string) *Schema {
	t.Helper()
	compiled, err := Compile(jsontext.Value(raw))
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

func lines(faults []tool.FieldError) string {
	var out []string
	for _, fault := range faults {
		out = append(out, strings.TrimSpace(fault.Field+" "+fault.Message))
	}
	return strings.Join(out, "\n")
}

const flatSchema = `{"type":"object","properties":{"a":{"type":"string"},"n":{"type":"number"},"i":{"type":"integer"},
"b":{"type":"boolean"},"j":{},"e":{"enum":[1]}},"required":["a","n"],"additionalProperties":false}`

func TestCheck(t *testing.T) {
	const recipients = `{"properties":{"to":{"anyOf":[{"type":"string"},{"type":"array","items":{"type":"string"}}]}}}`
	for _, c := range []struct{ name, schema, input, want string }{
		{"flat", flatSchema, `{"a":"x","n":1.5,"j":[{}]}`, ""},
		{"escaped name", flatSchema, `{"\u0061":"x","n":1,"i":1.0}`, ""},
		{"each name", flatSchema, `{"x":1,"y":2}`, "a is required\nn is required\n" +
			"x is not a known field; check its spelling or leave it out\ny is not a known field; check its spelling or leave it out"},
		{"misspelt name", `{"properties":{"channel":{}},"additionalProperties":false}`, `{"chanel":1}`, "chanel is not a known field; did you mean channel?"},
		{"type", flatSchema, `{"a":1,"n":1,"i":1.5}`, "a must be a string, not a number\ni must be an integer, not a number"},
		{"index", recipients, `{"to":["a",2]}`, "to[1] must be a string, not a number"},
		{"no alternative", recipients, `{"to":1}`, "to must be a string or an array, not a number"},
		{"forms", `{"oneOf":[{"required":["a"]},{"required":["b"]}]}`, `{}`, "must fit one of 2 forms: (1) a: is required (2) b: is required"},
		{"digits as a name", `{"additionalProperties":{"additionalProperties":{"minLength":1}}}`, `{"a":{"0":""}}`, "a.0 must have at least 1 character, not 0"},
		{"enum", `{"enum":["<a>",2,null]}`, `"b"`, `must be one of "<a>", 2, null`},
		{"exact", `{"maximum":9007199254740992}`, `9007199254740993`, "must be at most 9007199254740992"},
		{"exact fraction", `{"multipleOf":0.01}`, `19.99`, ""},
		{"extreme", `{"properties":{"a":{"items":{"maximum":1}}}}`, `{"a":[1,1e999999999]}`, "a[1] " + extremeNumber},
		{"lookahead", `{"pattern":"^(?!a)\\p{L}$"}`, `"a"`, `must match the pattern ^(?!a)\p{L}$`},
		{"letter", `{"pattern":"^\\p{L}$"}`, `"é"`, ""},
		{"end is the end", `{"pattern":"^a$"}`, `"a\n"`, "must match the pattern ^a$"},
		{"foreign pattern", `{"pattern":"(?P<a"}`, `"b"`, ""},
		{"foreign name pattern", `{"patternProperties":{"a**":{},"^b":false},"additionalProperties":false}`, `{"a":1,"b":1}`, "b is not allowed; leave it out"},
		{"name", `{"items":{"propertyNames":{"maxLength":1}}}`, `[{"ab":1},{"a":1}]`, "[0].ab is not an allowed name"},
		{"draft 4", `{"$schema":"http://json-schema.org/draft-04/schema#","minimum":1,"exclusiveMinimum":true}`, `1`, "must be more than 1"},
		{"format", `{"$schema":"http://json-schema.org/draft-07/schema#","format":"email"}`, `"x"`, ""},
		{"a field named format", `{"properties":{"format":{"const":{"a":1}}}}`, `{"format":{"a":1}}`, ""},
		{"unknown draft", `{"$schema":"http://127.0.0.1:1/meta","type":"string"}`, `1`, "must be a string, not a number"},
		{"definitions", `{"definitions":{"A":{"type":"null"}},"items":{"$ref":"#/definitions/A"}}`, `[1]`, "[0] must be null, not a number"},
		{"own id", `{"$id":"urn:x:y","$defs":{"A":{"type":"null"}},"items":{"$ref":"urn:x:y#/$defs/A"}}`, `[1]`, "[0] must be null, not a number"},
		{"outside", `{"properties":{"a":{"$ref":"file:///none.json#/a"},"b":false}}`, `{"a":1,"b":1}`, "b is not allowed; leave it out"},
		{"outside alternatives", `{"oneOf":[{"$ref":"a.json"},{"$ref":"b.json"}],"not":{"$ref":"c.json"}}`, `1`, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := lines(compile(t, c.schema).Check(jsontext.Value(c.input))); got != c.want {
				t.Errorf("got\n%s\nwant\n%s", got, c.want)
			}
		})
	}
}

func TestCompileNamesTheFault(t *testing.T) {
	for raw, want := range map[string]string{
		`{"properties":{"a":{"minLength":"1"}}}`: "properties.a.minLength: must be an integer",
		`{"$ref":"#/$defs/gone"}`:                "#/$defs/gone",
		`{"maximum":1e999999999}`:                "maximum must be a number of",
	} {
		if _, err := Compile(jsontext.Value(raw)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", raw, err, want)
		}
	}
}

func TestWorkIsBounded(t *testing.T) {
	for name, c := range map[string]struct{ schema, input, want string }{
		"pattern":      {`{"items":{"pattern":"^(?=a)(a|aa|b?a)+\\1$"}}`, `["` + strings.Repeat("a", 90) + `!"]`, "takes too long"},
		"alternatives": {`{"oneOf":[{"items":{"$ref":"#"}},{"items":{"$ref":"#"}}]}`, strings.Repeat("[", 100) + strings.Repeat("]", 100), "must fit one of 2 forms"},
		"steps":        {`{"items":{"allOf":[` + strings.Repeat(`{},`, 2000) + `{}]}}`, "[" + strings.Repeat("1,", 5000) + "1]", "too much work"},
		"no end":       {`{"anyOf":[{"$ref":"#"}]}`, `1`, "refers to itself"},
		"faults":       {`{"items":{"type":"string"}}`, "[" + strings.Repeat("1,", 5000) + "1]", "more fields are bad"},
		"long name":    {flatSchema, `{"` + strings.Repeat("é", 1<<16) + `":1}`, "é… is not a known field"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := lines(compile(t, c.schema).Check(jsontext.Value(c.input))); !strings.Contains(got, c.want) || len(got) > 10_000 {
				t.Errorf("got %.300s (%d bytes), want %q", got, len(got), c.want)
			}
		})
	}
}

func TestConcurrentChecks(t *testing.T) {
	compiled := compile(t, `{"items":{"minimum":10}}`)
	var group sync.WaitGroup
	for n := range 20 {
		group.Go(func() {
			for range 100 {
				if refused := compiled.Check(fmt.Appendf(nil, "[%d]", n)) != nil; refused != (n < 10) {
					t.Errorf("%d: refused is %v", n, refused)
				}
			}
		})
	}
	group.Wait()
}

const filterSchema = `{"properties":{"where":{"$ref":"#/$defs/F"}},"$defs":{"F":{"anyOf":[
{"properties":{"args":{"items":{"$ref":"#/$defs/F"}},"op":{"const":"and"}},"required":["op"]},
{"properties":{"args":{"items":{"$ref":"#/$defs/F"}},"op":{"const":"or"}},"required":["op"]},
{"properties":{"args":{"items":{"$ref":"#/$defs/F"}},"op":{"const":"not"}},"required":["op"]},
{"properties":{"op":{"const":"eq"},"n":{"type":"integer"}},"required":["op","n"]}]}}}`

func filter(depth int, leaf string) string {
	return `{"where":` + strings.Repeat(`{"op":"not","args":[`, depth) + leaf + strings.Repeat("]}", depth) + "}"
}

func TestADeepFilterIsJudged(t *testing.T) {
	compiled := compile(t, filterSchema)
	if got := lines(compiled.Check(jsontext.Value(filter(60, `{"op":"eq","n":1}`)))); got != "" {
		t.Errorf("a valid filter: %s", got)
	}
	want := "where" + strings.Repeat(".args[0]", 60) + ".n must be an integer, not a string"
	if got := lines(compiled.Check(jsontext.Value(filter(60, `{"op":"eq","n":"x"}`)))); got != want {
		t.Errorf("a bad leaf: %s", got)
	}
}

func TestACheckEndsWithItsCall(t *testing.T) {
	compiled := compile(t, `{"uniqueItems":true}`)
	input := jsontext.Value("[" + strings.Repeat("1,", 100_000) + "1]")
	if _, _, err := compiled.Read(t.Context(), input, Exact, budget.New(1000).Lease()); !errors.Is(err, budget.ErrExhausted) {
		t.Errorf("without memory: %v", err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := compiled.Read(ended, input, Exact, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("without a caller: %v", err)
	}
}

func BenchmarkCheckFlat(b *testing.B) {
	compiled, input := compile(b, flatSchema), jsontext.Value(`{"a":"some text","n":12.5,"b":true}`)
	b.ReportAllocs()
	for b.Loop() {
		if compiled.Check(input) != nil {
			b.Fatal("refused")
		}
	}
}
