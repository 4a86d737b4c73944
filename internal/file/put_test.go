package file

import (
	"mime"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzANameAndTypeAreSafe(f *testing.F) {
	f.Add(`..\a/b.pdf`, "text/plain; charset=utf-8")
	f.Add(" .\u202e. ", "a")
	f.Add("a\r\n\"é\".txt", `a/b; c*=utf-8''%0A`)
	f.Add(strings.Repeat("\xff", maxNameBytes), "")
	f.Fuzz(func(t *testing.T, givenName, givenType string) {
		name, contentType := New{Name: givenName, ContentType: givenType}.describe(nil)
		if strings.Trim(name, ".") == "" || strings.ContainsAny(name, "/\\\r\n\x00") ||
			!utf8.ValidString(name) || len(name) > maxNameBytes {
			t.Fatalf("%q became %q", givenName, name)
		}
		_, _, err := mime.ParseMediaType(contentType)
		if err != nil || strings.ContainsAny(contentType, "\r\n") {
			t.Fatalf("%q became %q", givenType, contentType)
		}
	})
}
