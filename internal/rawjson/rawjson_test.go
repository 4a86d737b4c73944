package rawjson

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func rebuilt(value Value) string {
	if !value.Nests() {
		value.Text()
		return string(value.Raw())
	}
	var texts []string
	for parts := value.Parts(); parts.Next(); {
		text := rebuilt(parts.Value)
		if value.Kind() == '{' {
			text = rebuilt(parts.Name) + ":" + text
		}
		texts = append(texts, text)
	}
	if value.Kind() == '[' {
		return "[" + strings.Join(texts, ",") + "]"
	}
	return "{" + strings.Join(texts, ",") + "}"
}

func FuzzAWalkSeesEveryPart(f *testing.F) {
	const small = ` { "a\\" : [ 1 , -2e3,"]\"}" ,{ } ,[ ]] , "":null } `
	for _, seed := range []string{small, "[" + strings.Repeat("["+strings.Repeat(small+",", 9)+"0],", 9) + "true]",
		`"`, `{"a`, `{"a":`, `[1,`, `]`, ``, `{1}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		plain, indexed := rebuilt(Open(text)), rebuilt(OpenIndexed(text))
		want := jsontext.Value(text).Clone()
		compact := string(Open(text).AppendCompact(nil, len(text)))
		if want.Compact() == nil && (plain != string(want) || indexed != plain || compact != plain) {
			t.Fatalf("%s became %s, and with an index %s", want, plain, indexed)
		}
	})
}
