package schema

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Numbers are compared exactly, at a cost that grows with their written-out length.
const (
	maxDigits     = 400
	extremeNumber = "must be a number of at most 400 digits, with an exponent between -400 and 400"
)

func isExtreme(number []byte) bool {
	if at := bytes.IndexAny(number, "eE"); at >= 0 {
		exponent, err := strconv.Atoi(string(number[at+1:]))
		if err != nil || exponent > maxDigits || exponent < -maxDigits {
			return true
		}
	}
	return len(number) > maxDigits
}

// CanHold reports whether a schema may hold the value: Compile refuses numbers too long to compare.
func CanHold(value jsontext.Value) bool {
	if value.Kind() == '"' {
		return true
	}
	_, err := decode(value)
	return err == nil
}

// decode gives a schema in the form that the library takes.
func decode(raw jsontext.Value) (any, error) {
	return decodeNext(jsontext.NewDecoder(bytes.NewBuffer(raw), jsontext.AllowDuplicateNames(true)))
}

func decodeNext(decoder *jsontext.Decoder) (any, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		object := map[string]any{}
		for decoder.PeekKind() != '}' {
			if token, err = decoder.ReadToken(); err != nil {
				return nil, err
			}
			name := token.String()
			if object[name], err = decodeNext(decoder); err != nil {
				return nil, err
			}
		}
		_, err = decoder.ReadToken()
		return object, err
	case '[':
		array := []any{}
		for decoder.PeekKind() != ']' {
			item, err := decodeNext(decoder)
			if err != nil {
				return nil, err
			}
			array = append(array, item)
		}
		_, err = decoder.ReadToken()
		return array, err
	case '0':
		number := token.String()
		if isExtreme([]byte(number)) {
			return nil, errors.New(currentField(decoder) + " " + extremeNumber)
		}
		return stdjson.Number(number), nil
	case '"':
		return token.String(), nil
	case 'n':
		return nil, nil //nolint:nilnil // JSON's null
	}
	return token.Bool(), nil
}

func currentField(decoder *jsontext.Decoder) string {
	var field string
	for depth, token := range slices.Collect(decoder.StackPointer().Tokens()) {
		parent, _ := decoder.StackIndex(depth + 1)
		field = join(field, token, parent == '[')
	}
	return field
}
