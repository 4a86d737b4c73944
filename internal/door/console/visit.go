package console

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/door"
	"github.com/errand-run/errand/internal/tool"
)

// visit is one request for a page.
type visit struct {
	*door.Services
	console *console
	ctx     context.Context
	w       http.ResponseWriter
	r       *http.Request
	memory  *budget.Lease
	// caller is nil unless someone is signed in.
	caller *access.Caller
	// inside is true on a page that needs a sign-in, which has the menus around it.
	inside bool
	// form is what was posted, and problem is why it was turned down.
	form url.Values
	// upload is the file that was posted with it, if any.
	upload  *upload
	problem *tool.Error
	status  int
}

func (v *visit) path(name string) string  { return v.r.PathValue(name) }
func (v *visit) query(name string) string { return strings.TrimSpace(v.r.URL.Query().Get(name)) }

// field is a posted value without the spaces that pasting leaves around it.
func (v *visit) field(name string) string { return strings.TrimSpace(v.form.Get(name)) }

// act runs the action that a form names. If it is refused, the page is shown again with the reason and what was typed.
func (v *visit) act(do actions, show handler) error {
	limit := int64(1 << 20)
	if v.inside {
		limit = tool.MaxRequestBytes
	}
	body, err := door.ReadBody(v.w, v.r, limit, v.memory)
	if err != nil {
		return err
	}
	v.form, v.upload, err = parseForm(v.r.Header.Get("Content-Type"), body)
	action := do[v.form.Get("do")]
	if err != nil || action == nil {
		return tool.InvalidField("", "This page has no such form. Load it again.")
	}
	if v.inside {
		err = v.Access.AdmitChange(v.caller)
	}
	if err == nil {
		err = action(v)
	}
	if err != nil {
		v.refuse(err)
		return show(v)
	}
	return nil
}

// refuse has the next page that is rendered show the error.
func (v *visit) refuse(err error) { v.problem, v.status = v.Fault(v.w, v.r, err) }

// fail answers with a page that holds only the error.
func (v *visit) fail(err error) {
	v.refuse(err)
	fault := v.problem
	v.problem = nil
	titles := map[int]string{http.StatusNotFound: "Not found", http.StatusForbidden: "Not allowed", http.StatusConflict: "No longer possible"}
	if v.render("error", cmp.Or(titles[v.status], "That did not work"), fault) != nil {
		http.Error(v.w, fault.Message, v.status)
	}
}

// sentByScript reports whether a page's script sent the form, and will itself go where the answer leads.
func (v *visit) sentByScript() bool { return v.r.Header.Get("Errand-Form") != "" }

func (v *visit) redirect(to string) error {
	if v.sentByScript() {
		v.w.Header().Set("Errand-Location", to)
		v.w.WriteHeader(http.StatusNoContent)
		return nil
	}
	http.Redirect(v.w, v.r, to, http.StatusSeeOther)
	return nil
}

// done goes to a page, which says once what was done.
func (v *visit) done(to, message string) error { return v.leaveNote(to, "good", message) }

// doneBut is done for an action that worked, yet leaves something wrong.
func (v *visit) doneBut(to, message string) error { return v.leaveNote(to, "warn", message) }

func (v *visit) leaveNote(to, tone, message string) error {
	note := tone + " " + tool.Cut(message, 2000)
	v.setCookie(noteCookie, base64.RawURLEncoding.EncodeToString([]byte(note)), time.Now().Add(time.Minute))
	return v.redirect(to)
}

// stay is done for an action that leads back to its own page, unless err is set.
func (v *visit) stay(err error, message string) error {
	if err != nil {
		return err
	}
	return v.done(v.r.URL.RequestURI(), message)
}

// takeNote leaves the note alone for a page's own updates, since nobody would read it there.
func (v *visit) takeNote() (tone, message string) {
	note, _ := base64.RawURLEncoding.DecodeString(v.cookie(noteCookie))
	if len(note) == 0 || v.inBackground() {
		return "", ""
	}
	v.dropCookie(noteCookie)
	tone, message, _ = strings.Cut(string(note), " ")
	return tone, message
}
