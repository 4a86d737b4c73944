package core

import (
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

// browserOf signs a person in to the console.
func browserOf(w *world, email string) rig.Visitor {
	browser := w.Visitor()
	browser.Open("/sign-in").Submit("password", "email", email, "password", password).Follow().Shows(200, "Tools")
	return browser
}

func TestPeoplePages(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	browser := browserOf(w, emailOf(w.person("owner")))

	w.part("a leaving admin's tokens are listed first", func(_ *testing.T, w *world) {
		admin := w.person("admin")
		email := emailOf(admin)
		lost, lostToken := automation(admin, "twin", `"tools":["*"]`)
		kept, keptToken := automation(admin, "twin", `"tools":["*"]`)
		ids := []string{lostToken.Text("data.id"), keptToken.Text("data.id")}
		browser.Open("/tokens").Shows(200, append(ids, "Made by "+email)...)
		review := browser.Open("/people").Submit("Remove "+email, "do", "remove").Shows(200, ids...)
		lost.Get(v1 + "/me").Want(200)
		review.Submit("reviewed", "do", "remove", "keep", ids[1]).Follow().Shows(200, "The person is removed.")
		lost.Get(v1 + "/me").Want(401)
		kept.Get(v1 + "/me").Want(200)
	})
	w.part("guests of one name", func(_ *testing.T, w *world) {
		for _, name := range []string{"first-app", "second-app"} {
			app, _ := automation(w.Client, name, `"guests":true`)
			app.Post(v1+"/guests/u1/tokens", nil).Want(201)
		}
		browser.Open("/people/guests").Shows(200, "u1 of first-app", "u1 of second-app")
	})
	w.part("groups", func(_ *testing.T, w *world) {
		create := func(members string) rig.Page {
			return browser.Open("/people/groups").Submit("Make the group", "do", "create", "name", "legal", "members",
				members).Follow()
		}
		create("a@example.test\r\noops").Shows(400, "a@example.test\r\noops")
		create("a@example.test\r\n\r\nb@example.test").Shows(200, "group:legal")
		create("c@example.test").Shows(409)
		w.Get(v1+"/groups/legal").Want(200, "data.members", `["a@example.test","b@example.test"]`)
	})
	w.part("no dead ends", func(_ *testing.T, w *world) {
		const signIn = `href="/sign-in`
		admin := w.person("admin")
		code := invite(admin, "friend@example.test", "member")
		patch(w.Client, v1+"/people/"+emailOf(admin), `{"role":"member"}`).Want(200)
		w.Visitor().Open("/invite/"+code).Shows(403, "may no longer grant", signIn).Lacks("password")
		w.Get(v1 + "/invites").Want(200).Lacks("friend@")
		for _, page := range []string{"/invite/", "/reset/", "/enter/"} {
			w.Visitor().Open(page+"used").Shows(404, signIn)
			browser.Open(page+"used").Shows(404, "Go to default")
		}
		browser.Open("/tools?workspace=wsp_other").Shows(404, "Go to default", signIn)
	})
}
