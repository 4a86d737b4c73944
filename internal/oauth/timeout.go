package oauth

import (
	"context"
	"time"
)

// RequestTimeout bounds each request to an authorization server.
const RequestTimeout = 20 * time.Second

// withRequestTimeout ends a context once this process has run for RequestTimeout.
// Time spent frozen does not count: the answer may be waiting, with the only copy of a new refresh token.
func withRequestTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for range RequestTimeout / time.Second {
			select {
			case <-time.After(time.Second):
			case <-ctx.Done():
				return
			}
		}
		cancel(context.DeadlineExceeded)
	}()
	return ctx, func() { cancel(nil) }
}
