package httpcall

import (
	"bytes"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

// The expected values are the "Style Examples" of OpenAPI 3.1.
func TestStyles(t *testing.T) {
	values := []string{`"blue"`, `["blue","black"]`, `{"R":100,"G":200}`}
	for _, c := range []struct {
		place, style string
		explode      bool
		want         []string
	}{
		{"path", "simple", false, []string{"/blue", "/blue,black", "/R,100,G,200"}},
		{"path", "simple", true, []string{"/blue", "/blue,black", "/R=100,G=200"}},
		{"path", "label", false, []string{"/.blue", "/.blue,black", "/.R,100,G,200"}},
		{"path", "label", true, []string{"/.blue", "/.blue.black", "/.R=100.G=200"}},
		{"path", "matrix", false, []string{"/;color=blue", "/;color=blue,black", "/;color=R,100,G,200"}},
		{"path", "matrix", true, []string{"/;color=blue", "/;color=blue;color=black", "/;R=100;G=200"}},
		{"query", "form", false, []string{"color=blue", "color=blue,black", "color=R,100,G,200"}},
		{"query", "form", true, []string{"color=blue", "color=blue&color=black", "R=100&G=200"}},
		{"query", "spaceDelimited", false, []string{"color=blue", "color=blue%20black", "color=R%20100%20G%20200"}},
		{"query", "pipeDelimited", false, []string{"color=blue", "color=blue%7Cblack", "color=R%7C100%7CG%7C200"}},
		{"query", "tabDelimited", false, []string{"color=blue", "color=blue%09black"}},
		{"query", "deepObject", true, []string{"color=blue", "color%5B0%5D=blue&color%5B1%5D=black", "color%5BR%5D=100&color%5BG%5D=200"}},
		{"headers", "simple", false, []string{"blue", "blue,black", "R,100,G,200"}},
		{"headers", "simple", true, []string{"blue", "blue,black", "R=100,G=200"}},
		{"cookies", "form", false, []string{"color=blue", "color=blue,black", "color=R,100,G,200"}},
		{"cookies", "form", true, []string{"color=blue", "color=blue; color=black", "R=100; G=200"}},
	} {
		for i, want := range c.want {
			spec := fmt.Sprintf(`{"method":"GET","url":%q,%q:[{"name":"color","input":"$c","style":%q,"explode":%t}]}`, map[string]string{"path": "/{color}"}[c.place], c.place, c.style, c.explode)
			request := must(buildAction(t, spec, `{"$c":`+values[i]+`}`))(t)
			if got := request.URL.EscapedPath() + request.URL.RawQuery + request.Header.Get("Color") + request.Header.Get("Cookie"); got != want {
				t.Errorf("%s with %s: got %s, want %s", spec, values[i], got, want)
			}
		}
	}
}

func TestActionRequests(t *testing.T) {
	const rest = `"url":"/f/{a b!}","path":[{"name":"a b!","input":"p","allowReserved":true}]`
	for _, c := range []struct{ spec, input, want string }{
		{rest, `{"p":"a/b:c?d#e%"}`, "/f/a/b:c%3Fd%23e%25 "},
		{rest, `{}`, "/f/ "},
		{`"url":"/","query":[{"name":"u","input":"u","allowReserved":true}]`, `{"u":"http://a/?b=c&d#e"}`, "/?u=http://a/?b%3Dc%26d%23e "},
		{`"url":"/","query":[{"name":"f","input":"f","json":true},{"name":"g","input":"g"}]`, `{"f":{ "a": "b" }}`, "/?f=%7B%22a%22%3A%22b%22%7D "},
		{`"url":"/{id}","body":{"kind":"json","rest":true,"fields":[{"name":"id","input":"body_id"},{"name":"x","input":"x"}]}`, `{"id":1,"body_id":2,"more":null}`, `/1 {"id":2,"more":null}`},
		{`"url":"/","body":{"kind":"json","fields":[{"name":"x","input":"x"}]}`, `{}`, `/ {}`},
		{`"url":"/","body":{"kind":"json","optional":true,"fields":[{"name":"x","input":"x"}]}`, `{}`, `/ `},
		{`"url":"/","body":{"kind":"json","input":"body"}`, `{}`, `/ `},
		{`"url":"/","body":{"kind":"json","value":{"a":{"kind":"x","b":["{b}"]},"c":"<{b}>","d":{"e":"{e}","f":"{b}"},"g":[]}}`, `{"e":0}`, `/ {"d":{"e":0},"g":[]}`},
		{`"url":"/","body":{"kind":"form","input":"body","fields":[{"name":"expand","style":"deepObject"}]}`, `{"body":{"expand":["a"],"b":[1,2]}}`, `/ expand%5B0%5D=a&b=1&b=2`},
		{`"url":"/","body":{"kind":"xml","input":"body","root":"Pet"}`, `{"body":{"name":"a<b","tag":[{"id":1},{"id":2}],"none":null}}`,
			"/ <?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Pet><name>a&lt;b</name><tag><id>1</id></tag><tag><id>2</id></tag></Pet>"},
		{`"url":"/","body":{"kind":"binary","input":"body"}`, `{"body":"AP8"}`, "/ \x00\xff"},
	} {
		request := must(buildAction(t, `{"method":"POST",`+c.spec+`}`, c.input))(t)
		if got := request.URL.RequestURI() + " " + string(request.Body); got != c.want {
			t.Errorf("%s with %s\n got %s\nwant %s", c.spec, c.input, got, c.want)
		}
	}

	_, err := buildAction(t, `{"method":"GET",`+rest+`}`, `{"p":"a/../../admin"}`)
	wantError(t, err, "p: is part of the URL's path")
	_, err = buildAction(t, `{"method":"POST","url":"/","body":{"kind":"xml","input":"body"}}`, `{"body":{"a><b":1}}`)
	wantError(t, err, "cannot be the name of an XML element")
	_, err = Compile(&Request{Method: "GET", URL: "{host}/x"})
	wantError(t, err, "would choose the host")
}

func TestMultipart(t *testing.T) {
	request := must(buildAction(t, `{"method":"POST","url":"/","body":{"kind":"multipart","fields":[
		{"name":"files","input":"files","file":true,"contentType":"image/png"},{"name":"meta","input":"meta"},{"name":"n","input":"n"},{"name":"no","input":"no"}]}}`,
		`{"files":["AP8=",{"filename":"a\"ü.txt","contentType":"text/csv","text":"x,y"}],"meta":{"base64":"AA=="},"n":[1,2]}`))(t)
	_, params, _ := mime.ParseMediaType(request.Header.Get("Content-Type"))
	reader := multipart.NewReader(bytes.NewReader(request.Body), params["boundary"])
	var got []string
	for part, err := reader.NextPart(); err == nil; part, err = reader.NextPart() {
		got = append(got, strings.Join([]string{part.FormName(), part.FileName(), part.Header.Get("Content-Type"), string(must(io.ReadAll(part))(t))}, "|"))
	}
	want := []string{"files|files|image/png|\x00\xff", `files|a"ü.txt|text/csv|x,y`, `meta||application/json|{"base64":"AA=="}`, "n|||1", "n|||2"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestCredentialsGoWhereTheRequestSays(t *testing.T) {
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		replying(200, "text/plain", strings.Join([]string{r.Header.Get("Authorization"), r.Header.Get("X-Key"), r.URL.RawQuery, r.Header.Get("Cookie")}, "|"))(w, r)
	})
	for _, c := range []struct{ credentials, accessToken, auth, want string }{
		{`{"token":" t0ke\n"}`, "", `[]`, "Bearer t0ke|input||"},
		{`{"token":"t0ke"}`, "fresh", `[{"kind":"query","name":"k"}]`, "Bearer fresh|input||"},
		{`{"token":"t0ke"}`, "", `[{"kind":"basic"},{"kind":"header","name":"x-key","prefix":"Bot "}]`, "|Bot t0ke||"},
		{`{"token":"t&ke"}`, "", `[{"kind":"query","name":"k"}]`, "|input|k=t%26ke|"},
		{`{"token":"t0ke"}`, "", `[{"kind":"cookie","name":"k"}]`, "|input||k=t0ke"},
		{`{"token":"t0ke"}`, "", `[{"kind":"basic"}]`, "Basic dDBrZTo=|input||"},
		{`{"token":"t0ke","headers":{"X-Key":"k"}}`, "", `[{"kind":"none"}]`, "|input||"},
		{`{"username":"u","password":"pass"}`, "", `[]`, "Basic dTpwYXNz|input||"},
		{`{"headers":{"x-key":"k","authorization":"stale"}}`, "fresh", `[]`, "Bearer fresh|k||"},
	} {
		service := must(OpenService(tool.Account{Credentials: jsontext.Value(c.credentials), Gate: loopback(t)}, base+"/"))(t)
		spec := `{"method":"GET","url":"/","headers":[{"name":"X-Key","value":"input"}],"auth":` + c.auth + `}`
		runner := must(service.Session().Runner(&tool.Definition{Spec: jsontext.Value(spec)}))(t)
		if got := rawjson.Text(must(runner.Run(t.Context(), service.OwnCall(c.accessToken)))(t).Output); got != c.want {
			t.Errorf("%s in %s: got %s, want %s", c.credentials, c.auth, got, c.want)
		}
	}
}

func TestSecretsIncludeEveryPartThatOpensTheAccount(t *testing.T) {
	credentials := must(ParseCredentials(jsontext.Value(`{"username":"ana","password":"pass","headers":{"A":"Bearer abcd","B":"Basic Ym86d29yZA=="}}`)))(t)
	secrets := credentials.Secrets()
	for _, want := range []string{"pass", "ana:pass", "YW5hOnBhc3M=", "abcd", "bo:word", "word"} {
		if !slices.Contains(secrets, want) {
			t.Errorf("%q is not among %q", want, secrets)
		}
	}
	if slices.Contains(secrets, "ana") {
		t.Error("the username is masked")
	}
}

func TestBadAccounts(t *testing.T) {
	for _, c := range [][3]string{
		{`{"token":"canary\nx"}`, "https://api.test", "credentials.token: holds a line break"},
		{`{"token":"abc"}`, "https://api.test", "credentials.token: needs a secret of at least 4"},
		{`{"username":"canary","password":"X"}`, "https://api.test", "leave it out"},
		{`{"headers":{"Authorization":"Bearer abc"}}`, "https://api.test", "at least 4"},
		{`{"token":1}`, "https://api.test", "with text for each value"},
		{`{"headers":{"Host":"canary"}}`, "https://api.test", "not a header that can be set"},
		{`{}`, "https://u:canary@api.test", "settings.baseUrl"},
		{`{}`, "api.test", "settings.baseUrl"},
	} {
		_, err := OpenService(tool.Account{Credentials: jsontext.Value(c[0])}, c[1])
		if wantError(t, err, c[2]); strings.Contains(fmt.Sprint(err), "canary") {
			t.Errorf("%v quotes the credentials", err)
		}
	}
}
