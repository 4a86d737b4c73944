package egress

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"
)

// inline sends small reads over plain HTTP on the goroutine that asks. Go's transport hands each request to one
// goroutine and takes the reply from another, which costs a tenth of a call to a service nearby.
// net/http still writes the request and parses the reply.
type inline struct {
	dial dialFunc
	idle idleConns
}

// fitsInline leaves to Go's transport all that needs more than one write and then a read, and all that it would refuse.
func fitsInline(request *Request) bool {
	// A socket takes this much at once, so a service that answers before it has read the body blocks nobody.
	const maxBodyBytes = 8 << 10
	if request.Write || request.URL.Scheme != "http" || request.Stream != nil || len(request.Body) > maxBodyBytes {
		return false
	}
	for name, values := range request.Header {
		if !httpguts.ValidHeaderFieldName(name) || name == "Connection" || name == "Expect" {
			return false
		}
		for _, value := range values {
			if !httpguts.ValidHeaderFieldValue(value) {
				return false
			}
		}
	}
	return canTellSilence && httpguts.ValidHeaderFieldName(request.Method) && httpguts.ValidHostHeader(request.URL.Host)
}

// roundTrip sends a GET or HEAD again if a reused connection gives no answer, as Go's transport does.
func (t *inline) roundTrip(request *http.Request, leaving *departure) (*http.Response, error) {
	ctx, address := request.Context(), net.JoinHostPort(request.URL.Hostname(), portOf(request.URL))
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if conn := t.idle.take(address); conn != nil {
		leaving.connected.Store(true)
		response, err := t.exchange(conn, request)
		repeatable := request.Body == nil && (request.Method == http.MethodGet || request.Method == http.MethodHead)
		if !repeatable || !errors.Is(err, errHungUp) {
			return response, err
		}
	}
	socket, err := t.dial(ctx, "tcp", address)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	leaving.connected.Store(true)
	return t.exchange(newInlineConn(socket, address), request)
}

var errHungUp = errors.New("it closed the connection")

func (t *inline) exchange(conn *inlineConn, request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	body := &inlineBody{ctx: ctx, conn: conn, idle: &t.idle, stopWatching: context.AfterFunc(ctx, conn.interrupt)}
	response, err := conn.ask(request)
	if err != nil {
		body.end(false)
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	body.reusable = !response.Close && response.StatusCode != http.StatusSwitchingProtocols
	if response.Body == http.NoBody {
		body.end(true)
	} else {
		body.reader, response.Body = response.Body, body
	}
	return response, nil
}

type inlineConn struct {
	net.Conn
	address string
	// limited bounds a reply's head.
	limited io.LimitedReader
	reader  *bufio.Reader
	writer  *bufio.Writer
	// idleSince is set while it waits in the pool.
	idleSince time.Time
}

func newInlineConn(socket net.Conn, address string) *inlineConn {
	conn := &inlineConn{Conn: socket, address: address, limited: io.LimitedReader{R: socket}, writer: bufio.NewWriter(socket)}
	conn.reader = bufio.NewReader(&conn.limited)
	return conn
}

func (c *inlineConn) interrupt() { _ = c.Close() }

// ask sends the request and reads the head of its reply.
func (c *inlineConn) ask(request *http.Request) (*http.Response, error) {
	c.limited.N = maxReplyHeadBytes
	if err := request.Write(c.writer); err != nil {
		return nil, err
	}
	err := c.writer.Flush()
	if err == nil {
		_, err = c.reader.Peek(1)
	}
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", errHungUp, err)
	}
	for {
		response, err := http.ReadResponse(c.reader, request)
		if err != nil && c.limited.N <= 0 {
			return nil, fmt.Errorf("its headers are larger than %d KiB", maxReplyHeadBytes>>10)
		} else if err != nil {
			return nil, err
		}
		if status := response.StatusCode; status/100 != 1 || status == http.StatusSwitchingProtocols {
			c.limited.N = math.MaxInt64
			return response, nil
		}
	}
}

// inlineBody gives its connection back once it is read to the end. Close may come during a Read.
type inlineBody struct {
	ctx          context.Context
	reader       io.Reader
	conn         *inlineConn
	idle         *idleConns
	stopWatching func() bool
	reusable     bool
	ended        atomic.Bool
}

func (b *inlineBody) Read(into []byte) (int, error) {
	n, err := b.reader.Read(into)
	if whole := errors.Is(err, io.EOF); err != nil {
		b.end(whole)
		if !whole {
			err = cmp.Or(context.Cause(b.ctx), err)
		}
	}
	return n, err
}

func (b *inlineBody) Close() error {
	b.end(false)
	return nil
}

func (b *inlineBody) end(whole bool) {
	if b.ended.Swap(true) {
		return
	}
	if uninterrupted := b.stopWatching(); uninterrupted && whole && b.reusable && b.conn.reader.Buffered() == 0 {
		b.idle.put(b.conn)
	} else {
		_ = b.conn.Close()
	}
}
