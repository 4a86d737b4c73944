package redact

import (
	"bytes"
	"encoding/base64"
	"flag"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

const canary = `k"9\+/ &?>canary`

func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text)
	return string(quoted)
}

func jsonEscape(text string) string {
	quoted := quote(text)
	return quoted[1 : len(quoted)-1]
}

func unicodeEscape(text string) (out string) {
	for _, unit := range utf16.Encode([]rune(text)) {
		out += fmt.Sprintf(`\u%04X`, unit)
	}
	return out
}

func percentEscape(text string) (out string) {
	for _, b := range []byte(text) {
		out += fmt.Sprintf("%%%02x", b)
	}
	return out
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func spellings(secret string) []string {
	return []string{
		secret, jsonEscape(secret), unicodeEscape(secret), percentEscape(secret), url.QueryEscape(secret), url.PathEscape(secret),
		html.EscapeString(secret), strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(secret), inBase64(secret), base64.RawURLEncoding.EncodeToString([]byte(secret)),
		url.QueryEscape(inBase64(secret)), inBase64(jsonEscape(secret)), inBase64(url.QueryEscape(secret)),
		jsonEscape(jsonEscape(secret)), url.QueryEscape(jsonEscape(url.PathEscape(secret))),
	}
}

func TestEveryFormIsMaskedInKeysAndValues(t *testing.T) {
	masker := New(canary)
	var members []string
	for _, spelling := range spellings(canary) {
		if got := masker.Text("<" + spelling + ">"); got != "<[secret]>" {
			t.Errorf("%s became %s", spelling, got)
		}
		members = append(members, quote(spelling)+":"+quote(spelling))
	}
	masked := masker.JSON(jsontext.Value("{" + strings.Join(members, ",") + "}"))
	var object map[string]string
	if err := json.Unmarshal(masked, &object); err != nil || len(object) != len(members) {
		t.Fatalf("%v: %s", err, masked)
	}
	for name, value := range object {
		if !strings.HasPrefix(name, Mask) || value != Mask {
			t.Errorf("%q: %q", name, value)
		}
	}
}

func TestText(t *testing.T) {
	for _, c := range []struct {
		secrets    []string
		text, want string
	}{
		{[]string{"abcd", "abcdefgh"}, "abcdefgh abcd", "[secret] [secret]"},
		{[]string{"abcdef", "defghi"}, "-abcdefghi-", "-[secret]-"},
		{[]string{"abcd"}, "abcdabcd", "[secret][secret]"},
		{[]string{"abc", ""}, "abc", "abc"},
		{[]string{"key-1 \t"}, "<key-1> " + inBase64("key-1"), "<[secret]> [secret]"},
		{[]string{"Bearer key-1"}, "no such token: key-1", "no such token: [secret]"},
		{[]string{"line\r\nnext"}, "line\nnext", "[secret]"},
		{[]string{"Tenant-AbC123"}, "tenant-abc123.example", "[secret].example"},
		{[]string{"key-z"}, "6b65792d7a 6B65792D7A", "[secret] [secret]"},
		{[]string{"clé€"}, `clÃ©â‚¬ cl\u00c3\u00a9\u00e2\u0082\u00ac cl%E9%80`, "[secret] [secret] [secret]"},
		{[]string{"pass%41 word"}, "/pass%41%20word", "/[secret]"},
		{[]string{"a\xff\xfebcd"}, "a\uFFFD\uFFFDbcd", "[secret]"},
		{[]string{"key😀1"}, `\n%20key\ud83d\ude001%20`, `\n%20[secret]%20`},
		{[]string{canary}, "Basic " + inBase64("u:"+canary), "Basic dTp[secret]"},
	} {
		if got := New(c.secrets...).Text(c.text); got != c.want {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
	if got := New("abcd").With("efgh").Text("abcd efgh") + New().With("efgh").Text(" abcd efgh"); got != "[secret] [secret] abcd [secret]" {
		t.Errorf("With: %q", got)
	}
}

func TestJSON(t *testing.T) {
	for _, c := range []struct{ secret, value, want string }{
		{"1234", `{"a": 1234, "b":912345, "c":"912345", "d":1e400}`, `{"a": "[secret]", "b":912345, "c":"9[secret]5", "d":1e400}`},
		{"true", `[true,"true"]`, `[true,"[secret]"]`},
		{"ntoken", `["\ntoken","\u00e9"]`, `["\ntoken","\u00e9"]`},
		{"abcd", `"abcd"`, `"[secret]"`},
		{"abcd", `[{"abcd":1,"x":{"abcd":2},"%61bcd":3},{"abcd":4}]`, `[{"[secret]":1,"x":{"[secret]":2},"[secret] #2":3},{"[secret]":4}]`},
		{`{"key":"k1","n":7}`, `{"body":{"key":"k1","n":7}}`, `{"body":{"[secret]":"[secret]","[secret] #2":"[secret]"}}`},
		{"abcd", `{"broken":"abcd`, `"[secret]"`},
	} {
		if got := string(New(c.secret).JSON(jsontext.Value(c.value))); got != c.want {
			t.Errorf("%s: got %s, want %s", c.value, got, c.want)
		}
	}
}

func TestBase64WithLineBreaks(t *testing.T) {
	const secret = "sk_live_0123456789abcdefghijklmnopqrstuvwxyz"
	masker, line := New(secret), regexp.MustCompile(".{60}")
	for _, lineBreak := range []string{"\n", "\r\n"} {
		for lead := range 100 {
			wrapped := line.ReplaceAllString(inBase64(strings.Repeat("x", lead)+secret+"tail"), "$0"+lineBreak)
			for _, masked := range []string{masker.Text(wrapped), string(masker.JSON(jsontext.Value(quote(wrapped))))} {
				if !strings.Contains(masked, Mask) {
					t.Fatalf("after %d bytes: %q", lead, masked)
				}
			}
		}
	}
}

func TestAnySpellingAnywhereIsMasked(t *testing.T) {
	padding := rapid.StringMatching(`([;, ]|\\n|%20){0,40};`)
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(rapid.StringMatching(`[g-z][ -:<-~é😀\n]{4,70}[g-z]`), 1, 5).Draw(t, "secrets")
		spelling := rapid.SampledFrom(spellings(secrets[0])).Draw(t, "spelling")
		before, after := padding.Draw(t, "before"), ";"+padding.Draw(t, "after")
		masker, want := New(secrets...), before+Mask+after
		if got := masker.Text(before + spelling + after); got != want {
			t.Fatalf("text: got %q, want %q", got, want)
		}
		if got := string(masker.JSON(jsontext.Value("[" + quote(before+spelling+after) + "]"))); got != "["+quote(want)+"]" {
			t.Fatalf("JSON: got %s, want %q", got, want)
		}
	})
}

func FuzzMask(f *testing.F) {
	f.Add(canary, `a\u0041%4`, `\ud83d`)
	f.Add("abcd", "%", "\r\n")
	f.Fuzz(func(t *testing.T, secret, before, after string) {
		masker, text := New(secret), before+secret+after
		if masker == nil || strings.ContainsAny(secret, "[]#") || strings.Contains(Mask, secret) {
			return // the mask itself could complete such a secret
		}
		if masked := masker.Text(text); strings.Contains(masked, secret) {
			t.Fatalf("%q became %q", text, masked)
		}
		if masker.Finds([]byte(before)) == bytes.Equal(masker.Bytes([]byte(before)), []byte(before)) {
			t.Fatalf("Finds and Bytes disagree on %q", before)
		}
		var object map[string]string
		masked := masker.JSON(jsontext.Value("{" + quote(text) + ":" + quote(text) + "}"))
		if err := json.Unmarshal(masked, &object); err != nil {
			t.Fatalf("%v: %s", err, masked)
		}
		for name, value := range object {
			if strings.Contains(name, secret) || strings.Contains(value, secret) {
				t.Fatalf("%q became %s", text, masked)
			}
		}
	})
}

func manySecrets(count int) []string {
	var secrets []string
	for i := range count {
		secrets = append(secrets, "sk_"+base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%x", uint64(i+1)*0x9e3779b97f4a7c15)))
	}
	return secrets
}

func BenchmarkJSON(b *testing.B) {
	for _, c := range [][2]string{
		{"plain", `{"id":1234567,"name":"An ordinary record","url":"https://example.test/a/b"},`},
		{"quotes", `{"text":"She said \"yes\",\nand then \"no\".\n\tSo it went."},`},
		{"every escape", `{"a":"C:\\new \u00e9 \"q\" https:\/\/example.test\/?q=a%20b%2Fc"},`},
		{"one echo", `{"id":1234567,"name":"An ordinary record"},`},
		{"nested escapes", `"\\\\\\\\\\\\\\\\u0041 %2525252541 ` + strings.Repeat("A", 60) + `\r\n%0A",`},
	} {
		for _, count := range []int{1, 100} {
			secrets, last := manySecrets(count), "end"
			if c[0] == "one echo" {
				last = secrets[0]
			}
			masker, value := New(secrets...), jsontext.Value("["+strings.Repeat(c[1], 10<<20/len(c[1]))+quote(last)+"]")
			b.Run(fmt.Sprintf("%s/%d", c[0], count), func(b *testing.B) {
				b.ReportAllocs()
				b.SetBytes(int64(len(value)))
				for b.Loop() {
					masker.JSON(value)
				}
			})
		}
	}
}

func BenchmarkNew(b *testing.B) {
	secrets := manySecrets(1)
	b.ReportAllocs()
	for b.Loop() {
		New(secrets...)
	}
}
