package expression

import (
	"encoding/base64"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"github.com/go-json-experiment/json/jsontext"
)

// maxBytes bounds any text or JSON that an expression makes.
const maxBytes = 32 << 20

var errTooLarge = errors.New("the expression makes a value of more than 32 MiB")

// ToJSON writes a value. What came from FromJSON keeps its bytes, and a map that an expression made is sorted
// by name. Bytes become base64, and times RFC 3339. An empty optional is left out, or gives nil if it is the whole.
func ToJSON(value ref.Val) (jsontext.Value, error) {
	value, present := unwrap(value)
	if !present {
		return nil, nil
	}
	return appendJSON(nil, value)
}

func unwrap(value ref.Val) (inner ref.Val, present bool) {
	optional, ok := value.(*types.Optional)
	if !ok {
		return value, true
	}
	if !optional.HasValue() {
		return nil, false
	}
	return unwrap(optional.GetValue())
}

func appendJSON(dst []byte, value ref.Val) ([]byte, error) {
	if len(dst) > maxBytes {
		return nil, errTooLarge
	}
	switch value := value.(type) {
	case *object:
		return append(dst, value.raw...), nil
	case *list:
		return append(dst, value.raw...), nil
	case writtenNumber:
		return append(dst, value...), nil
	case types.Null:
		return append(dst, "null"...), nil
	case types.Bool:
		return strconv.AppendBool(dst, bool(value)), nil
	case types.Int:
		return strconv.AppendInt(dst, int64(value), 10), nil
	case types.Uint:
		return strconv.AppendUint(dst, uint64(value), 10), nil
	case types.Double:
		if math.IsNaN(float64(value)) || math.IsInf(float64(value), 0) {
			return nil, fmt.Errorf("the expression gives %v, which JSON cannot hold", value)
		}
		return append(dst, jsontext.Float(float64(value)).String()...), nil
	case types.String:
		return appendQuoted(dst, string(value)), nil
	case types.Bytes:
		return appendQuoted(dst, base64.StdEncoding.EncodeToString(value)), nil
	case types.Timestamp:
		return appendQuoted(dst, value.Format(time.RFC3339Nano)), nil
	case types.Duration:
		return appendJSON(dst, value.ConvertToType(types.StringType))
	case traits.Lister:
		return appendList(dst, value)
	case traits.Mapper:
		return appendObject(dst, membersOf(value))
	case *types.Err:
		return nil, value
	}
	return nil, fmt.Errorf("the expression gives a %s, which JSON cannot hold", value.Type().TypeName())
}

func appendQuoted(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // the error only reports a replaced character
	return dst
}

// Items walks a list's items, or a map's keys.
func Items(value traits.Iterable) iter.Seq[ref.Val] {
	return func(yield func(ref.Val) bool) {
		for items := value.Iterator(); items.HasNext() == types.True; {
			if !yield(items.Next()) {
				return
			}
		}
	}
}

func appendList(dst []byte, items traits.Lister) (_ []byte, err error) {
	if sizeOf(items) > maxBytes/2 {
		return nil, errTooLarge
	}
	dst = append(dst, '[')
	start := len(dst)
	for item := range Items(items) {
		item, present := unwrap(item)
		if !present {
			continue
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		if dst, err = appendJSON(dst, item); err != nil {
			return nil, err
		}
	}
	return append(dst, ']'), nil
}

type member struct {
	name  string
	value ref.Val
}

// membersOf keeps the order of a JSON object. A map that an expression made has none, and is sorted.
func membersOf(value traits.Mapper) []member {
	members := make([]member, 0, sizeOf(value))
	for key := range Items(value) {
		members = append(members, member{fmt.Sprint(key.Value()), value.Get(key)})
	}
	if _, ordered := value.(*object); !ordered {
		slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })
	}
	return members
}

func appendObject(dst []byte, members []member) (_ []byte, err error) {
	dst = append(dst, '{')
	start := len(dst)
	for _, member := range members {
		value, present := unwrap(member.value)
		if !present {
			continue
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		if dst, err = appendJSON(append(appendQuoted(dst, member.name), ':'), value); err != nil {
			return nil, err
		}
	}
	return append(dst, '}'), nil
}
