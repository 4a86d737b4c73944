package agent

import (
	"net/url"
	"strings"
	"testing"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// Whatever a client registers, its name is one plain line, and a browser brings it its code and state whole.
func FuzzMetadata(f *testing.F) {
	f.Add(`{"client_name":" An\napp@x ","redirect_uris":["https://app.example/a?b=c","cursor://app/a"]}`, "a&b#c")
	f.Add(`{"client_name":"Errand","redirect_uris":["http://[::1]:1/"]}`, "")
	f.Fuzz(func(t *testing.T, document, state string) {
		client, refusal := readMetadata([]byte(document))
		if refusal != nil {
			return
		}
		if name := client.Name; name == "" || name != plainName(name) || strings.ContainsAny(name, "@\r\n") {
			t.Fatalf("%s has the name %q", document, name)
		}
		for _, redirect := range client.RedirectURIs {
			answer := (&Request{redirect: redirect, state: state}).answer(url.Values{"code": {"the code"}})
			want, errWant := whatwg.Parse(redirect)
			got, errGot := whatwg.Parse(answer)
			if errWant != nil { // a browser goes nowhere
				continue
			}
			if errGot != nil || got.Host() != want.Host() || got.Pathname() != want.Pathname() {
				t.Fatalf("%q is answered at %q", redirect, answer)
			}
			query, _ := url.ParseQuery(got.Query()) // the client's own part may be faulty
			last := func(name string) string { return append([]string{""}, query[name]...)[len(query[name])] }
			if last("code") != "the code" || state != "" && last("state") != state {
				t.Fatalf("%q lacks the code or the state %q", answer, state)
			}
		}
	})
}
