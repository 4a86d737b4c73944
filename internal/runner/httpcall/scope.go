package httpcall

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

type source uint8

const (
	fromInput source = iota
	fromSecret
	fromVariable
)

// ref is a name bound to its source at compile time, so that no input can stand in for a secret or variable.
type ref struct {
	name   string
	source source
}

// refuse blames a value that cannot go where the request puts it. It never quotes the value.
func (r ref) refuse(why string) error {
	switch r.source {
	case fromSecret:
		return tool.Errorf(tool.CodeValidation, "The secret bound as %s %s.", r.name, why)
	case fromVariable:
		return tool.Errorf(tool.CodeValidation, "The variable %s %s.", r.name, why)
	default:
		return tool.InvalidField(r.name, "%s", why)
	}
}

// scope is the values of one call.
type scope struct {
	inputs rawjson.Object
	call   *tool.Call
	// refusal is set by a JSON template that meets a value it cannot use.
	refusal error
}

// value is nil where the name has none.
func (s *scope) value(r ref) jsontext.Value {
	texts := s.call.Variables
	switch r.source {
	case fromInput:
		return s.inputs.Get(r.name)
	case fromSecret:
		texts = s.call.Secrets
	}
	if text, ok := texts[r.name]; ok {
		return rawjson.Quote(text)
	}
	return nil
}

func (s *scope) has(r ref) bool { return s.value(r) != nil }

// missing reports a value that only JSON can express: none, or null.
func missing(value jsontext.Value) bool { return value == nil || value.Kind() == 'n' }

// asText is a value as it reads inside other text. A number has no exponent there, since a service that
// reads only digits would take 2000e-2 for 2000, where rules judged 20.
func asText(value jsontext.Value) string {
	if missing(value) {
		return ""
	}
	return rawjson.Text(rawjson.PlainNumber(value))
}
