package hide

import (
	"encoding/csv"
	"fmt"
	"html"
	"net/url"
	"strings"
	"testing"

	"github.com/errand-run/errand/internal/rawjson"
)

// private is a value that only its field's name gives away.
const private = "Zq7Xw9"

func FuzzAColumnIsHiddenAmongAnyOthers(f *testing.F) {
	f.Add("name", "Ana", uint8(0))
	f.Add("name, first", "\"a\",\nb", uint8(1))
	f.Add("name, first", "5\"", uint8(3))
	f.Add("name\nfirst", "", uint8(4))
	f.Add("", "ssn", uint8(8))
	h := hider(f)
	f.Fuzz(func(t *testing.T, header, cell string, style uint8) {
		if strings.Contains(header+cell, private) {
			return
		}
		var text strings.Builder
		text.WriteString([]string{"", "\ufeff"}[style%2])
		w := csv.NewWriter(&text)
		w.UseCRLF, w.Comma = style&2 != 0, rune(",;\t"[style/4%3])
		if err := w.WriteAll([][]string{{header, "ssn", header}, {cell, private, cell}, {"", private, ""}}); err != nil {
			t.Fatal(err)
		}
		if hidden := h.Text(text.String()); strings.Contains(hidden, private) {
			t.Fatalf("%q became %q", text.String(), hidden)
		}
	})
}

func FuzzAFieldIsHiddenInATableHoweverItIsEscaped(f *testing.F) {
	f.Add("name", "Ana", uint8(0))
	f.Add("<td>", "a&b %41", uint8(1))
	f.Add("ssn", "\\u0041", uint8(2))
	h := hider(f)
	f.Fuzz(func(t *testing.T, header, cell string, style uint8) {
		if strings.Contains(header+cell, private) {
			return
		}
		text := fmt.Sprintf("<table><tr><th>%s<th>ssn<tr><td>%s<td>%[2]s%s</table>",
			html.EscapeString(header), html.EscapeString(cell), private)
		text = []string{text, html.EscapeString(text), url.QueryEscape(text)}[style%3]
		if hidden := h.Text(text); strings.Contains(hidden, private) {
			t.Fatalf("%s became %s", text, hidden)
		}
	})
}

func FuzzAFieldIsHiddenInJSONThatWasCut(f *testing.F) {
	f.Add("Ana", "", uint8(1))
	f.Add(`a\`, `"}`, uint8(2))
	f.Add(`ssn: '`, `]`, uint8(1))
	f.Add(`ssn=`, ``, uint8(1))
	f.Add(`ssn: '`, `a'`, uint8(1))
	h := hider(f)
	f.Fuzz(func(t *testing.T, before, within string, cut uint8) {
		if strings.Contains(before+within, private) {
			return
		}
		value := rawjson.Quote(within + private)
		text := fmt.Sprintf(`{"note":%s,"ssn":%s,"birthDate":[%[2]s]}`, rawjson.Quote(before), value)
		text = text[:max(len(text)-int(cut), 0)]
		if hidden := h.Text(text); strings.Contains(hidden, private) {
			t.Fatalf("%s became %s", text, hidden)
		}
	})
}
