package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

const formType = "application/x-www-form-urlencoded"

var login = url.Values{"email": {owner}, "password": {password}}.Encode()

func sessionOf(t *testing.T, r *rig.Response) *http.Cookie {
	t.Helper()
	cookie, err := http.ParseSetCookie(r.Want(303).Header.Get("Set-Cookie"))
	rig.Must(t, err)
	return cookie
}

func TestGuard(t *testing.T) {
	t.Parallel()
	s, _ := serve(t, rig.Options{})
	stranger := s.As("").With("Content-Type", formType)
	cookie := sessionOf(t, stranger.Post("/sign-in", login))
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || cookie.Secure {
		t.Errorf("the cookie is %+v", cookie)
	}
	dana := stranger.With("Cookie", cookie.Name+"="+cookie.Value)
	const create = "do=create&automation=agent&days=1"

	t.Run("a form from another site does nothing", func(t *testing.T) {
		for _, header := range [][2]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://127.0.0.1:1"}, {"Origin", "null"}} {
			dana.In(t).With(header[0], header[1]).Post("/tokens", create).Want(403)
			stranger.In(t).With(header[0], header[1]).Post("/sign-in", login).Want(403)
		}
		dana.In(t).Get("/tokens?" + create).Want(200)
		s.In(t).Get("/api/v1/tokens").Want(200, "data.#", 0)
	})
	t.Run("an unknown host is refused", func(t *testing.T) {
		dana.In(t).With("Host", "rebound.example").Get("/tools").Want(403).Lacks(owner)
		dana.In(t).With("Host", "localhost:7340").Get("/tools").Want(200)
	})
	t.Run("the cookie and the tokens each open only their own door", func(t *testing.T) {
		dana.In(t).Get("/api/v1/me").Want(401)
		s.In(t).Get("/tools").Want(303)
		token := s.In(t).Post("/api/v1/tokens", `{"automation": "agent", "tools": ["*"]}`).Want(201).Text("data.token")
		stranger.In(t).With("Cookie", cookie.Name+"="+token).Get("/tools").Want(303)
	})
	t.Run("signing in leads to no other site", func(t *testing.T) {
		for next, want := range map[string]string{"/history?status=failed": "/history?status=failed", "//other.example": "/", `/\other.example`: "/", "https://other.example": "/", "/\t/other.example": "/"} {
			if got := stranger.In(t).Post("/sign-in?next="+url.QueryEscape(next), login).Want(303).Header.Get("Location"); got != want {
				t.Errorf("next=%q leads to %q", next, got)
			}
		}
	})
	t.Run("a bad form is refused", func(t *testing.T) {
		dana.In(t).Post("/tokens", "do=other").Want(400)
		dana.In(t).Post("/tokens", "%zz").Want(400)
		stranger.In(t).Post("/sign-in", "email=dana%40example.com&password=wrong-guess").Want(401).Lacks("wrong-guess")
	})
	t.Run("signing out ends the session on the server", func(t *testing.T) {
		dana.In(t).Get("/sign-out").Want(303)
		dana.In(t).Get("/tools").Want(200)
		dana.In(t).Post("/sign-out", "").Want(303)
		dana.In(t).Get("/tools").Want(303)
	})
}

func TestBehindHTTPS(t *testing.T) {
	t.Parallel()
	s := rig.Serve(t, rig.Options{Args: []string{"--public-url", "https://errand.example"}})
	// The proxy has put its own target into Host.
	proxied := s.As("").With("Content-Type", formType).With("Origin", "https://errand.example")
	cookie := sessionOf(t, proxied.Post(recoveryPath(t, s), login))
	if !cookie.Secure || !strings.HasPrefix(cookie.Name, "__Host-") {
		t.Errorf("the cookie is %+v", cookie)
	}
	proxied.With("Host", "errand.example").With("Cookie", cookie.Name+"="+cookie.Value).Get("/tools").Want(200)
}

func TestTheLinkOfDevSignsInOnce(t *testing.T) {
	t.Parallel()
	s := rig.Dev(t, rig.Options{Files: rig.Files{"errand.yaml": "project: shop\n"}})
	link := found(t, `/enter/\w+`, s.Logs())
	preview := s.Visitor()
	preview.Open(link).Shows(200)
	preview.Open("/tools").Shows(200, "<h1>Sign in</h1>")
	s.Visitor().Open(link).Submit("Continue").Follow().Shows(200, "<h1>Tools</h1>")
	preview.Open(link).Shows(404, "was used already")
}
