package rawjson

import (
	"bytes"
	"errors"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// LargeBytes is the size from which JSON is not left to the library, which takes a hundred bytes for each member.
const LargeBytes = 16 << 10

// Member is one name and its undecoded value.
type Member struct {
	Name  string
	Value jsontext.Value
}

// Object is a JSON object opened one level deep, so that order and digits survive.
type Object []Member

// ErrNotObject reports JSON of another kind where an object is needed.
var ErrNotObject = errors.New("not a JSON object")

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// ParseObject splits a JSON object into its members. The values share raw's memory.
func ParseObject(raw jsontext.Value) (Object, error) {
	if raw.Kind() != '{' {
		return nil, ErrNotObject
	}
	decoder, _ := decoders.Get().(*jsontext.Decoder)
	defer func() {
		decoder.Reset(new(bytes.Buffer))
		decoders.Put(decoder)
	}()
	decoder.Reset(bytes.NewBuffer(raw), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if _, err := decoder.ReadToken(); err != nil {
		return nil, err
	}
	var object Object
	if len(raw) >= LargeBytes { // growing it step by step would take five times the memory
		object = make(Object, 0, Open(raw).Len())
	}
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		end := int(decoder.InputOffset())
		object = append(object, Member{name, raw[end-len(value) : end : end]})
	}
	return object, nil
}

// Members is ParseObject for which anything but an object has no members.
func Members(raw jsontext.Value) Object {
	object, _ := ParseObject(raw)
	return object
}

// Split is Members for an object that has been checked, such as a call's input. It is several times as fast.
func Split(checked jsontext.Value) Object {
	whole := Open(checked)
	if whole.Kind() != '{' {
		return nil
	}
	var object Object
	if len(checked) >= LargeBytes {
		object = make(Object, 0, whole.Len())
	}
	for member := whole.Parts(); member.Next(); {
		object = append(object, Member{string(member.Name.Text()), member.Value.Raw()})
	}
	return object
}

// Get returns the named value, or nil.
func (o Object) Get(name string) jsontext.Value {
	for _, member := range o {
		if member.Name == name {
			return member.Value
		}
	}
	return nil
}

// JSON joins the members again.
func (o Object) JSON() jsontext.Value {
	size := 2
	for _, member := range o {
		size += len(member.Name) + len(member.Value) + 4
	}
	out := append(make([]byte, 0, size), '{')
	for i, member := range o {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(AppendQuote(out, member.Name), ':'), member.Value...)
	}
	return append(out, '}')
}

// ParseArray splits a JSON array into its elements, which share raw's memory.
func ParseArray(raw jsontext.Value) ([]jsontext.Value, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(raw), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '[' {
		return nil, errors.New("not a JSON array")
	}
	var elements []jsontext.Value
	for decoder.PeekKind() != ']' {
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		end := int(decoder.InputOffset())
		elements = append(elements, raw[end-len(value):end:end])
	}
	return elements, nil
}
