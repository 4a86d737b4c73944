package console

import (
	"html"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/invisible"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

func TestAFormSendsWhatItsSchemaMeans(t *testing.T) {
	for _, c := range []struct {
		schema      string
		control     control
		typed, want string
	}{
		{`{"type": "string"}`, controlLine, " 007 ", `" 007 "`},
		{`{"type": ["integer", "null"]}`, controlNumber, " 12345678901234567890 ", `12345678901234567890`},
		{`{"type": "number"}`, controlNumber, "1,5", ""},
		{`{"type": "boolean"}`, controlChoice, "false", `false`},
		{`{"anyOf": [{"$ref": "#/$defs/Size"}, {"type": "null"}]}`, controlChoice, `"small"`, `"small"`},
		{`{"anyOf": [{"type": "string"}, {"type": "null"}]}`, controlLine, "null", `"null"`},
		{`{"type": "array", "items": {"type": "string"}}`, controlLines, "a, b\r\n\r\nc\r\n", `["a, b","c"]`},
		{`{"anyOf": [{"type": "string"}, {"type": "array"}]}`, controlMixed, `["a"]`, `["a"]`},
		{`{"anyOf": [{"type": "string"}, {"type": "array"}]}`, controlMixed, `42`, `"42"`},
		{`{"anyOf": [{"$ref": "#/$defs/Size"}, {"type": "string"}]}`, controlLine, "huge", `"huge"`},
		{`{"type": "object"}`, controlJSON, `{"a": 1,}`, ""},
		{`{"$ref": "#/$defs/Loop"}`, controlJSON, `{"a":1.0}`, `{"a":1.0}`},
		{`true`, controlJSON, `"a"`, `"a"`},
	} {
		form, _ := inputFields(jsontext.Value(`{"properties": {"do": ` + c.schema + `},
			"$defs": {"Size": {"type": "string", "enum": ["small", "large"]}, "Loop": {"$ref": "#/$defs/Loop"}}}`))
		form.take(url.Values{"do": {"run"}, form[0].Key: {c.typed}})
		object, err := form.object()
		if got := string(rawjson.Members(object).Get("do")); form[0].Control != c.control || got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s with %q: a %s field sends %s (%v)", c.schema, c.typed, form[0].Control, got, err)
		}
	}
}

func FuzzInputFields(f *testing.F) {
	f.Add(`{"properties": {"a": {"type": "array", "items": {"$ref": "#/$defs/a"}}, "b": {"oneOf": [{"enum": [1]}]}}, "$defs": {"a": {"type": "string"}}}`, "[1]")
	f.Fuzz(func(t *testing.T, schema, typed string) {
		if tool.CheckJSON(jsontext.Value(schema)) != nil {
			return
		}
		form, _ := inputFields(jsontext.Value(schema))
		for _, field := range form {
			field.Value = typed
		}
		if object, err := form.object(); err == nil && !object.IsValid() {
			t.Errorf("the form sends %s", object)
		}
	})
}

func FuzzVisible(f *testing.F) {
	for _, text := range []string{"a<b>&\u202e\u200bc\r\nd\r", "\x00\xff\U000E0041"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		shown := strings.NewReplacer("<mark>", "", "</mark>", "").Replace(string(visible(text)))
		var want strings.Builder
		for i, r := range text {
			if invisible.IsHidden(text, i) && !strings.ContainsRune("\n\t", r) && !strings.HasPrefix(text[i:], "\r\n") {
				want.WriteString(invisible.Escape(r))
			} else {
				want.WriteRune(r)
			}
		}
		if strings.ContainsAny(shown, `<>"'`) || utf8.ValidString(text) && html.UnescapeString(shown) != want.String() {
			t.Errorf("%q is shown as %q", text, shown)
		}
	})
}

func TestALayoutLeavesNothingOut(t *testing.T) {
	var words func(passage) string
	words = func(p passage) string {
		if p.Parts == nil {
			return p.Name + p.Text
		}
		all := p.Name
		for _, part := range p.Parts {
			all += words(part)
		}
		return all
	}
	for _, input := range []string{
		`{"subject": "", "to": [], "x": {"bcc": [null, {"y": "needle"}]}}`,
		`{"a": ` + strings.Repeat("[", 100) + `"needle"` + strings.Repeat("]", 100) + "}",
		`{"a": [` + strings.Repeat("0,", 500_000) + `"needle"]}`,
		`{"a": "` + strings.Repeat("A", 5000) + `needle"}`,
		`{"needle": {}}`,
	} {
		if shown := words(layOut(jsontext.Value(input))); !strings.Contains(shown, "needle") || len(shown) > 2*len(input)+50_000 {
			t.Errorf("%.60s is laid out in %d bytes: %.200s", input, len(shown), shown)
		}
	}
}
