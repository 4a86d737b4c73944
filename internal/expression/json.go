package expression

import (
	"bytes"
	"errors"
	"reflect"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"github.com/go-json-experiment/json/jsontext"
)

// FromJSON makes valid JSON a CEL value, and nil a null. The value shares raw's memory and remembers what it
// has opened, so several expressions may read it in turn, but not at the same time.
func FromJSON(raw jsontext.Value) ref.Val {
	raw = bytes.TrimSpace(raw)
	switch raw.Kind() {
	case '{':
		return &object{parts: parts{raw: raw}}
	case '[':
		return &list{parts: parts{raw: raw}}
	case '"':
		return types.String(unquote(raw))
	case '0':
		return numberFrom(string(raw))
	case 't':
		return types.True
	case 'f':
		return types.False
	}
	return types.NullValue
}

func unquote(quoted []byte) []byte {
	if len(quoted) >= 2 && bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // the error only reports a replaced character
	return text
}

// parts are the items of a JSON list, or an object's names and values in turn.
type parts struct {
	raw jsontext.Value
	// ends holds the offset after each part, which is less to keep than a slice for each. It is nil until opened.
	ends []uint32
	// large keeps the parts that would be costly to read twice.
	large map[int]ref.Val
}

func (p *parts) count() int {
	if p.ends == nil {
		p.open()
	}
	return len(p.ends)
}

// open finds where each part ends. The JSON is valid, so only strings and nesting need following.
func (p *parts) open() {
	p.ends = make([]uint32, 0, 16)
	depth := 0
	for at := 0; at < len(p.raw); at++ {
		switch p.raw[at] {
		case '"':
			at = closingQuote(p.raw, at)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 && len(bytes.TrimSpace(p.raw[1:at])) > 0 {
				p.ends = append(p.ends, uint32(at))
			}
		case ',', ':':
			if depth == 1 {
				p.ends = append(p.ends, uint32(at))
			}
		}
	}
}

func closingQuote(raw []byte, opening int) int {
	for at := opening + 1; at < len(raw); at++ {
		switch raw[at] {
		case '\\':
			at++
		case '"':
			return at
		}
	}
	return len(raw)
}

func (p *parts) text(i int) jsontext.Value {
	start := uint32(1)
	if i > 0 {
		start = p.ends[i-1] + 1
	}
	return bytes.TrimSpace(p.raw[start:p.ends[i]])
}

func (p *parts) value(i int) ref.Val {
	const smallBytes = 256
	if value, known := p.large[i]; known {
		return value
	}
	text := p.text(i)
	value := FromJSON(text)
	if len(text) > smallBytes {
		if p.large == nil {
			p.large = map[int]ref.Val{}
		}
		p.large[i] = value
	}
	return value
}

func convert(value ref.Val, to ref.Type) ref.Val {
	switch to {
	case value.Type():
		return value
	case types.TypeType:
		own, _ := value.Type().(ref.Val)
		return own
	}
	return types.NewErr("type conversion error from '%s' to '%s'", value.Type().TypeName(), to.TypeName())
}

func equal(value, other ref.Val) ref.Val {
	if value.Type().TypeName() != other.Type().TypeName() {
		return types.False
	}
	return readWhole(value).Equal(readWhole(other))
}

// list is a JSON list.
type list struct{ parts }

var _ traits.Lister = (*list)(nil)

func (l *list) Type() ref.Type                    { return types.ListType }
func (l *list) ConvertToType(to ref.Type) ref.Val { return convert(l, to) }
func (l *list) Size() ref.Val                     { return types.Int(l.count()) }
func (l *list) IsZeroValue() bool                 { return l.count() == 0 }
func (l *list) Value() any                        { return l }
func (l *list) Iterator() traits.Iterator         { return &iterator{count: l.count(), at: l.value} }

func (l *list) Get(index ref.Val) ref.Val {
	i, err := types.GetOrError(index)
	if err != nil {
		return types.WrapErr(err)
	}
	if i < 0 || i >= l.count() {
		return types.NewErr("index out of bounds: %d", i)
	}
	return l.value(i)
}

func (l *list) Add(other ref.Val) ref.Val {
	rest, ok := other.(traits.Lister)
	if !ok {
		return types.MaybeNoSuchOverloadErr(other)
	}
	if l.count() > maxItems {
		return types.WrapErr(ErrTooCostly)
	}
	items := make([]ref.Val, l.count())
	for i := range items {
		items[i] = l.value(i)
	}
	return types.NewRefValList(types.DefaultTypeAdapter, items).Add(rest)
}

func (l *list) Contains(item ref.Val) ref.Val {
	read := readWhole(l)
	if items, ok := read.(traits.Lister); ok {
		return items.Contains(item)
	}
	return read
}

func (l *list) Equal(other ref.Val) ref.Val                  { return equal(l, other) }
func (l *list) ConvertToNative(to reflect.Type) (any, error) { return readWhole(l).ConvertToNative(to) }

// object is a JSON object. Of two members with one name the first counts, as elsewhere in Errand.
type object struct {
	parts
	// index is made for an object that is too wide to search member by member.
	index map[string]int
}

var _ traits.Mapper = (*object)(nil)

func (o *object) members() int      { return o.count() / 2 }
func (o *object) name(i int) []byte { return unquote(o.text(2 * i)) }

func (o *object) position(name string) (int, bool) {
	const narrow = 64
	if o.members() <= narrow {
		for i := range o.members() {
			if string(o.name(i)) == name {
				return i, true
			}
		}
		return 0, false
	}
	if o.index == nil {
		o.index = make(map[string]int, o.members())
		for i := o.members() - 1; i >= 0; i-- {
			o.index[string(o.name(i))] = i
		}
	}
	i, found := o.index[name]
	return i, found
}

func (o *object) Find(key ref.Val) (ref.Val, bool) {
	name, ok := key.(types.String)
	if !ok {
		return nil, false
	}
	i, found := o.position(string(name))
	if !found {
		return nil, false
	}
	return o.value(2*i + 1), true
}

func (o *object) Get(key ref.Val) ref.Val {
	if value, found := o.Find(key); found {
		return value
	}
	return types.NewErr("no such key: %v", key)
}

func (o *object) Contains(key ref.Val) ref.Val {
	name, ok := key.(types.String)
	if ok {
		_, ok = o.position(string(name))
	}
	return types.Bool(ok)
}

func (o *object) Iterator() traits.Iterator {
	return &iterator{count: o.members(), at: func(i int) ref.Val { return types.String(o.name(i)) }}
}

func (o *object) Type() ref.Type                    { return types.MapType }
func (o *object) ConvertToType(to ref.Type) ref.Val { return convert(o, to) }
func (o *object) Size() ref.Val                     { return types.Int(o.members()) }
func (o *object) IsZeroValue() bool                 { return o.members() == 0 }
func (o *object) Value() any                        { return o }
func (o *object) Equal(other ref.Val) ref.Val       { return equal(o, other) }
func (o *object) ConvertToNative(to reflect.Type) (any, error) {
	return readWhole(o).ConvertToNative(to)
}

// iterator walks a list's items or an object's names. CEL needs it to be a value, though no expression sees it.
type iterator struct {
	next, count int
	at          func(int) ref.Val
}

func (i *iterator) HasNext() ref.Val { return types.Bool(i.next < i.count) }

func (i *iterator) Next() ref.Val {
	if i.next >= i.count {
		return nil
	}
	i.next++
	return i.at(i.next - 1)
}

func (i *iterator) ConvertToNative(reflect.Type) (any, error) { return nil, errors.ErrUnsupported }
func (i *iterator) ConvertToType(ref.Type) ref.Val            { return types.NoSuchOverloadErr() }
func (i *iterator) Equal(ref.Val) ref.Val                     { return types.NoSuchOverloadErr() }
func (i *iterator) Type() ref.Type                            { return types.IteratorType }
func (i *iterator) Value() any                                { return nil }
