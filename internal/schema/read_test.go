package schema

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

const readSchema = `{"type":"object","additionalProperties":false,"required":["id"],"properties":{
"id":{"type":"string"},"n":{"type":"integer"},"on":{"type":"boolean"},"text":{"type":"string","minLength":1},
"tags":{"type":"array","items":{"type":"string"}},"ns":{"type":"array","items":{"type":"integer"}},
"state":{"anyOf":[{"type":"string","enum":["open","closed","true"]},{"type":"null"}]},"case":{"enum":["ab","AB"]},
"either":{"anyOf":[{"type":"integer"},{"type":"array","items":{"type":"string"}}]},
"rows":{"type":"array","items":{"$ref":"#"}},"inner":{"$ref":"#"}}}`

func TestAValueIsReadAsItWasMeant(t *testing.T) {
	compiled := compile(t, readSchema)
	const refused = "refused"
	for given, want := range map[string]string{
		`"n":null`: ``, `"n":""`: ``, `"n":"null"`: ``, `"state":""`: ``, `"text":null`: ``, `"state":null`: `"state":null`,
		`"n":"5"`: `"n":5`, `"n":" 9007199254740993 "`: `"n":9007199254740993`, `"on":"True"`: `"on":true`,
		`"text":7`: `"text":"7"`, `"text":"null"`: `"text":"null"`, `"state":"OPEN"`: `"state":"open"`, `"state":true`: `"state":"true"`,
		`"tags":"[\"a\"]"`: `"tags":["a"]`, `"tags":"a b"`: `"tags":["a b"]`, `"tags":"5"`: `"tags":["5"]`, `"tags":[1,"b"]`: `"tags":["1","b"]`,
		`"ns":"[\"1\", 2]"`: `"ns":[1,2]`, `"ns":"1"`: `"ns":[1]`, `"rows":{"id":1}`: `"rows":[{"id":"1"}]`,
		`"inner":"{\"id\":\"b\",\"n\":\"1\",\"on\":null}"`: `"inner":{"id":"b","n":1}`,

		`"n":"5.5"`: refused, `"n":"007"`: refused, `"n":"1,000"`: refused, `"n":true`: refused, `"on":1`: refused, `"on":"yes"`: refused,
		`"text":1700000000.000200`: refused, `"text":1234567890123456789`: refused, `"text":""`: refused, `"text":{}`: refused,
		`"tags":"a, b"`: refused, `"tags":"['a']"`: refused, `"tags":[null]`: refused, `"case":"Ab"`: refused, `"either":"5"`: refused,
		`"inner":{"id":null}`: refused, `"inner":"{\"id\":\"a\",\"id\":\"b\"}"`: refused, `"typo":null`: refused,
	} {
		read, bad, err := compiled.Read(t.Context(), jsontext.Value(`{"id":"a",`+given+`}`), AsMeant, nil)
		if want != "" && want != refused {
			want = "," + want
		}
		if err != nil || (bad != nil) != (want == refused) || bad == nil && string(read) != `{"id":"a"`+want+`}` {
			t.Errorf("%s was read as %s, with %q and %v", given, read, lines(bad), err)
		}
	}
}

func TestAConversionNeverTakesTextForNoValue(t *testing.T) {
	compiled := compile(t, readSchema)
	for _, given := range []string{
		`"n":""`, `"n":"null"`, `"state":""`, `"state":"null"`, `"state":" null "`, `"tags":""`, `"tags":"null"`,
		`"inner":{"id":"b","n":""}`,
	} {
		read, bad, err := compiled.Read(t.Context(), jsontext.Value(`{"id":"a",`+given+`}`), Converted, nil)
		if err != nil || len(bad) == 0 {
			t.Errorf("%s was read as %s: %v", given, read, err)
		}
	}
}

func TestEachReadingGoesOnlySoFar(t *testing.T) {
	compiled := compile(t, readSchema)
	for reading, want := range map[Reading]string{
		Exact:        "inner.on must be a boolean, not null\nn must be an integer, not a string",
		NullIsAbsent: "n must be an integer, not a string",
		Converted:    "",
		AsMeant:      "",
	} {
		_, bad, _ := compiled.Read(t.Context(), jsontext.Value(`{"id":"a","n":"5","inner":{"id":"b","on":null}}`), reading, nil)
		if lines(bad) != want {
			t.Errorf("reading %d: %s", reading, lines(bad))
		}
	}
	read, _, _ := compile(t, filterSchema).Read(t.Context(), jsontext.Value(filter(50, `{"op":"eq","n":"1"}`)), AsMeant, nil)
	if string(read) != filter(50, `{"op":"eq","n":1}`) {
		t.Errorf("a deep filter was read as %s", read)
	}
}

func TestAJSONInputTakesItsValueAsAString(t *testing.T) {
	declared := []tool.Input{{Name: "j", Type: tool.TypeJSON}, {Name: "k", Type: tool.TypeJSON}, {Name: "s", Type: tool.TypeString}}
	for given, want := range map[string]string{
		`{"j":"{\"id\":7}","k":" [1]","s":"[1]"}`: `{"j":{"id":7},"k":[1],"s":"[1]"}`,
		`{"j":"7","k":"[1],\"s\":[2]"}`:           `{"j":"7","k":"[1],\"s\":[2]"}`,
		`{"j":[]}`:                                `{"j":[]}`,
	} {
		if got := ReadJSONInputs(jsontext.Value(given), declared); string(got) != want {
			t.Errorf("%s was read as %s", given, got)
		}
	}
}

func FuzzReadingAJSONInputChangesNoOther(f *testing.F) {
	f.Add(` {"id":7}`)
	f.Add(`[1],"s":[2]`)
	f.Fuzz(func(t *testing.T, text string) {
		quoted := rawjson.Quote(text)
		given := rawjson.Object{{Name: "j", Value: quoted}, {Name: "s", Value: quoted}}.JSON()
		read := ReadJSONInputs(given, []tool.Input{{Name: "j", Type: tool.TypeJSON}})
		members, err := rawjson.ParseObject(read)
		if err != nil || !read.IsValid() || len(members) != 2 || string(members.Get("s")) != string(quoted) ||
			strings.TrimSpace(rawjson.Text(members.Get("j"))) != strings.TrimSpace(rawjson.Text(quoted)) {
			t.Fatalf("%s was read as %s", given, read)
		}
	})
}
