package store

import (
	"context"
)

// LiveTokensOf lists the tokens of a person or automation that have not expired.
func (q *Queries) LiveTokensOf(ctx context.Context, subjectID string) ([]Token, error) {
	return all[Token](ctx, q, selectTokens+"t.subject_id = ? AND (t.expires_at = 0 OR t.expires_at > ?)", subjectID, Now())
}
