package console

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/door"
	"github.com/errand-run/errand/internal/sso"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// mountSignOn adds the way to the identity provider and back, and the page that signs a terminal in.
func (c *console) mountSignOn() {
	c.public("/sso/start", beginSignOn, nil)
	c.public("/sso/callback", finishSignOn, nil)
	c.public("/sign-in/terminal", showTerminal, actions{"send": signInTerminal, "show": signInTerminal})
}

// attemptCookie has one name for each sign-in, so that two tabs do not spoil each other's.
func attemptCookie(state string) string { return "sso-" + store.Digest(state)[:8] }

func beginSignOn(v *visit) error {
	const mostNextBytes = 2800 // a cookie holds 4 KiB
	next := ownPath(v.query("next"))
	if len(next) > mostNextBytes { // they sign in, and then open that page again
		next = "/"
	}
	if !strings.EqualFold(v.r.Host, v.console.address.Host) && v.query("moved") == "" {
		// The provider returns to the public address, where a cookie of this host would be missing.
		return v.redirect(v.Access.URL("/sso/start?moved=yes&next=" + url.QueryEscape(next)))
	}
	attempt := sso.NewAttempt()
	address, err := v.Access.BeginSignOn(v.ctx, attempt)
	if err != nil {
		return v.signInAgain(err, next)
	}
	value := string(attempt) + "." + base64.RawURLEncoding.EncodeToString([]byte(next))
	v.setCookie(attemptCookie(attempt.State()), value, time.Now().Add(15*time.Minute))
	return v.redirect(address)
}

func finishSignOn(v *visit) error {
	cookie := attemptCookie(v.query("state"))
	secret, encoded, _ := strings.Cut(v.cookie(cookie), ".")
	decoded, _ := base64.RawURLEncoding.DecodeString(encoded) // anything else leads to the start page
	next := ownPath(string(decoded))
	v.dropCookie(cookie)
	back := access.SignOn{Attempt: sso.Attempt(secret), Answer: v.r.URL.Query(), Address: door.Address(v.r)}
	if code, isInvite := strings.CutPrefix(next, "/invite/"); isInvite {
		back.InviteCode = code
	}
	session, err := v.Access.FinishSignOn(v.ctx, back)
	if err != nil {
		return v.signInAgain(err, next)
	}
	if back.InviteCode != "" {
		if _, err := v.Access.InviteByCode(v.ctx, back.InviteCode); err != nil { // it was used just now
			next = "/"
		}
	}
	return v.keep(session, next)
}

// signInAgain shows the sign-in page with the reason why the last try failed.
func (v *visit) signInAgain(why error, next string) error {
	v.refuse(why)
	return v.renderSignIn(next)
}

func (v *visit) renderSignIn(next string) error {
	return v.render("sign-in", "Sign in", struct {
		access.Methods
		Next string
	}{v.Access.Methods(), next})
}

func showTerminal(v *visit) error {
	if v.caller == nil {
		return v.askToSignIn()
	}
	v.letFormsLeave()
	return v.render("terminal", "Sign in a terminal", (*once)(nil))
}

// signInTerminal sends a code to the port on which the terminal listens, or shows it if that is on another machine.
func signInTerminal(v *visit) error {
	if v.caller == nil {
		return v.askToSignIn()
	}
	port, err := strconv.ParseUint(v.query("port"), 10, 16)
	if err != nil || v.query("challenge") == "" {
		return tool.InvalidField("", "This address is not whole. Copy all of it from the terminal.")
	}
	code, err := v.Access.TerminalCode(v.ctx, v.caller, v.query("challenge"))
	if err != nil {
		return err
	}
	if v.field("do") == "send" {
		return v.redirect(fmt.Sprintf("http://127.0.0.1:%d/?code=%s", port, code))
	}
	return v.render("terminal", "Sign in a terminal", &once{
		Title: "Paste this into your terminal", Advice: "Whoever asks you for it wants to sign in as you. Give it to nobody.",
		Snippets: []snippet{{"Code", code}},
	})
}
