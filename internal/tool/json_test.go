package tool

import (
	"bytes"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
)

func FuzzSplittingJSON(f *testing.F) {
	for _, seed := range []string{`{"a": [1, {"b":null}], "\u0062": "é"}`, ` [1.0, "x" ] `, `{"a":1,"a":2}`, `{} {}`, "\"\xff\"", strings.Repeat("[", 129) + strings.Repeat("]", 129)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		err := CheckJSON(raw)
		if !HasCode(err, CodeTooLarge) && (err == nil) != jsontext.Value(raw).IsValid() {
			t.Fatalf("CheckJSON gave %v", err)
		}
		members, notObject := rawjson.ParseObject(raw)
		items, notArray := rawjson.ParseArray(raw)
		joined := jsontext.Value(raw)
		switch {
		case err != nil:
			return
		case notObject == nil:
			joined = members.JSON()
			if split := rawjson.Split(raw).JSON(); !bytes.Equal(split, joined) {
				t.Fatalf("Split gives %s, and ParseObject %s", split, joined)
			}
		case notArray == nil:
			parts := make([][]byte, len(items))
			for i, item := range items {
				parts[i] = item
			}
			joined = jsontext.Value("[" + string(bytes.Join(parts, []byte(","))) + "]")
		}
		if !bytes.Equal(rawjson.Canonical(joined), rawjson.Canonical(raw)) {
			t.Fatalf("split and joined it is %s", joined)
		}
	})
}
