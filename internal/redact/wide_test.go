package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"io"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestTextInUTF16IsMaskedInEverySpellingAndStaysReadable(t *testing.T) {
	const secret = "s3cret/key+value"
	masker := New(secret)
	text := strings.Repeat("名前,", windowBytes/6-3) + secret + "," + url.QueryEscape(secret) + ",é " +
		base64.StdEncoding.EncodeToString([]byte(secret)) + "\r\nlast," + hex.EncodeToString([]byte(secret))
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		charset := unicode.UTF16(order, unicode.UseBOM)
		wide, _ := charset.NewEncoder().Bytes([]byte(text))
		streamed, _ := io.ReadAll(masker.Reader(bytes.NewReader(wide)))
		for _, masked := range [][]byte{streamed, masker.Bytes(wide)} {
			if got, err := charset.NewDecoder().Bytes(masked); err != nil || string(got) != masker.Text(text) {
				t.Errorf("it ends in %q, %v", got[len(got)-80:], err)
			}
		}
	}
}
