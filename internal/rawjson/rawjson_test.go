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

func FuzzSkippingSplitsNoCharacter(f *testing.F) {
	f.Add(`a\n\u00e9é\ud83d\ude00😀\\u0041`, uint8(5))
	f.Fuzz(func(t *testing.T, content string, count uint8) {
		if _, all := SkipCharacters([]byte(content), len(content)); CountCharacters([]byte(content)) != all {
			t.Fatalf("%q has %d characters, not %d", content, all, CountCharacters([]byte(content)))
		}
		rest, skipped := SkipCharacters([]byte(content), int(count))
		whole, err := jsontext.AppendUnquote(nil, `"`+content+`"`)
		if err != nil {
			return
		}
		characters := []rune(string(whole))
		got, err := jsontext.AppendUnquote(nil, `"`+string(rest)+`"`)
		if err != nil || skipped != min(int(count), len(characters)) || string(got) != string(characters[skipped:]) {
			t.Fatalf("%d characters into %s stands %s", skipped, content, rest)
		}
	})
}
