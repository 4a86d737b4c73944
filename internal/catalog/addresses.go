package catalog

import (
	"context"
	"net/mail"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/mailbox"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

type namedAddress struct {
	Email string `json:"email"`
	Name  string `json:"name,omitzero"`
}

// emailObjects gives [{email, name}].
func emailObjects(_ context.Context, _ *run, input rawjson.Member) (jsontext.Value, error) {
	addresses, err := mailbox.Parse(input)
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

func emailObject(_ context.Context, _ *run, input rawjson.Member) (jsontext.Value, error) {
	addresses, err := mailbox.Parse(input)
	if err != nil {
		return nil, err
	}
	if len(addresses) != 1 {
		return nil, tool.InvalidField(input.Name, "must be one address")
	}
	return json.Marshal(namedAddress{addresses[0].Address, addresses[0].Name})
}
