package catalog

import (
	"context"
	"net/mail"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/errand-run/errand/internal/tool"
)

func breaksLine(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\t' })
}

// addressesIn reads email addresses from a string or a list of strings, each of which may hold several.
func addressesIn(input tool.Member) ([]*mail.Address, error) {
	var all []*mail.Address
	for _, item := range gjson.ParseBytes(input.Value).Array() {
		if breaksLine(item.Str) {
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

type namedAddress struct {
	Email string `json:"email"`
	Name  string `json:"name,omitzero"`
}

// emailObjects gives [{email, name}].
func emailObjects(_ context.Context, _ *run, input tool.Member) (jsontext.Value, error) {
	addresses, err := addressesIn(input)
	if err != nil {
		return nil, err
	}
	return json.Marshal(namedAddresses(addresses))
}

func namedAddresses(addresses []*mail.Address) []namedAddress {
	named := make([]namedAddress, len(addresses))
	for i, address := range addresses {
		named[i] = namedAddress{address.Address, address.Name}
	}
	return named
}

func emailObject(_ context.Context, _ *run, input tool.Member) (jsontext.Value, error) {
	addresses, err := addressesIn(input)
	if err != nil {
		return nil, err
	}
	if len(addresses) != 1 {
		return nil, tool.InvalidField(input.Name, "must be one address")
	}
	return json.Marshal(namedAddress{addresses[0].Address, addresses[0].Name})
}
