package projecttest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/runner/mcpcall"
	"github.com/errand-run/errand/internal/tool"
)

var errNoReply = errors.New("the case gives no reply for this")

// outside stands for everything beyond the server. It answers from the current case's replies.
type outside struct {
	mu      sync.Mutex
	replies []reply
	used    []bool
	traffic traffic
}

// traffic is what left the server during a case.
type traffic struct {
	requests   []request
	unanswered []string
}

// request is an HTTP request or a call of a tool that has a reply, in the form that expect.requests has.
type request struct {
	Method  string            `json:"method,omitzero"`
	URL     string            `json:"url,omitzero"`
	Query   map[string]string `json:"query,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	JSON    jsontext.Value    `json:"json,omitzero"`
	Form    map[string]string `json:"form,omitempty"`
	Text    string            `json:"text,omitzero"`

	Tool  string         `json:"tool,omitzero"`
	Input jsontext.Value `json:"input,omitzero"`
}

// offer starts to answer with these replies, and gives the traffic since it was last called.
func (o *outside) offer(replies []reply) traffic {
	o.mu.Lock()
	defer o.mu.Unlock()
	seen := o.traffic
	o.replies, o.used, o.traffic = replies, make([]bool, len(replies)), traffic{}
	return seen
}

// take gives the first matching reply that is not used yet, or else the last matching one again.
func (o *outside) take(sent request, matches func(reply) bool) (found reply, ok bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for i, candidate := range o.replies {
		if !matches(candidate) {
			continue
		}
		found, ok = candidate, true
		if !o.used[i] {
			o.used[i] = true
			break
		}
	}
	if ok {
		o.traffic.requests = append(o.traffic.requests, sent)
	}
	return found, ok
}

func (o *outside) noReply(what string) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !slices.Contains(o.traffic.unanswered, what) {
		o.traffic.unanswered = append(o.traffic.unanswered, what)
	}
	return errNoReply
}

// RoundTrip answers a tool's HTTP request.
func (o *outside) RoundTrip(r *http.Request) (*http.Response, error) {
	sent, err := describe(r)
	if err != nil {
		return nil, err
	}
	given, ok := o.take(sent, func(candidate reply) bool { return candidate.answers(r) })
	if !ok {
		return nil, o.noReply(r.Method + " " + r.URL.String())
	}
	body, contentType := given.Text, cmp.Or(mime.TypeByExtension(path.Ext(given.File)), "text/plain; charset=utf-8")
	if given.JSON != nil {
		body, contentType = string(given.JSON), "application/json"
	}
	header := http.Header{"Content-Type": {contentType}}
	for name, value := range given.Headers {
		header.Set(name, value)
	}
	status := cmp.Or(given.Status, http.StatusOK)
	return &http.Response{
		Status: strconv.Itoa(status) + " " + http.StatusText(status), StatusCode: status, Header: header,
		Body: io.NopCloser(strings.NewReader(body)), ContentLength: int64(len(body)), Request: r,
	}, nil
}

// answers reports whether the request has the reply's method, address and at least its query parameters.
func (r reply) answers(sent *http.Request) bool {
	want, _ := url.Parse(r.URL) // complete has checked it
	for name, values := range want.Query() {
		if !slices.Equal(values, sent.URL.Query()[name]) {
			return false
		}
	}
	return (r.Method == "" || strings.EqualFold(r.Method, sent.Method)) &&
		want.Scheme == sent.URL.Scheme && strings.EqualFold(want.Host, sent.URL.Host) &&
		cmp.Or(want.Path, "/") == cmp.Or(sent.URL.Path, "/")
}

func describe(r *http.Request) (request, error) {
	sent := request{Method: r.Method, URL: r.URL.String(), Query: joined(r.URL.Query()), Headers: map[string]string{}}
	for name, value := range joined(r.Header) {
		sent.Headers[strings.ToLower(name)] = value
	}
	if r.Body == nil {
		return sent, nil
	}
	body, err := io.ReadAll(r.Body)
	sent.Text = string(body)
	if jsontext.Value(body).IsValid() {
		sent.JSON = body
	} else if strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		form, _ := url.ParseQuery(sent.Text) // what cannot be read shows as missing
		sent.Form = joined(form)
	}
	return sent, errors.Join(err, r.Body.Close())
}

func joined(values map[string][]string) map[string]string {
	single := map[string]string{}
	for name, each := range values {
		single[name] = strings.Join(each, ", ")
	}
	return single
}

// answerTool gives the result of a tool that has a reply.
func (o *outside) answerTool(name string, call *tool.Call) (tool.Result, bool) {
	sent := request{Tool: name, Input: bytes.Clone(call.Input)}
	given, ok := o.take(sent, func(candidate reply) bool { return candidate.Tool == name })
	result := tool.Result{Status: tool.StatusSucceeded, Output: bytes.Clone(given.Output)}
	members, _ := rawjson.ParseObject(given.Output) // only an object can be an MCP result that reports an error
	result.Error = mcpcall.ErrorIn(members, call.Mask)
	if given.Error != "" {
		result.Error = &tool.Error{Code: tool.CodeConnector, Message: given.Error}
	}
	if result.Error != nil {
		result.Status = tool.StatusFailed
	}
	return result, ok
}

// unreachable runs a tool of an MCP server or a database server when the case has no reply for it.
type unreachable struct {
	outside *outside
	name    string
}

func (u unreachable) Run(context.Context, *tool.Call) (tool.Result, error) {
	return tool.Result{}, tool.Errorf(tool.CodeConnector, "%s", u.outside.noReply("the tool "+u.name))
}

// connector needs no account, and reaches nothing but by HTTP or in a SQLite file. An MCP server has the given tools.
func (o *outside) connector(original *tool.Connector, mcpTools []tool.Definition) *tool.Connector {
	offline := *original
	offline.NeedsCredentials = false
	offline.Open = func(account tool.Account) (*tool.Session, error) {
		standIn := &tool.Session{Runner: func(d *tool.Definition) (tool.Runner, error) {
			return unreachable{o, d.Name}, nil
		}}
		if original.MCP != nil {
			standIn.Discover = func(context.Context, tool.Discovery) (tool.Listing, error) {
				return tool.Listing{Tools: slices.Clone(mcpTools)}, nil
			}
			return standIn, nil
		}
		if original.Name == "sql" && !bytes.Contains(account.Credentials, []byte(`"sqlite:`)) {
			return standIn, nil
		}
		session, err := original.Open(account)
		if err == nil {
			session.Test = nil
		}
		return session, err
	}
	return &offline
}
