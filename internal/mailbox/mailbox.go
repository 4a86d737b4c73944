// Package mailbox reads the addresses that a mail goes to. Rules and connectors both use it, so that a rule
// judges exactly the addresses that are sent to.
package mailbox

import (
	"net/mail"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

// BreaksLine reports text that could not stand in one line of a mail's head.
func BreaksLine(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\t' })
}

// Parse reads email addresses from a string or a list of strings, each of which may hold several.
func Parse(input rawjson.Member) ([]*mail.Address, error) {
	var all []*mail.Address
	for _, item := range gjson.ParseBytes(input.Value).Array() {
		if BreaksLine(item.Str) {
			return nil, tool.InvalidField(input.Name, "an address cannot hold a line break; give several as a list")
		}
		parsed, err := mail.ParseAddressList(item.Str)
		if err != nil || len(parsed) == 0 {
			return nil, tool.InvalidField(input.Name, `%.80q is not an address; write ana@example.com or Ana <ana@example.com>, with quotes around a name that holds a comma`, item.Str)
		}
		if slices.ContainsFunc(parsed, hidesMore) {
			return nil, tool.InvalidField(input.Name,
				"%.80q hides other text in an address or a name; write it plainly, as in Ana <ana@example.com>", item.Str)
		}
		all = append(all, parsed...)
	}
	return all, nil
}

// hidesMore reports what quotes or an encoded name let through. Services get the address without its quotes,
// and would read "a@b.example,c"@d.example as two.
func hidesMore(address *mail.Address) bool {
	bare, err := mail.ParseAddress(address.Address)
	return err != nil || bare.Address != address.Address || BreaksLine(address.Name) || !utf8.ValidString(address.Name)
}
