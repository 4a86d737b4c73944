package execute

import (
	"context"

	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

var (
	errRestoredWaiting = tool.Errorf(tool.CodeExpired, "The server was restored from a backup in which this call "+
		"waited. It may have been approved and run since. Check the service before asking again.")
	errRestoredRunning = tool.Errorf(tool.CodeInterrupted, "The server was restored from a backup in which this call "+
		"ran, and it may still have run. Check the service before trying again.")
)

// EndRestored ends the calls that a backup holds as unfinished, since each may have run after it was taken.
// They keep their keys. Code that waited for an inner call had begun, so it counts as running.
func EndRestored(ctx context.Context, db *store.Store) (expired, unknown int, err error) {
	rows, err := db.UnfinishedExecutions(ctx)
	if err != nil {
		return 0, 0, err
	}
	err = db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		for _, row := range rows {
			r, err := openRecord(row, nil)
			if err != nil {
				return err
			}
			if row.Status == tool.StatusPending && !r.suspended() {
				r.end(tool.StatusExpired, errRestoredWaiting, true)
				expired++
			} else {
				r.end(tool.StatusUnknown, errRestoredRunning, true)
				unknown++
			}
			if _, err := move(ctx, tx, r, row.Status); err != nil {
				return err
			}
		}
		return nil
	})
	return expired, unknown, err
}
