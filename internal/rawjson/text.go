package rawjson

import (
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// AppendQuote appends text as a JSON string. Invalid UTF-8 becomes U+FFFD.
func AppendQuote[Text ~string | ~[]byte](dst []byte, text Text) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // the error only reports that replacement
	return dst
}

// Lend gives text as a string without a copy, for an encoder that only reads it and keeps none of it.
func Lend(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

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
