package mailbox

import (
	"net/mail"
	"testing"
	"unicode/utf8"

	"github.com/errand-run/errand/internal/rawjson"
)

// A rule judges the bare address. A service gets that, or the address with its name, and must read the same one.
func FuzzAnAddressIsSentAsItWasJudged(f *testing.F) {
	for _, seed := range []string{
		`a@x.test, "B, (c" <b@x.test>`, `Team: a@x.test, b@x.test;`, `a@x.test (b@y.test)`, `é@é.test`,
		`=?utf-8?q?Zo=C3=AB?= <a@x.test>`, `"a"@x.test`, `"a@y.test,b"@x.test`, `=?utf-8?q?a=0Ab?= <a@x.test>`,
		`=?utf-8?q?=FF?= <a@x.test>`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		addresses, _ := Parse(rawjson.Member{Value: rawjson.Quote(text)})
		for _, judged := range addresses {
			if BreaksLine(judged.Name) || !utf8.ValidString(judged.Name) {
				t.Fatalf("%q gives the name %q", text, judged.Name)
			}
			for _, sent := range []string{judged.Address, judged.String()} {
				read, err := mail.ParseAddressList(sent)
				if err != nil || len(read) != 1 || read[0].Address != judged.Address {
					t.Fatalf("%q is sent as %q, which reads as %q, %v", text, sent, read, err)
				}
			}
		}
	})
}
