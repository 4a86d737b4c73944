package budget

import (
	"context"
	"net/http"
)

type leaseKey struct{}

// NewContext returns a context that carries the lease.
func NewContext(ctx context.Context, lease *Lease) context.Context {
	return context.WithValue(ctx, leaseKey{}, lease)
}

// From is the lease of the request that the context belongs to, or nil.
func From(ctx context.Context) *Lease {
	lease, _ := ctx.Value(leaseKey{}).(*Lease)
	return lease
}

// Leasing gives each request a lease, which lasts until its answer is written.
func (b *Budget) Leasing(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		lease := b.Lease()
		defer lease.Release()
		next.ServeHTTP(w, r.WithContext(NewContext(r.Context(), lease)))
	})
}
