package engine

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

// Number is a JSON number that no int64 holds, as it was written.
type Number string

// Scalar is a parameter for an engine that does not say which type it expects:
// nil, int64 (booleans too), Number, string (arrays and objects as their JSON) or []byte.
func Scalar(param jsontext.Value) (any, error) {
	switch param.Kind() {
	case 'n':
		return nil, nil //nolint:nilnil // SQL's NULL
	case 't':
		return int64(1), nil
	case 'f':
		return int64(0), nil
	case '0':
		if integer, err := strconv.ParseInt(string(param), 10, 64); err == nil {
			return integer, nil
		}
		return Number(param), nil
	}
	if encoded := BytesOf(param); encoded != nil {
		return base64.StdEncoding.DecodeString(rawjson.Text(encoded))
	}
	return rawjson.Text(param), nil
}

// BytesOf is the string in {"$base64": "…"}, or nil for any other parameter.
func BytesOf(param jsontext.Value) jsontext.Value {
	if object, _ := rawjson.ParseObject(param); len(object) == 1 {
		return object.Get("$base64")
	}
	return nil
}

// RefuseLists refuses a list at any of these places, where it would be compared as one text and match nothing.
func RefuseLists(places []int, params []jsontext.Value) error {
	for _, i := range places {
		if i < len(params) && params[i].Kind() == '[' {
			return BadParam(i, errors.New("IN (?) takes one value, not a list; write a ? for each value, as in IN (?, ?, ?)"))
		}
	}
	return nil
}

// BadParam reports the parameter at index.
func BadParam(index int, reason error) *tool.Error {
	return Failure(fmt.Errorf("parameter %d: %w", index+1, reason))
}
