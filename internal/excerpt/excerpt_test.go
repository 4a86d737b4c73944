package excerpt

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

func TestFitKeepsSmallMembersBesideALargeOne(t *testing.T) {
	cut, omitted := Fit(jsontext.Value(`{"text": "`+strings.Repeat("é", 500)+`", "id": 9007199254740993}`), 200)
	if want := `{"text":"` + strings.Repeat("é", 83) + `","id":9007199254740993}`; string(cut) != want {
		t.Errorf("got %s", cut)
	}
	if got := fmt.Sprint(omitted); got != "[{/text characters 83 500 83}]" {
		t.Errorf("omitted %s", got)
	}
}

// whole reads a value back from its pages alone, following every omission.
func whole(t *testing.T, document jsontext.Value, pointer string, size int) (_ jsontext.Value, readable bool) {
	var text string
	var parts []string
	for offset := 0; ; {
		page, err := Read(document, pointer, offset, 0, size)
		if err != nil {
			return nil, false // a name or number is longer than the size
		}
		if len(page.Value) > size || !page.Value.IsValid() {
			t.Fatalf("a page of at most %d bytes is %s", size, page.Value)
		}
		text += rawjson.Text(page.Value)
		for part := rawjson.Open(page.Value).Parts(); part.Next(); {
			name, head, value := fmt.Sprint(offset+part.Index), "", part.Value.Raw()
			if page.Unit == "members" {
				name, head = string(part.Name.Text()), string(part.Name.Raw())+":"
			}
			at := jsontext.Pointer(pointer).AppendToken(name)
			for _, omission := range page.Omitted {
				if at.Contains(jsontext.Pointer(omission.Pointer)) {
					if value, readable = whole(t, document, string(at), size); !readable {
						return nil, false
					}
					break
				}
			}
			parts = append(parts, head+string(value))
		}
		if offset += page.Count; offset < page.Total {
			continue
		}
		switch page.Unit {
		case "characters":
			return rawjson.Quote(text), true
		case "value":
			return page.Value, true
		}
		return fmt.Appendf(nil, "%c%s%c", page.Value[0], strings.Join(parts, ","), page.Value[len(page.Value)-1]), true
	}
}

func FuzzExcerpt(f *testing.F) {
	long := strings.Repeat(`a\"é\n😀\ud83d\ude00\u00e9`, 60)
	for _, seed := range []string{
		`"` + long + `"`, `[` + strings.Repeat(`{"a/b~":[1,2,"`+long+`"]},`, 9) + `null]`, `{"a":"` + long + `","b":"` + long + `","c":1}`,
		strings.Repeat(`[`, 30) + `"` + long + `"` + strings.Repeat(`]`, 30), strings.Repeat("1", 300), `{"` + long + `":1}`, `{}`,
	} {
		f.Add([]byte(seed), uint16(0))
		f.Add([]byte(seed), uint16(400))
	}
	f.Fuzz(func(t *testing.T, document []byte, extra uint16) {
		if tool.CheckJSON(document) != nil || len(document) > 20000 {
			return
		}
		size, compact := MinBytes+int(extra), rawjson.Compact(document)
		cut, omitted := Fit(document, size)
		if len(cut) > size || !cut.IsValid() || (len(omitted) == 0) != (string(rawjson.Canonical(cut)) == string(rawjson.Canonical(compact))) {
			t.Fatalf("in %d bytes it became %s, omitting %v", size, cut, omitted)
		}
		if read, readable := whole(t, document, "", size); readable && string(rawjson.Canonical(read)) != string(rawjson.Canonical(compact)) {
			t.Fatalf("in pages of %d bytes it was read as %s", size, read)
		}
	})
}
