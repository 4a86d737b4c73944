// Package mailbox reads the addresses that a mail goes to. Rules and connectors both use it, so that a rule
// judges exactly the addresses that are sent to.
package mailbox

import (
	"net/mail"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/errand-run/errand/internal/tool"
)

// BreaksLine reports text that could not stand in one line of a mail's head.
func BreaksLine(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\t' })
}

// Parse reads email addresses from a string or a list of strings, each of which may hold several.
func Parse(input tool.Member) ([]*mail.Address, error) {
	var all []*mail.Address
	for _, item := range gjson.ParseBytes(input.Value).Array() {
		if BreaksLine(item.Str) {
			return nil, tool.InvalidField(input.Name, "an address cannot hold a line break; give several as a list")
		}
		parsed, err := mail.ParseAddressList(item.Str)
		if err != nil || len(parsed) == 0 {
			return nil, tool.InvalidField(input.Name, `%.80q is not an address; write ana@example.com or Ana <ana@example.com>, with quotes around a name that holds a comma`, item.Str)
		}
		all = append(all, parsed...)
	}
	return all, nil
}
