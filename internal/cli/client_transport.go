package cli

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/door/api"
	"github.com/errand-run/errand/internal/tool"
)

type envelope struct {
	Data       jsontext.Value `json:"data"`
	NextCursor string         `json:"nextCursor"`
	Error      *tool.Error    `json:"error"`
}

// errNoAnswer marks a server that could not be reached, or that broke off.
var errNoAnswer = errors.New("no answer")

// send makes a request. A body that is an io.Reader goes as it is, and any other as JSON.
func (c *client) send(method, path string, body any) (envelope, error) {
	response, err := c.exchange(method, path, body)
	if err != nil {
		return envelope{}, err
	}
	defer response.Body.Close()
	return c.read(method, response)
}

func (c *client) exchange(method, path string, body any) (*http.Response, error) {
	var connected atomic.Bool
	ctx := httptrace.WithClientTrace(c.ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := c.request(ctx, method, path, body)
	if err != nil {
		return nil, refused(err)
	}
	response, err := c.http.Do(request)
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, refused(fmt.Errorf("%w from %s: its certificate is not trusted (%s); set ERRAND_URL to an address that the certificate names, and trust its authority, on Linux with SSL_CERT_FILE", errNoAnswer, c.URL, untrusted.Err))
	} else if err != nil && !connected.Load() {
		return nil, refused(fmt.Errorf("%w from %s: %s; start a server with `errand dev` or `errand serve`, or name one with ERRAND_URL or `errand login`", errNoAnswer, c.URL, errors.Unwrap(err)))
	} else if err != nil {
		return nil, unanswered(method, fmt.Errorf("%w from %s: %s", errNoAnswer, c.URL, errors.Unwrap(err)))
	}
	return response, nil
}

func (c *client) read(method string, response *http.Response) (envelope, error) {
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return envelope{}, unanswered(method, fmt.Errorf("%w from %s: %s", errNoAnswer, c.URL, err))
	}
	return c.open(method, response, content)
}

func (c *client) request(ctx context.Context, method, path string, body any) (*http.Request, error) {
	content, isRaw := body.(io.Reader)
	header := c.header.Clone()
	if body != nil && !isRaw {
		encoded, err := json.Marshal(body, json.Deterministic(true))
		if err != nil {
			return nil, fmt.Errorf("the request cannot be written as JSON: %w", err)
		}
		content = bytes.NewReader(encoded)
		header.Set("Content-Type", "application/json")
	}
	if c.Token != "" {
		header.Set("Authorization", "Bearer "+c.Token)
	}
	request, err := http.NewRequestWithContext(ctx, method, c.URL+api.Prefix+path, content)
	if err == nil {
		request.Header = header
	}
	return request, err
}

// open tells Errand's answers and refusals from what a proxy or another program said.
func (c *client) open(method string, response *http.Response, content []byte) (envelope, error) {
	var reply envelope
	status, decoded := response.StatusCode, json.Unmarshal(content, &reply, asSent()) == nil
	switch {
	case decoded && status < http.StatusMultipleChoices && reply.Data != nil:
		return reply, nil
	case decoded && reply.Error != nil && status == http.StatusInternalServerError:
		return reply, unanswered(method, reply.Error)
	case decoded && reply.Error != nil:
		return reply, refused(c.explain(reply.Error))
	case status >= http.StatusInternalServerError:
		return reply, unanswered(method, fmt.Errorf("%w from Errand: %s said %s", errNoAnswer, c.URL, response.Status))
	case status < http.StatusMultipleChoices:
		return reply, unanswered(method, fmt.Errorf("%s said %s, and not as Errand would", c.URL, response.Status))
	case bytes.Contains(content, []byte("HTTP request to an HTTPS server")):
		return reply, refused(fmt.Errorf("%s speaks HTTPS; write its address with https://", c.URL))
	case response.Header.Get("Location") != "":
		return reply, refused(fmt.Errorf("%s redirects to %s; use the server's final address", c.URL, response.Header.Get("Location")))
	}
	return reply, refused(fmt.Errorf("%s said %s, and not as Errand would; check the address", c.URL, response.Status))
}

// explain adds which token was turned down, which the server cannot know.
func (c *client) explain(fault *tool.Error) *tool.Error {
	if fault.Code == tool.CodeUnauthorized && c.Token != "" {
		fault.Message += fmt.Sprintf(" (%s got the token in %s)", c.URL, c.source)
	}
	return fault
}

// unanswered is a request that may have arrived.
func unanswered(method string, err error) error {
	if method == http.MethodGet {
		return err
	}
	return exitWith(exitUnknown, fmt.Errorf("%w; the request may still have been carried out, so check `errand logs` or `errand audit` before repeating it", err))
}
