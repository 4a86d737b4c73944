package access

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/errand-run/errand/internal/store"
)

// RightsOf lists what each unexpired token of an automation allows on personal connections.
// It leaves out those that were made before madeFrom.
func (s *Service) RightsOf(ctx context.Context, automationID string, madeFrom store.Time) ([]Rights, error) {
	tokens, err := s.store.LiveTokensOf(ctx, automationID)
	if err != nil {
		return nil, err
	}
	tokens = slices.DeleteFunc(tokens, func(token store.Token) bool { return token.CreatedAt < madeFrom })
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
