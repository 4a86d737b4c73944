package access

import (
	"context"

	"github.com/go-json-experiment/json"
)

// RightsOf lists what each unexpired token of an automation allows on personal connections.
func (s *Service) RightsOf(ctx context.Context, automationID string) ([]Rights, error) {
	tokens, err := s.store.LiveTokensOf(ctx, automationID)
	if err != nil {
		return nil, err
	}
	all := make([]Rights, len(tokens))
	for i, token := range tokens {
		if err := json.Unmarshal([]byte(token.Rights), &all[i]); err != nil {
			return nil, err
		}
		if token.ClientID != "" { // see ListsOwnTools
			all[i].Tools = []string{"*"}
		}
	}
	return all, nil
}

// ListsTool reports whether a token with these rights lists the tool.
func (r Rights) ListsTool(fullName string) bool { return (&Caller{Rights: r}).Lists(fullName) }
