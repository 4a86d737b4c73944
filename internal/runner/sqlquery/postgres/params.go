package postgres

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/runner/sqlquery/engine"
)

// encodeParams writes each value in the text form of the type that the server expects, so no digit is lost on the way.
func encodeParams(types []*dataType, params []jsontext.Value) ([][]byte, error) {
	if err := engine.CheckParamCount(len(types), len(params), "$1, $2, …"); err != nil {
		return nil, err
	}
	encoded := make([][]byte, len(params))
	for i, param := range params {
		if param.Kind() == 'n' {
			continue
		}
		var err error
		if encoded[i], err = types[i].encodeParam(param); err != nil {
			return nil, engine.BadParam(i, err)
		}
	}
	return encoded, nil
}

func (t *dataType) isJSON() bool { return t.oid == pgtype.JSONOID || t.oid == pgtype.JSONBOID }

func (t *dataType) encodeParam(param jsontext.Value) ([]byte, error) {
	switch {
	case t.element != nil && param.Kind() == '[':
		return t.element.appendArrayParam(nil, param, 1)
	case param.Kind() == '[' && !t.isJSON():
		return nil, errors.New("it is a list, but one " + t.name + " is wanted there; in place of IN ($1) write = ANY($1)")
	case t.oid == pgtype.ByteaOID:
		return encodeBytea(param)
	case param.Kind() != '"':
		return param, nil
	}
	text := jsontext.Value(rawjson.Text(param))
	if holdsDocument := text.Kind() == '{' || text.Kind() == '['; t.isJSON() && (!holdsDocument || !text.IsValid()) {
		return param, nil
	}
	return text, nil
}

func encodeBytea(param jsontext.Value) ([]byte, error) {
	if wrapped := engine.BytesOf(param); wrapped != nil {
		param = wrapped
	}
	text := rawjson.Text(param)
	if strings.HasPrefix(text, `\x`) {
		return []byte(text), nil
	}
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil || param.Kind() != '"' {
		return nil, errors.New(`a bytea is written as a string of base64, or of \x and hex digits`)
	}
	return hex.AppendEncode([]byte(`\x`), data), nil
}

// appendArrayParam writes an array of this type. In an array of JSON, an inner array is an element.
func (t *dataType) appendArrayParam(dst []byte, array jsontext.Value, dimension int) ([]byte, error) {
	if dimension > maxDimensions {
		return nil, errors.New("an array has at most 6 dimensions")
	}
	var elements []jsontext.Value
	if err := json.Unmarshal(array, &elements); err != nil {
		return nil, err
	}
	dst = append(dst, '{')
	for i, element := range elements {
		if i > 0 {
			dst = append(dst, t.delimiter)
		}
		var err error
		switch {
		case element.Kind() == 'n':
			dst = append(dst, "NULL"...)
		case element.Kind() == '[' && !t.isJSON() && t.element == nil:
			dst, err = t.appendArrayParam(dst, element, dimension+1)
		default:
			var text []byte
			text, err = t.encodeParam(element)
			dst = appendQuotedElement(dst, text)
		}
		if err != nil {
			return nil, err
		}
	}
	return append(dst, '}'), nil
}

func appendQuotedElement(dst, text []byte) []byte {
	dst = append(dst, '"')
	for _, b := range text {
		if b == '"' || b == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, b)
	}
	return append(dst, '"')
}
