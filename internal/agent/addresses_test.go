package agent

import (
	"testing"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// Wherever a request may send a code, a browser goes to the scheme, host and path that were registered.
func FuzzRedirects(f *testing.F) {
	for _, pair := range [][2]string{
		{"http://localhost/callback", "http://localhost:8080/callback"},
		{"http://[::1]/callback", "http://[::1]:1/callback"},
		{"http://127.0.0.1/callback", "http://127.0.0.1:1@app.example/callback"},
		{"http://127.0.0.1/callback", `http://127.0.0.1:1\@app.example/callback`},
		{"https://app.example/callback", "https://app.example:444/callback"},
		{"cursor://app/callback?a=1", "cursor://app/callback?a=1"},
	} {
		f.Add(pair[0], pair[1])
	}
	f.Fuzz(func(t *testing.T, registered, asked string) {
		if checkRedirect(registered) != nil || checkRedirect(asked) != nil || !sameRedirect(registered, asked) {
			return
		}
		want, errWant := whatwg.Parse(registered)
		got, errGot := whatwg.Parse(asked)
		if errWant != nil || errGot != nil { // a browser goes nowhere
			return
		}
		samePort := got.Port() == want.Port() || got.Scheme() == "http"
		if got.Scheme() != want.Scheme() || got.Hostname() != want.Hostname() || got.Pathname() != want.Pathname() ||
			!samePort {
			t.Fatalf("%q passes for %q, and leads to %s", asked, registered, got)
		}
	})
}
