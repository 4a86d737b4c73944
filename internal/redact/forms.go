package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/xml"
	"html"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/charmap"
)

// asSent adds to secrets what is left of each once a request has carried it.
func asSent(secrets []string) []string {
	var all []string
	for _, secret := range secrets {
		trimmed := strings.TrimSpace(secret) // as in a header
		all = append(all, secret, trimmed, strings.ReplaceAll(trimmed, "\r\n", "\n"))
		scheme, proof, _ := strings.Cut(trimmed, " ")
		if slices.Contains([]string{"bearer", "basic", "token", "bot"}, strings.ToLower(scheme)) {
			all = append(all, strings.TrimSpace(proof))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// inOtherCharsets gives a secret that is not ASCII as a service misreads it, and as a Latin-1 request carries it.
func inOtherCharsets(secret string) (all []string) {
	if utf8.RuneCountInString(secret) == len(secret) && utf8.ValidString(secret) {
		return nil
	}
	for _, charset := range []*charmap.Charmap{charmap.ISO8859_1, charmap.Windows1252} {
		misread, _ := charset.NewDecoder().String(secret) // each byte means something
		all = append(all, misread)
		if encoded, err := charset.NewEncoder().String(secret); err == nil {
			all = append(all, encoded)
		}
	}
	return all
}

// forms lists the spellings of a secret that are searched for directly.
// Escapes that can be written in many ways are undone in the text instead.
func forms(secret string) []string {
	var inXML strings.Builder
	_ = xml.EscapeText(&inXML, []byte(secret)) // a Builder cannot fail
	all := []string{
		secret,
		strings.ReplaceAll(secret, " ", "+"),
		string([]rune(secret)), // each invalid byte replaced, as JSON writers do
		strings.ToValidUTF8(secret, "\uFFFD"),
		// A URL's writer may escape a space and leave the secret's own %41 alone.
		string(escaping{'%', decodePercent}.undo(nil, []byte(secret))),
		html.EscapeString(secret),
		strings.ReplaceAll(html.EscapeString(secret), "&#34;", "&quot;"),
		inXML.String(),
		strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(secret), // as between tags, where quotes may stay
	}
	inHex := hex.EncodeToString([]byte(secret))
	all = append(append(all, inHex, strings.ToUpper(inHex)), inOtherCharsets(secret)...)
	// A host's name comes back in lower case. A short secret would then be an ordinary word.
	if len(secret) >= 3*MinBytes {
		all = append(all, strings.ToLower(secret))
	}
	quoted, _ := jsontext.AppendQuote(nil, secret) // invalid UTF-8 is replaced
	// Base64 also wraps whole JSON documents and URLs.
	for _, inner := range slices.Compact([]string{string(quoted[1 : len(quoted)-1]), secret, url.QueryEscape(secret)}) {
		all = appendBase64(all, inner)
	}
	return all
}

func appendBase64(all []string, secret string) []string {
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		// Inside a longer text a secret starts at any of three offsets, and its edge characters depend on its neighbours.
		for offset := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, offset), secret...))
			first := (offset*8 + 5) / 6
			all = append(all,
				encoded[first:(offset+len(secret))*8/6],
				encoded[first:],
				strings.TrimRight(encoded[first:], "="))
		}
	}
	return all
}
