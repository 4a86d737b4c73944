package secret

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/placeholder"
	"github.com/errand-run/errand/internal/rawjson"
)

// Expand replaces each {name} in the strings of a JSON value, at any depth. Keys stay as they are.
func Expand(template jsontext.Value, value func(name string) (string, error)) (jsontext.Value, error) {
	if len(template) == 0 {
		return template, nil
	}
	var out []byte
	done := 0
	decoder := jsontext.NewDecoder(bytes.NewBuffer(template))
	for first := true; first || decoder.StackDepth() > 0; first = false {
		container, count := decoder.StackIndex(decoder.StackDepth())
		if decoder.PeekKind() != '"' || container == '{' && count%2 == 0 {
			if _, err := decoder.ReadToken(); err != nil {
				return nil, err
			}
			continue
		}
		quoted, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		text, err := placeholder.Parse(rawjson.Text(quoted)).Expand(value)
		if err != nil {
			return nil, err
		}
		end := int(decoder.InputOffset())
		out, done = rawjson.AppendQuote(append(out, template[done:end-len(quoted)]...), text), end
	}
	return append(out, template[done:]...), nil
}
