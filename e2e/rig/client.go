package rig

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/errand-run/errand/internal/rawjson"
)

// Client is one caller of a server. Its methods may run side by side.
type Client struct {
	URL   string
	Token string

	t      testing.TB
	header http.Header
	http   *http.Client
	dir    string
	env    []string
}

// Response is an answer, read to its end. Redirects are not followed.
type Response struct {
	JSON
	Status int
	Header http.Header
	Body   string

	t       testing.TB
	request string
}

// As is the same client with another token; "" sends none.
func (c Client) As(token string) Client {
	c.Token = token
	return c
}

// With is the same client with one more header.
func (c Client) With(name, value string) Client {
	c.header = c.header.Clone()
	c.header.Set(name, value)
	return c
}

// In is the same client, reporting to a subtest.
func (c Client) In(t testing.TB) Client {
	c.t = t
	return c
}

// Get asks for a path, or a whole URL.
func (c Client) Get(path string) *Response {
	c.t.Helper()
	return c.Do(http.MethodGet, path, nil)
}

// Post sends a body, as Do does.
func (c Client) Post(path string, body any) *Response {
	c.t.Helper()
	return c.Do(http.MethodPost, path, body)
}

// Run calls a tool on the native route.
func (c Client) Run(name string, input any) *Response {
	c.t.Helper()
	if input == nil {
		input = "{}"
	}
	return c.Post("/api/v1/executions", fmt.Sprintf(`{"tool":%s,"input":%s}`, rawjson.Quote(name), encode(c.t, input)))
}

// Do sends a request. A string or bytes are the body as written; any other body is marshalled.
func (c Client) Do(method, path string, body any) *Response {
	c.t.Helper()
	response, err := c.Try(method, path, body)
	Must(c.t, err)
	return response
}

// Try is Do for a server that may not answer.
func (c Client) Try(method, path string, body any) (*Response, error) {
	var content io.Reader
	if body != nil {
		content = strings.NewReader(encode(c.t, body))
	}
	if strings.HasPrefix(path, "/") {
		path = c.URL + path
	}
	request, err := http.NewRequestWithContext(c.t.Context(), method, path, content)
	if err != nil {
		return nil, err
	}
	request.Header = c.header.Clone()
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	if body != nil && request.Header.Get("Content-Type") == "" {
		request.Header.Set("Content-Type", "application/json")
	}
	request.Host = request.Header.Get("Host")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	text := string(answer)
	return &Response{JSON(text), response.StatusCode, response.Header, text, c.t, method + " " + path}, err
}

// CLI runs errand as this caller, in the server's folder.
func (c Client) CLI(args ...string) *Output {
	c.t.Helper()
	return c.Command(args...).Run(c.t)
}

// Command is what CLI would run, for a test that sets its Stdin, Dir or Env.
func (c Client) Command(args ...string) Command {
	return Command{Args: args, Dir: c.dir, Env: append([]string{"ERRAND_URL=" + c.URL, "ERRAND_TOKEN=" + c.Token}, c.env...)}
}

// Absent is the value, for Want, of a path that must not exist.
type Absent struct{}

// Want ends the test unless the status is this one and, for each pair of path and value, the path
// exists and its Text is that value: a string as written, or else its JSON. Only Absent{} matches a missing path.
func (r *Response) Want(status int, pairs ...any) *Response {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("%s: status %d, want %d\n%s", r.request, r.Status, status, clip(r.Body))
	}
	for i := 0; i < len(pairs); i += 2 {
		path := fmt.Sprint(pairs[i])
		_, wantAbsent := pairs[i+1].(Absent)
		exists := r.Get(path).Exists()
		got, want := r.Text(path), encode(r.t, pairs[i+1])
		switch {
		case wantAbsent && exists:
			r.t.Fatalf("%s: %s is %q, want it absent\n%s", r.request, path, clip(got), clip(r.Body))
		case wantAbsent:
		case !exists:
			r.t.Fatalf("%s: %s does not exist, want %q\n%s", r.request, path, clip(want), clip(r.Body))
		case got != want:
			r.t.Fatalf("%s: %s is %q, want %q\n%s", r.request, path, clip(got), clip(want), clip(r.Body))
		}
	}
	return r
}

// Mentions ends the test unless the path's Text holds each of the texts.
func (r *Response) Mentions(path string, texts ...string) *Response {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.Text(path), text) {
			r.t.Fatalf("%s: %s does not mention %q\n%s", r.request, path, text, clip(r.Body))
		}
	}
	return r
}

// Lacks ends the test if any of the texts is in the headers or the body.
func (r *Response) Lacks(texts ...string) *Response {
	r.t.Helper()
	lacks(r.t, r.request, fmt.Sprintln(r.Header)+r.Body, texts)
	return r
}
