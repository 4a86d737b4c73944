package redact

import (
	"bytes"
	"encoding/base64"
	"io"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
)

func TestASecretAmongRandomBytesIsMaskedWhereverItStands(t *testing.T) {
	noise := make([]byte, 4096)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, secret := range []string{"k3y9", `it's "a"/key+value`, strings.Repeat("Long-Secret/", 5)} {
		escaped := strings.NewReplacer(`"`, `\"`, `'`, `\'`, "/", `\/`).Replace(secret)
		encoded := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("x", 35) + secret))
		wide := strings.Join(strings.Split(secret, ""), "\x00") + "\x00"
		masker := New(secret)
		for _, spelling := range []string{
			secret, url.QueryEscape(secret), escaped, wide, encoded[:50] + "\r\n" + encoded[50:],
		} {
			for at := range 40 {
				text := slices.Concat(noise[:at], []byte(spelling), noise[at:at+at*100])
				got, err := io.ReadAll(masker.Reader(bytes.NewReader(text)))
				if err != nil || bytes.Equal(got, text) {
					t.Fatalf("%q at %d: %v, %.120q", spelling, at, err, got)
				}
			}
		}
	}
	if New("a-secret-of-the-usual-length").newSieve().catches(noise) {
		t.Error("random bytes are searched in full")
	}
}
