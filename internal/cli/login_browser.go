package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/errand-run/errand/internal/access"
)

// signInByBrowser has a person sign in to the console, which hands back a code: to a port on this machine,
// or on its page to be pasted here.
func signInByBrowser(c *client) (session answer[access.Session], err error) {
	listener, err := new(net.ListenConfig).Listen(c.ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return session, err
	}
	verifier := oauth2.GenerateVerifier()
	challenge := oauth2.S256ChallengeFromVerifier(verifier)
	exchange := func(code string) (answer[access.Session], error) {
		return call[access.Session](c, http.MethodPost, "/login/terminal",
			access.TerminalLogin{Code: code, Verifier: verifier})
	}
	sessions, pasted := make(chan answer[access.Session], 1), make(chan string, 1)
	// Any web page can reach this port, so a code that fails here ends nothing.
	receive := func(w http.ResponseWriter, r *http.Request) {
		session, err := exchange(r.URL.Query().Get("code"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		fmt.Fprintln(w, "Your terminal is signed in. You can close this page.")
		select {
		case sessions <- session:
		default:
		}
	}
	web := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(receive)}
	go func() { _ = web.Serve(listener) }() // it ends with Shutdown
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), time.Second)
		defer cancel()
		_ = web.Shutdown(ctx) // the browser has its page, or is gone
	}()
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			if code := strings.TrimSpace(lines.Text()); code != "" {
				pasted <- code
				return
			}
		}
	}()

	_, port, _ := net.SplitHostPort(listener.Addr().String())
	c.note("Open this page to sign in. If it shows a code, paste that here.")
	c.note("%s", withQuery(c.URL+"/sign-in/terminal", "challenge", challenge, "port", port))
	select {
	case session = <-sessions:
		return session, nil
	case code := <-pasted:
		return exchange(code)
	case <-time.After(10 * time.Minute):
		return session, refused(errors.New("nobody signed in within 10 minutes; run the command again"))
	case <-c.ctx.Done():
		return session, c.ctx.Err()
	}
}
