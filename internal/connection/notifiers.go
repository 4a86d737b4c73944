package connection

import (
	"context"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/store"
)

// notifiersThrough counts the notifiers that send their messages through the connection.
func notifiersThrough(ctx context.Context, q *store.Queries, c *Connection) (count int, err error) {
	rows, err := q.Notifiers(ctx, c.WorkspaceID, c.OwnerID)
	for _, row := range rows {
		if rawjson.Text(rawjson.Members(row.Content).Get("connectionId")) == c.ID {
			count++
		}
	}
	return count, err
}
