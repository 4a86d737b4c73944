package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

func TestAStreamIsMaskedAsAWholeTextIs(t *testing.T) {
	const secret = "s3cret/key+value"
	masker := New(secret)
	spellings := []string{
		secret, url.QueryEscape(url.QueryEscape(secret)), base64.StdEncoding.EncodeToString([]byte(secret)),
		hex.EncodeToString([]byte(secret)), secret + secret,
	}
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 60 {
		// Each spelling slides over both places at which a window ends.
		edge := windowBytes + round%2*len(secret)*72 + lookBehind*(1+round%2)
		text := strings.Repeat("a line.\n", 2*windowBytes/8)
		at := edge - random.IntN(48)
		text = text[:at] + spellings[round/2%len(spellings)] + text[at:] + secret
		got, err := io.ReadAll(masker.Reader(iotest.HalfReader(strings.NewReader(text))))
		if err != nil || string(got) != masker.Text(text) || strings.Count(string(got), Mask) < 2 {
			t.Fatalf("round %d, at %d: %v, %q", round, at, err, got[at-20:at+60])
		}
	}
}

func TestAStreamKeepsOtherBytesAndFindsWideText(t *testing.T) {
	const secret = "wide-secret-value"
	content := make([]byte, 3*windowBytes+17)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(secret)
	got, err := io.ReadAll(New(secret).Reader(io.MultiReader(bytes.NewReader(content), strings.NewReader(wide))))
	if err != nil || !bytes.Equal(got, append(content, wideMask+"\x00"...)) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
	broken := io.MultiReader(strings.NewReader(secret[:10]), iotest.ErrReader(io.ErrUnexpectedEOF))
	if got, err := io.ReadAll(New(secret).Reader(broken)); len(got) > 0 || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a stream that broke inside a secret gave %q, %v", got, err)
	}
}

func FuzzAStreamAgreesWithAWholeText(f *testing.F) {
	const secret = "s3cret/key+value"
	for _, seed := range []string{
		secret, `s3cret\/key\u002bvalue`, "s3cret%252Fkey%252Bvalue", hex.EncodeToString([]byte(secret)),
		base64.StdEncoding.EncodeToString([]byte("a" + secret)),
	} {
		f.Add(seed, uint8(7))
	}
	masker := New(secret)
	f.Fuzz(func(t *testing.T, text string, beforeEdge uint8) {
		if strings.Contains(text, "\x00") { // bytes that are no text are searched less deeply
			return
		}
		text = strings.Repeat(" ", windowBytes+lookBehind-int(beforeEdge)) + text + strings.Repeat(" ", 1024)
		got, err := io.ReadAll(masker.Reader(strings.NewReader(text)))
		if want := masker.Text(text); err != nil || string(got) != want {
			t.Fatalf("got %q, %v; want %q", bytes.TrimSpace(got), err, strings.TrimSpace(want))
		}
	})
}
