package testserver

import (
	"bytes"
	"context"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Cable carries the connections to one of a test's servers, and fails when it is told to.
type Cable struct {
	// URL is the server's, with the cable's address in it.
	URL string

	held   sync.RWMutex
	delay  atomic.Int64
	marker atomic.Pointer[string]
	// open holds the near end of each connection.
	open sync.Map
}

// LayCable listens on loopback, and leads to the server at a URL.
func LayCable(t testing.TB, serverURL string) *Cable {
	t.Helper()
	address, err := url.Parse(serverURL)
	must(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	target := address.Host
	address.Host = listener.Addr().String()
	c := &Cable{URL: address.String()}
	t.Cleanup(func() {
		_ = listener.Close()
		c.Drop()
	})
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go c.connect(near, target)
		}
	}()
	return c
}

func (c *Cable) connect(near net.Conn, target string) {
	far, err := new(net.Dialer).DialContext(context.Background(), "tcp", target)
	if err != nil {
		_ = near.Close()
		return
	}
	c.open.Store(near, nil)
	defer c.open.Delete(near)
	var doomed atomic.Bool
	go c.carry(near, far, func(sent []byte) bool {
		marker := c.marker.Load()
		if marker != nil && bytes.Contains(sent, []byte(*marker)) && c.marker.CompareAndSwap(marker, nil) {
			doomed.Store(true)
		}
		return true
	})
	c.carry(far, near, func(reply []byte) bool { return !doomed.Load() || !bytes.Contains(reply, []byte("COMMIT")) })
}

func (c *Cable) carry(from, to net.Conn, passes func([]byte) bool) {
	defer func() { _ = to.Close() }()
	buffer := make([]byte, 32<<10)
	for n, err := from.Read(buffer); err == nil && passes(buffer[:n]); n, err = from.Read(buffer) {
		time.Sleep(time.Duration(c.delay.Load()))
		c.held.RLock()
		_, _ = to.Write(buffer[:n]) // the other direction notices a closed end
		c.held.RUnlock()
	}
}

// Cut makes the connections go silent, and closes none.
func (c *Cable) Cut() (mend func()) {
	c.held.Lock()
	return c.held.Unlock
}

// Delay holds back all that passes, in either direction.
func (c *Cable) Delay(by time.Duration) (mend func()) {
	c.delay.Store(int64(by))
	return func() { c.delay.Store(0) }
}

// Drop closes the connections that are open now.
func (c *Cable) Drop() {
	for key := range c.open.Range {
		if near, ok := key.(net.Conn); ok {
			_ = near.Close()
		}
	}
}

// LoseCommitOf lets PostgreSQL commit the next transaction that holds marker, and closes its connection in place
// of the reply.
func (c *Cable) LoseCommitOf(marker string) { c.marker.Store(&marker) }
