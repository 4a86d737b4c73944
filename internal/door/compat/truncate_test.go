package compat

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

func FuzzTruncate(f *testing.F) {
	for _, seed := range []string{`"é😀"`, `{ "a" : [1, "\u00e9\n"] }`, `9007199254740993`} {
		f.Add([]byte(seed), uint8(0))
		f.Add([]byte(seed), uint8(9))
	}
	f.Fuzz(func(t *testing.T, tail []byte, short uint8) {
		if tool.CheckJSON(tail) != nil {
			return
		}
		// The padding puts the limit somewhere in the fuzzed value.
		payload := `["` + strings.Repeat("x", maxPayloadBytes-4-int(short)) + `",` + string(tail) + `]`
		output, truncated := truncate(tool.KindAPI, jsontext.Value(`{"status":200,"body":`+payload+`}`))
		members, err := rawjson.ParseObject(output)
		if err != nil || !output.IsValid() || string(members.Get("status")) != "200" {
			t.Fatalf("the output ends %s", output[len(output)-50:])
		}
		compact, body := string(rawjson.Compact(jsontext.Value(payload))), members.Get("body")
		if truncated != (len(compact) > maxPayloadBytes) {
			t.Fatalf("truncated is %t at %d bytes", truncated, len(compact))
		}
		if text := rawjson.Text(body); truncated && (len(text) > maxPayloadBytes || len(text) <= maxPayloadBytes-utf8.UTFMax || !strings.HasPrefix(compact, text)) {
			t.Fatalf("the cut has %d bytes and ends %q", len(text), text[len(text)-9:])
		} else if !truncated && string(rawjson.Compact(body)) != compact {
			t.Fatal("a payload within the limit was changed")
		}
	})
}
