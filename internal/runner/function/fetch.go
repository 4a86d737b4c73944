package function

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/encoding/charmap"

	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/egress"
	"github.com/errand-run/errand/internal/runner/function/engine"
	"github.com/errand-run/errand/internal/runner/function/wire"
)

var errHeld = errors.New("the bodies of the function's open requests are larger than its memory limit of 128 MiB")

// requests is the record of one call's fetches.
type requests struct {
	cancels []context.CancelFunc
	running sync.WaitGroup
	// held counts the bytes of bodies that wait in the server.
	held atomic.Int64

	intent sync.Once
	// refusal is why this function may not write.
	refusal error
	// sent is set once anything may have left; wrote, once a write did that was not turned down.
	sent, wrote atomic.Bool
}

func (r *requests) abort(id uint32) {
	if index := int(id) - 1; index >= 0 && index < len(r.cancels) {
		r.cancels[index]()
	}
}

func (r *requests) abortAll() {
	for _, cancel := range r.cancels {
		cancel()
	}
	r.running.Wait()
}

func (s *session) startFetch(ctx context.Context, frame wire.Frame) error {
	r := &s.requests
	var request wire.Request
	if len(r.cancels) >= wire.MaxRequests || int(frame.ID) != len(r.cancels)+1 || json.Unmarshal(frame.Head, &request) != nil {
		return errProtocol
	}
	ctx, cancel := context.WithCancel(ctx)
	r.cancels = append(r.cancels, cancel)
	// A body is accounted for only until the worker has it, so a function may read many in turn.
	memory := &share{lease: s.call.Memory.Sibling(), call: &r.held}
	err := memory.take(len(frame.Head) + len(frame.Body))
	if err == nil {
		err = memory.lease.Grow(memory.taken)
	}
	id, body := frame.ID, frame.Body
	if err != nil {
		body = nil
	}
	r.running.Go(func() {
		defer memory.release()
		var response wire.Response
		if err == nil {
			response, body, err = s.fetch(ctx, &request, body, memory)
		}
		if err != nil {
			response, body = wire.Response{Error: err.Error()}, nil
		}
		head, _ := json.Marshal(&response, jsontext.AllowInvalidUTF8(true)) // nothing else can fail
		s.reply(wire.Frame{Kind: wire.Reply, ID: id, Head: head, Body: body})
	})
	return nil
}

func (s *session) fetch(ctx context.Context, asked *wire.Request, body []byte, memory *share) (wire.Response, []byte, error) {
	if s.isScript {
		return wire.Response{}, nil, errors.New("a script cannot fetch; use tools.call")
	}
	request, err := outgoing(asked, body)
	if err != nil {
		return wire.Response{}, nil, err
	}
	request.Write = asked.Writes() || s.call.Write
	r := &s.requests
	if asked.Writes() {
		if r.intent.Do(func() { r.refusal = s.call.BeforeWrite() }); r.refusal != nil {
			return wire.Response{}, nil, r.refusal
		}
	}
	// What came of an inner call may forbid a write after earlier ones were allowed.
	if asked.Writes() && s.steps != nil {
		if err := s.call.BeforeWrite(); err != nil {
			return wire.Response{}, nil, err
		}
	}
	if asked.Writes() {
		if err := memory.lease.Secure(ctx, egress.MaxReplyBytes); err != nil {
			return wire.Response{}, nil, err
		}
	}
	response, err := s.call.Gate.Open(ctx, request)
	if _, unsent := errors.AsType[*egress.UnsentError](err); !unsent {
		r.sent.Store(true)
		if asked.Writes() && (err != nil || !turnedDown(response)) {
			r.wrote.Store(true)
		}
	}
	if err != nil {
		return wire.Response{}, nil, err
	}
	defer response.Body.Close()
	if asked.Redirect == "error" && response.StatusCode/100 == 3 && response.Header.Get("Location") != "" {
		return wire.Response{}, nil, errors.New(`the service redirected, and the request has redirect: "error"`)
	}
	memory.Reader = response.Body
	body, err = memory.lease.ReadAll(memory, response.ContentLength)
	return incoming(request, response), body, err
}

// turnedDown reports that the service said no to the request itself, and not to a page that it redirected to afterwards.
func turnedDown(response *http.Response) bool {
	status := response.StatusCode
	return response.Request.Method != http.MethodGet && (status/100 == 4 || status == http.StatusNotImplemented)
}

func outgoing(asked *wire.Request, body []byte) (egress.Request, error) {
	request := egress.Request{Method: asked.Method, Header: http.Header{}, Body: body, Redirects: egress.RedirectsWithinHosts}
	if asked.Redirect != "follow" {
		request.Redirects = egress.RedirectsManual
	}
	if !httpguts.ValidHeaderFieldName(asked.Method) || strings.EqualFold(asked.Method, http.MethodConnect) {
		return request, fmt.Errorf("%q is not a method that fetch can use", asked.Method)
	}
	var err error
	if request.URL, err = parseURL(asked.URL); err != nil {
		return request, err
	}
	for _, header := range asked.Headers {
		value, err := charmap.ISO8859_1.NewEncoder().String(header[1])
		if err != nil || !httpguts.ValidHeaderFieldName(header[0]) || !httpguts.ValidHeaderFieldValue(value) {
			return request, fmt.Errorf("the header %q has a character that HTTP does not allow", header[0])
		}
		switch name := http.CanonicalHeaderKey(header[0]); name {
		case "Host", "Content-Length", "Connection", "Keep-Alive", "Transfer-Encoding", "Upgrade", "Te", "Trailer", "Expect":
			// These belong to the connection, which the server makes.
		default:
			request.Header.Add(name, value)
		}
	}
	if request.Header["Accept"] == nil {
		request.Header.Set("Accept", "*/*")
	}
	return request, nil
}

// parseURL keeps the path as the URL standard wrote it. net/url would refuse a lone % and re-encode the rest.
func parseURL(address string) (*url.URL, error) {
	invalid := errors.New("the URL is not valid")
	scheme, rest, _ := strings.Cut(address, "://")
	authority, rest, _ := strings.Cut(rest, "/")
	target, err := url.Parse(scheme + "://" + authority)
	if err != nil || target.Host == "" || strings.ContainsFunc(rest, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, invalid
	}
	path, query, hasQuery := strings.Cut("/"+rest, "?")
	target.RawQuery, target.ForceQuery = query, hasQuery && query == ""
	// Only the characters that net/url does not accept unescaped are escaped.
	target.RawPath = strings.NewReplacer("|", "%7C", "^", "%5E").Replace(path)
	if target.Path, err = url.PathUnescape(path); err != nil {
		target.Path = path
	}
	return target, nil
}

func incoming(request egress.Request, response *http.Response) wire.Response {
	_, reason, _ := strings.Cut(response.Status, " ")
	final := response.Request.URL
	head := wire.Response{Status: response.StatusCode, StatusText: reason, URL: final.String(), Redirected: final != request.URL}
	for _, name := range slices.Sorted(maps.Keys(response.Header)) {
		for _, value := range response.Header[name] {
			// A secret echoed in UTF-8 must stay recognisable, so only other bytes are read as Latin-1.
			if !utf8.ValidString(value) {
				value, _ = charmap.ISO8859_1.NewDecoder().String(value) // every byte has a meaning
			}
			head.Headers = append(head.Headers, [2]string{strings.ToLower(name), value})
		}
	}
	return head
}

// share is what one fetch holds of the server's memory and of its call's allowance. It counts what is read through it.
type share struct {
	io.Reader
	lease *budget.Lease
	call  *atomic.Int64
	taken int64
}

func (s *share) take(bytes int) error {
	s.taken += int64(bytes)
	if s.call.Add(int64(bytes)) > engine.MemoryLimit {
		return errHeld
	}
	return nil
}

func (s *share) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	if full := s.take(n); full != nil {
		return n, full
	}
	return n, err
}

func (s *share) release() {
	s.call.Add(-s.taken)
	s.lease.Release()
}
