package httpcall

import (
	"bytes"
	"encoding/xml"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
)

// What percent-encoding spares besides letters, digits and -._~ in each place.
const (
	spareNothing = ""
	// spareInPath and spareInQuery serve allowReserved. They lack whatever would end the value.
	spareInPath  = "/:@!$&'()*+,="
	spareInQuery = "/:@!$'()*,?[]"
	// spareInName leaves a name such as $filter readable. Brackets are escaped: Tomcat answers 400 to bare ones.
	spareInName = "$:/@"
	// spareAsWritten is for a URL's literal text, which its author has encoded.
	spareAsWritten = "/:@!$&'()*+,;=?[]%"
)

func appendPercent(dst []byte, text, spare string) []byte {
	const hex = "0123456789ABCDEF"
	for i := range len(text) {
		b := text[i]
		if isAlphanumeric(rune(b)) || b == '-' || b == '.' || b == '_' || b == '~' || strings.IndexByte(spare, b) >= 0 {
			dst = append(dst, b)
		} else {
			dst = append(dst, '%', hex[b>>4], hex[b&15])
		}
	}
	return dst
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

func escapeNothing(dst []byte, value jsontext.Value) ([]byte, string) {
	return append(dst, asText(value)...), ""
}

func escapePercent(dst []byte, value jsontext.Value) ([]byte, string) {
	return appendPercent(dst, asText(value), spareNothing), ""
}

func escapeHost(dst []byte, value jsontext.Value) ([]byte, string) {
	host := asText(value)
	if host == "" || strings.ContainsFunc(host, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("-._:[]", r) }) {
		return nil, "is part of the URL's host, so it must be letters, digits, dots and hyphens, or a port"
	}
	return append(dst, host...), ""
}

func appendJSONText(dst []byte, text string) []byte {
	quoted := rawjson.Quote(text)
	return append(dst, quoted[1:len(quoted)-1]...)
}

// escapeJSONText inserts a value inside a JSON string.
func escapeJSONText(dst []byte, value jsontext.Value) ([]byte, string) {
	if value.Kind() == '"' {
		return append(dst, value[1:len(value)-1]...), ""
	}
	return appendJSONText(dst, asText(value)), ""
}

func escapeJSONValue(dst []byte, value jsontext.Value) ([]byte, string) {
	if value == nil {
		return append(dst, "null"...), ""
	}
	return append(dst, compact(value)...), ""
}

func compact(value jsontext.Value) jsontext.Value {
	value = value.Clone()
	_ = value.Compact() // it is valid
	return value
}

// escapeInJSON is for JSON written out as text, where a placeholder is inside a string or is a whole value.
func escapeInJSON(before string) escaper {
	unescaped := strings.NewReplacer(`\\`, "", `\"`, "").Replace(before)
	if strings.Count(unescaped, `"`)%2 == 1 {
		return escapeJSONText
	}
	return escapeJSONValue
}

const notForXML = "holds a control character, which XML cannot carry; remove it"

func fitsXML(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
	})
}

func escapeXML(dst []byte, value jsontext.Value) ([]byte, string) {
	text := asText(value)
	if !fitsXML(text) {
		return nil, notForXML
	}
	out := bytes.NewBuffer(dst)
	_ = xml.EscapeText(out, []byte(text)) // a Buffer cannot fail
	return out.Bytes(), ""
}

// escapeInXML steps out of a CDATA section for a value, since nothing can be escaped inside one.
func escapeInXML(before string) escaper {
	if strings.LastIndex(before, "<![CDATA[") <= strings.LastIndex(before, "]]>") {
		return escapeXML
	}
	return func(dst []byte, value jsontext.Value) ([]byte, string) {
		dst, refusal := escapeXML(append(dst, "]]>"...), value)
		return append(dst, "<![CDATA["...), refusal
	}
}
