package console

import (
	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/door"
	"github.com/errand-run/errand/internal/tool"
)

// mountEntrances adds the ways to get a session. Opening a link changes nothing, since mail scanners and chat previews open them too.
func (c *console) mountEntrances() {
	c.public("/sign-in", showSignIn, actions{"": func(v *visit) error {
		return v.begin(v.Access.SignIn(v.ctx, access.Login{Email: v.field("email"), Password: v.form.Get("password")}, door.Address(v.r)))
	}})
	c.mountSignOn()
	c.mountAuthorize()
	c.public("/sign-out", func(v *visit) error { return v.redirect("/") }, actions{"": signOut})
	c.public("/enter/{code}", showEntrance, actions{"": func(v *visit) error {
		return v.begin(v.Access.Enter(v.ctx, v.path("code")))
	}})
	c.public("/reset/{code}", showReset, actions{"": func(v *visit) error { return v.begin(v.Access.Reset(v.ctx, v.redemption())) }})
	c.public("/invite/{code}", showInvite, actions{"": func(v *visit) error {
		return v.begin(v.Access.AcceptInvite(v.ctx, v.caller, v.redemption(), door.Address(v.r)))
	}})
}

func (v *visit) redemption() access.Redemption {
	return access.Redemption{Code: v.path("code"), Password: v.form.Get("password")}
}

func signOut(v *visit) error {
	v.dropCookie(sessionCookie)
	v.dropCookie(workspaceCookie)
	if v.caller != nil {
		if err := v.Access.SignOut(v.ctx, v.caller); err != nil {
			v.fail(err)
			return nil
		}
	}
	return v.done("/sign-in", "You are signed out.")
}

func showSignIn(v *visit) error { return v.renderSignIn(ownPath(v.query("next"))) }

func showReset(v *visit) error {
	offer, err := v.Access.ResetByCode(v.ctx, v.path("code"))
	if err != nil {
		return v.deadLink(err)
	}
	if !offer.SetsPassword {
		return v.render("reset", "Sign in", offer)
	}
	return v.render("reset", "Choose a password", offer)
}

func showInvite(v *visit) error {
	invite, err := v.Access.InviteByCode(v.ctx, v.path("code"))
	if err != nil {
		return v.deadLink(err)
	}
	return v.render("invite", "Join "+invite.Workspace, struct {
		access.Invite
		access.Methods
	}{invite, v.Access.Methods()})
}

func showEntrance(v *visit) error {
	if err := v.Access.CheckEntrance(v.ctx, v.path("code")); err != nil {
		return v.deadLink(err)
	}
	return v.render("enter", "Open the console", nil)
}

func (v *visit) deadLink(err error) error {
	if !tool.HasCode(err, tool.CodeNotFound) && !tool.HasCode(err, tool.CodeForbidden) {
		return err
	}
	return v.showWayOn("This link no longer works", err, "/")
}

// showWayOn says why someone cannot get in, and offers their own workspace or a sign-in that leads to next.
func (v *visit) showWayOn(title string, why error, next string) error {
	fault, status := v.Fault(v.w, v.r, why)
	v.status, v.problem = status, nil
	return v.render("dead-end", title, struct{ Message, Next string }{fault.Message, next})
}
