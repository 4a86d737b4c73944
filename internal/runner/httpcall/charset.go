package httpcall

import (
	"bytes"
	"mime"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/errand-run/errand/internal/redact"
	"github.com/errand-run/errand/internal/tool"
)

// DecodeText turns bytes in a charset, UTF-8 if none is known, into UTF-8. exact is false if they are no such text.
func DecodeText(raw []byte, charset string, mask *redact.Masker) (text []byte, exact bool) {
	known, err := htmlindex.Get(charset)
	isUTF8 := err != nil || known == unicode.UTF8
	if isUTF8 && utf8.Valid(raw) {
		return bytes.TrimPrefix(raw, []byte("\uFEFF")), true
	}
	var decoder transform.Transformer = transform.Nop
	if !isUTF8 {
		// A secret that was echoed as UTF-8 would come out garbled, and so unrecognised.
		raw, decoder = mask.Bytes(raw), known.NewDecoder()
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(decoder), raw)
	// A decoder writes U+FFFD for bytes that its charset lacks.
	return text, err == nil && utf8.Valid(text) && !bytes.Contains(text, []byte("\uFFFD"))
}

var charsetDeclaration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:<\?xml[^>]*encoding|<meta[^>]*charset)\s*=\s*["']?([\w.:-]+)`)
})

// charsetInside is what an XML or HTML document says of itself. Valid UTF-8 is taken as that, since such labels go stale.
func charsetInside(mediaType string, raw []byte) string {
	const head = 1024
	if !strings.HasSuffix(mediaType, "xml") && mediaType != "text/html" || utf8.Valid(raw) {
		return ""
	}
	if match := charsetDeclaration().FindSubmatch(raw[:min(len(raw), head)]); match != nil {
		return string(match[1])
	}
	return ""
}

// bodyCharset is a charset other than UTF-8 that a request's Content-Type promises.
type bodyCharset struct {
	name     string
	encoding encoding.Encoding
	isForm   bool
}

func charsetOf(contentType string) *bodyCharset {
	mediaType, params, _ := mime.ParseMediaType(contentType)
	known, _ := ianaindex.IANA.Encoding(params["charset"])
	if known == nil || known == unicode.UTF8 {
		return nil
	}
	return &bodyCharset{params["charset"], known, mediaType == BodyForm.usualType()}
}

var escapedNonASCII = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(%[89A-F][0-9A-F])+`) })

func (c *bodyCharset) encode(content []byte) (encoded []byte, err error) {
	if c.isForm {
		encoded = escapedNonASCII().ReplaceAllFunc(content, func(escaped []byte) []byte {
			text, _ := url.PathUnescape(string(escaped)) // the pattern matches only good escapes
			text, failure := c.encoding.NewEncoder().String(text)
			if failure != nil {
				err = failure
			}
			return appendPercent(nil, text, spareNothing)
		})
	} else {
		encoded, err = c.encoding.NewEncoder().Bytes(content)
	}
	if err != nil {
		return nil, tool.InvalidField("body", "holds a character that the request's charset, %s, cannot carry; remove it, or send UTF-8", c.name)
	}
	return encoded, nil
}
