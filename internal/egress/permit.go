package egress

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http/httptrace"
	"slices"
	"sync"
	"sync/atomic"
)

// Permit says whether a write may still leave. It must be quick, since it runs just before the first byte does.
type Permit func() error

type permitKey struct{}

// WithPermit makes every write under the context ask first. A process that was frozen with a request in hand
// would otherwise send it after others have given the call up.
func WithPermit(ctx context.Context, permit Permit) context.Context {
	return context.WithValue(ctx, permitKey{}, permit)
}

// Permitted asks the context's permit, if it has one. It is for a write that leaves by another way than a Gate.
func Permitted(ctx context.Context) error {
	if permit, ok := ctx.Value(permitKey{}).(Permit); ok {
		return permit()
	}
	return nil
}

// departure follows one request until its first bytes have left.
type departure struct {
	// permit is nil for a request that needs none.
	permit Permit
	// connected is set once the request has a connection, and headed once its head is written or buffered.
	connected, headed atomic.Bool
	// left is set once any bytes have left on that connection since.
	left atomic.Bool
	conn atomic.Pointer[permitConn]
}

// watch returns a context under which the request reports to d. The caller must call done.
func (d *departure) watch(ctx context.Context, write bool) context.Context {
	trace := &httptrace.ClientTrace{GotConn: d.gotConn}
	if write {
		d.permit, _ = ctx.Value(permitKey{}).(Permit)
		trace.WroteHeaders = func() { d.headed.Store(true) }
	}
	return httptrace.WithClientTrace(ctx, trace)
}

func (d *departure) gotConn(info httptrace.GotConnInfo) {
	d.connected.Store(true)
	if d.permit == nil {
		return
	}
	d.done()
	d.headed.Store(false) // a redirect asks again
	conn := info.Conn
	for secured, ok := conn.(*tls.Conn); ok; secured, ok = conn.(*tls.Conn) {
		conn = secured.NetConn()
	}
	if own, ok := conn.(*permitConn); ok {
		d.conn.Store(own)
		own.mu.Lock()
		defer own.mu.Unlock()
		own.departures = append(own.departures, d)
	}
}

func (d *departure) done() {
	if own := d.conn.Swap(nil); own != nil {
		own.mu.Lock()
		defer own.mu.Unlock()
		own.departures = slices.DeleteFunc(own.departures, func(other *departure) bool { return other == d })
	}
}

// explain marks a request's error as unsent if it is certain that nothing left, or ever will.
func (d *departure) explain(err error) error {
	if !d.connected.Load() {
		return &UnsentError{err}
	}
	own := d.conn.Load()
	if own == nil {
		return err
	}
	own.mu.Lock()
	defer own.mu.Unlock()
	if d.left.Load() {
		return err
	}
	// The transport may still hold the request, so its connection takes no more bytes.
	own.refusal = cmp.Or(own.refusal, err)
	return &UnsentError{own.refusal}
}

// permitConn asks the permits of the requests that are about to leave on it. HTTP/2 may have several.
type permitConn struct {
	net.Conn
	mu         sync.Mutex
	departures []*departure
	// refusal, once set, fails every write.
	refusal error
}

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

func withPermits(dial dialFunc) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &permitConn{Conn: conn}, nil
	}
}

func (c *permitConn) Write(p []byte) (int, error) {
	if err := c.ask(); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

func (c *permitConn) ask() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, d := range c.departures {
		if underWay := d.headed.Load() && d.left.Load(); !underWay && c.refusal == nil {
			c.refusal = d.permit()
		}
	}
	if c.refusal != nil {
		return c.refusal
	}
	for _, d := range c.departures {
		d.left.Store(true)
	}
	return nil
}
