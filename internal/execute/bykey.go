package execute

import (
	"context"
	"errors"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/paging"
	"github.com/errand-run/errand/internal/store"
)

// ByKey lists the caller's call that holds an idempotency key, if there is one.
// Unlike a repeat, it never runs anything.
func (s *Service) ByKey(ctx context.Context, caller *access.Caller, key string) (paging.List[*Execution], error) {
	var list paging.List[*Execution]
	r, err := openRecord(s.Store.ExecutionByKey(ctx, store.Digest(caller.Key, key)))
	if errors.Is(err, store.ErrNotFound) {
		return list, nil
	} else if err != nil {
		return list, err
	}
	if !r.isInReachOf(caller) {
		return list, nil
	}
	e := s.describeNow(ctx, caller, r, s.viewOf(ctx, caller, r))
	s.noteErrorRead(caller, e, r)
	list.Items = append(list.Items, e)
	return list, nil
}
