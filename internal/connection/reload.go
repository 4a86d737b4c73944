package connection

import (
	"context"

	"github.com/errand-run/errand/internal/store"
)

// ReloadCatalog reads the operator's connector files again, and has every connection take up what changed.
func (s *Service) ReloadCatalog(ctx context.Context) (changed bool, err error) {
	if changed, err = s.Catalog.Reload(); !changed {
		return false, err
	}
	return true, s.Store.Change(ctx, func(_ context.Context, tx *store.Tx) error {
		tx.Touch(store.Everything)
		return nil
	})
}
