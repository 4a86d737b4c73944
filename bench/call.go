package main

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/errand-run/errand/bench/service"
)

const kibibyte, mebibyte = 1 << 10, 1 << 20

// call is a request, a POST if it has a body, and what its reply must be like.
type call struct {
	url, body string
	// method is GET, or with a body POST, unless set.
	method string
	header map[string]string
	// keyed gives each request an Idempotency-Key of its own.
	keyed bool
	// status is 200 unless set.
	status     int
	holds      []string
	leastBytes int
}

// task is the same piece of work for every contender: a tool, its input, and the marks of a whole result.
type task struct {
	tool, input string
	holds       []string
	leastBytes  int
}

// at is the task as a request with this body, whose reply must also hold these texts.
func (t task) at(url, body string, holds ...string) call {
	return call{url: url, body: body, holds: append(holds, t.holds...), leastBytes: t.leastBytes}
}

// overMCP is the task as a tools/call.
func (t task) overMCP(url, name string) call {
	return t.at(url, fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, name, t.input)).
		with("Accept", "application/json, text/event-stream").with("MCP-Protocol-Version", service.MCPVersion)
}

func (c call) with(name, value string) call {
	header := map[string]string{}
	maps.Copy(header, c.header)
	header[name] = value
	c.header = header
	return c
}

func (c call) as(token string) call { return c.with("Authorization", "Bearer "+token) }

// send makes the call once and checks its reply, as check.lua does under wrk.
func (l *lab) send(c call) ([]byte, error) {
	method := cmp.Or(c.method, http.MethodGet)
	if c.body != "" {
		method, c = http.MethodPost, c.with("Content-Type", "application/json")
	}
	if c.keyed {
		c = c.with("Idempotency-Key", rand.Text())
	}
	request, err := http.NewRequestWithContext(l.ctx, method, c.url, strings.NewReader(c.body))
	if err != nil {
		return nil, err
	}
	for name, value := range c.header {
		request.Header.Set(name, value)
	}
	response, err := l.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply := bytes.NewBuffer(make([]byte, 0, max(int(response.ContentLength), c.leastBytes)+bytes.MinRead))
	if _, err := io.Copy(reply, response.Body); err != nil {
		return nil, err
	}
	return reply.Bytes(), c.check(response.StatusCode, reply.Bytes())
}

func (c call) check(status int, reply []byte) error {
	want := cmp.Or(c.status, http.StatusOK)
	right := status == want && len(reply) >= c.leastBytes
	for _, text := range c.holds {
		right = right && bytes.Contains(reply, []byte(text))
	}
	if !right {
		return fmt.Errorf("%s should answer %d, with at least %d bytes that hold %q, but answered %d %.500s", c.url, want, c.leastBytes, c.holds, status, reply)
	}
	return nil
}

// repeatable is the call as an operation.
func (l *lab) repeatable(c call) operation {
	return func() error {
		_, err := l.send(c)
		return err
	}
}
