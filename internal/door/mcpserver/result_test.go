package mcpserver

import (
	"bytes"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
)

func FuzzATextArrivesAsItWas(f *testing.F) {
	f.Add([]byte("{\"a\":\"<b>\\n\u2028é\"}\n\x00\x7f"))
	f.Add([]byte("cut \xc3"))
	f.Fuzz(func(t *testing.T, text []byte) {
		quoted := jsontext.Value(appendText([]byte("["), text)[1:])
		if !quoted.IsValid() || bytes.ContainsAny(quoted, "\r\n") || rawjson.Text(quoted) != string([]rune(string(text))) {
			t.Fatalf("%q became %s", text, quoted)
		}
	})
}

func FuzzImagesAreFoundInOrder(f *testing.F) {
	f.Add([]byte(`{"a":{"base64":"iVBORw0KGgoAAAANSUhEUg=="},"b":[{"encoding":"base64","content":"R0lGODlhAQABAA=="}]}`))
	f.Add([]byte(`{"base64":"\/9j\/4AAQSkZJRgAB"}`))
	f.Fuzz(func(t *testing.T, output []byte) {
		if !jsontext.Value(output).IsValid() {
			return
		}
		done := 0
		for _, one := range imagesIn(nil, rawjson.Open(output), imageDepth) {
			if one.data.Offset() < done || one.data.Kind() != '"' || !bytes.HasPrefix(output[one.data.Offset():], one.data.Raw()) {
				t.Fatalf("an image at %d of %s", one.data.Offset(), output)
			}
			if done = one.data.Offset() + len(one.data.Raw()); !mayHoldImage(output) && !bytes.Contains(output, []byte(`\u`)) {
				t.Fatalf("the quick look misses an image in %s", output)
			}
		}
	})
}
