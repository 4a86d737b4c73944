package tool

import (
	"bytes"
	"errors"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
)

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
	if len(raw) >= largeBytes { // growing it step by step would take five times the memory
		object = make(Object, 0, rawjson.Open(raw).Len())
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

// AppendQuote appends text as a JSON string. Invalid UTF-8 becomes U+FFFD.
func AppendQuote[Text ~string | ~[]byte](dst []byte, text Text) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // the error only reports that replacement
	return dst
}

// Quote is text as a JSON string.
func Quote[Text ~string | ~[]byte](text Text) jsontext.Value {
	return AppendQuote(make([]byte, 0, len(text)+2), text)
}

// Text is the content of a JSON string, or the JSON itself for any other value.
func Text(value jsontext.Value) string {
	if value.Kind() != '"' {
		return string(value)
	}
	text, _ := jsontext.AppendUnquote(nil, value) // as above
	return string(text)
}
