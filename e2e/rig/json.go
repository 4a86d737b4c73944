package rig

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
)

// JSON is a document read by gjson paths: data.id, data.0.name, data.# (the length),
// data.#.name (each name), data.#(name=="x").id (a search).
type JSON string

// Get is the value at a path.
func (j JSON) Get(path string) gjson.Result { return gjson.Get(string(j), path) }

// Text is the content of the string at a path. Any other value is its JSON without spaces,
// digit for digit, and a missing one is "".
func (j JSON) Text(path string) string {
	value := j.Get(path)
	if value.Type == gjson.String || !value.Exists() {
		return value.Str
	}
	return value.Get("@ugly").Raw
}

// Strings is the array at a path, each element as its Text.
func (j JSON) Strings(path string) []string {
	var texts []string
	for _, element := range j.Get(path).Array() {
		texts = append(texts, JSON(element.Raw).Text("@this"))
	}
	return texts
}

// Object is a JSON object to send.
type Object = map[string]any

// encode takes a string or bytes as they are, and marshals anything else.
func encode(t testing.TB, value any) string {
	t.Helper()
	switch value := value.(type) {
	case string:
		return value
	case []byte:
		return string(value)
	}
	encoded, err := json.Marshal(value, json.Deterministic(true))
	Must(t, err)
	return string(encoded)
}

func lacks(t testing.TB, place, content string, texts []string) {
	t.Helper()
	for _, text := range texts {
		if at := strings.Index(content, text); at >= 0 {
			t.Fatalf("%s holds %q: %q", place, text, content[max(0, at-200):min(len(content), at+200)])
		}
	}
}

func clip(text string) string {
	const limit = 4000
	if len(text) > limit {
		return text[:limit] + "…"
	}
	return text
}
