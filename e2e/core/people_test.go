package core

import (
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestPeopleAndTheirTokens(t *testing.T) {
	onBothStores(t, "serve", func(_ *testing.T, w *world) {
		w.part("an admin's tokens go with them", adminsTokensGo)
		w.part("one invite for an address", oneInvite)
		w.part("no workspace captures an address", noCapture)
		w.part("a workspace of one's own stops no reset", resetLocksOtherWorkspaces)
		w.part("a session outlives one workspace", sessionOutlivesWorkspace)
		w.part("whom an automation acts for", actingFor)
		w.part("groups", groups)
	})
}

func invite(by rig.Client, email, role string) string {
	return by.Post(v1+"/invites", rig.Object{"email": email, "role": role}).Want(201).Text("data.code")
}

func accept(c rig.Client, code, password string) *rig.Response {
	return c.Post(v1+"/invites/accept", rig.Object{"code": code, "password": password})
}

func signedIn(w *world, answer *rig.Response) rig.Client { return w.As(answer.Text("data.token")) }

func emailOf(c rig.Client) string { return c.Get(v1 + "/me").Want(200).Text("data.name") }

// ownWorkspace has a person make a workspace, and returns them in it.
func ownWorkspace(person rig.Client) rig.Client {
	return person.With("X-Workspace",
		person.Post(v1+"/workspaces", rig.Object{"name": fresh("own")}).Want(201).Text("data.id"))
}

func adminsTokensGo(_ *testing.T, w *world) {
	admin, heir := w.person("admin"), w.person("admin")
	path := v1 + "/people/" + emailOf(admin)
	app, _ := automation(admin, fresh("app"), `"tools":["*"],"guests":true`)
	kept, keptToken := automation(admin, fresh("kept"), `"tools":["*"]`)
	keptID := keptToken.Text("data.id")
	guests := []rig.Client{
		signedIn(w, app.Post(v1+"/guests/u1/tokens", nil).Want(201)), signedIn(w,
			admin.Post(v1+"/guests/u1/tokens", nil).Want(201)),
	}
	for _, c := range append(guests, app) {
		c.Get(v1 + "/me").Want(200)
	}
	patch(admin, path, rig.Object{"role": "member", "keepTokens": []string{keptID}}).Want(403)
	patch(heir, path, `{"role":"member","keepTokens":["tok_mistyped"]}`).Want(400)
	heir.Get(path+"/tokens").Want(200, "data.#", 2)
	heir.CLI("people", "role", emailOf(admin), "member", "--keep-token", keptID).Want(0,
		"This revokes the token of app").Lacks(keptID)
	for _, c := range append(guests, app) {
		c.Get(v1 + "/me").Want(401)
	}
	kept.Run("shop.admins_only", nil).Want(200)
	w.CLI("token", "list").Want(0, "MADE BY", emailOf(admin))

	// A kept token is its keeper's from then on.
	remove(w.Client, path).Want(200)
	kept.Get(v1 + "/me").Want(200)
	second, secondToken := automation(heir, fresh("second"), `"tools":["*"]`)
	remove(w.Client, v1+"/people/"+emailOf(heir)+"?keepTokens="+secondToken.Text("data.id")).Want(200)
	kept.Get(v1 + "/me").Want(401)
	second.Get(v1 + "/me").Want(200)
}

func oneInvite(_ *testing.T, w *world) {
	const email = "twice@example.test"
	first, second := invite(w.Client, email, "admin"), invite(w.Client, "Twice@example.test", "member")
	accept(w.As(""), second, password).Want(201)
	remove(w.Client, v1+"/people/"+email).Want(200)
	accept(w.As(""), first, password).Want(404)
}

func noCapture(t *testing.T, w *world) {
	const email, stolen = "cfo@example.test", "the squatter's password"
	squatter := signedIn(w, accept(w.As(""), invite(ownWorkspace(w.person("member")), email, "member"), stolen).Want(201))
	// Neither another tenant nor the first workspace is kept from inviting the real person.
	tenant := signedIn(w, accept(w.As(""), invite(ownWorkspace(w.person("member")), email, "member"), password).Want(201))
	cfo := signedIn(w, accept(w.As(""), invite(w.Client, email, "admin"), password).Want(201))
	if idOf(cfo) != idOf(tenant) || idOf(cfo) == idOf(squatter) {
		t.Fatal("the password did not decide whose account joined")
	}
	signedIn(w, login(w, email, password).Want(200)).With("X-Workspace", "default").Get(v1 + "/people").Want(200)
	for _, c := range []rig.Client{squatter, signedIn(w, login(w, email, stolen).Want(200))} {
		c.With("X-Workspace", "default").Get(v1 + "/me").Want(404)
	}
	squatter.Do(http.MethodPut, v1+"/me/password", rig.Object{"current": password, "password": "another one"}).Want(400)
	// The first workspace's people have their addresses to themselves.
	accept(w.As(""), invite(ownWorkspace(w.person("member")), email, "member"), "a third password").Want(401)
	w.CLI("recover", email, "--data", w.DataDir).Want(1, "Several accounts", idOf(cfo))
	w.CLI("recover", idOf(cfo), "--data", w.DataDir).Want(0, "/reset/")
}

func resetLocksOtherWorkspaces(_ *testing.T, w *world) {
	member := w.person("member")
	email, host := emailOf(member), ownWorkspace(w.person("member"))
	own := ownWorkspace(member).Get(v1 + "/me").Text("data.workspace.id")
	hosts := host.Get(v1 + "/me").Text("data.workspace.id")
	accept(member, invite(host, email, "member"), "").Want(201)
	host.Post(v1+"/people/"+email+"/reset-link", nil).Want(403)

	reset := func(code string) rig.Client {
		return signedIn(w,
			w.As("").Post(v1+"/password-resets", rig.Object{"code": code, "password": "a new password"}).Want(200))
	}
	member = reset(w.person("admin").Post(v1+"/people/"+email+"/reset-link", nil).Want(201).Text("data.code"))
	member.Run("shop.get", nil).Want(200)
	for _, workspace := range []string{own, hosts} {
		member.With("X-Workspace", workspace).Get(v1+"/me").Want(404).Mentions("error.message", "new invite")
	}
	accept(member, invite(host, email, "member"), "").Want(201)
	member.With("X-Workspace", hosts).Get(v1 + "/me").Want(200)
	member = reset(filepath.Base(strings.TrimSpace(w.CLI("recover", email, "--data", w.DataDir).Want(0).Stdout)))
	member.With("X-Workspace", own).Get(v1+"/me").Want(200, "data.workspace.role", "owner")
}

func sessionOutlivesWorkspace(_ *testing.T, w *world) {
	member := w.person("member")
	there := ownWorkspace(member)
	remove(w.Client, v1+"/people/"+emailOf(member)).Want(200)
	there.Get(v1 + "/me").Want(200)
	member.Get(v1+"/workspaces").Want(200, "data.#.role", `["owner"]`)
	member.With("X-Workspace", "default").Get(v1 + "/me").Want(404)
}

func actingFor(t *testing.T, w *world) {
	ada, bob := w.person("member"), w.person("member")
	hers, _ := automation(ada, "cursor", `"tools":["*"]`)
	hers.With("Errand-User", "owner@localhost").Run("shop.gated", `{"id":"claimed"}`).Want(403)
	hers.With("Errand-User", emailOf(ada)).Get(v1+"/me").Want(200, "data.user", emailOf(ada))
	if his, _ := automation(bob, "cursor", `"tools":["*"]`); idOf(his) == idOf(hers) {
		t.Fatal("two people's agents of one name are one automation")
	}

	teams, _ := automation(w.Client, "concierge", `"tools":["*"]`)
	forAda := teams.With("Errand-User", emailOf(ada))
	forAda.Get(v1+"/me").Want(200, "data.userClaimed", true)
	connect(ada, "mine", "ada")
	ada.Post(instances+"/mine/consents", `{"automation":"concierge","tool":"list_channels"}`).Want(201)
	forAda.Get(v1+"/me").Want(200, "data.userClaimed", rig.Absent{})
}

func groups(_ *testing.T, w *world) {
	member := w.person("member")
	agent, _ := automation(member, "helper", `"tools":["*"]`)
	asker := w.person("member")
	w.apply("--publish", "allow: [admin, approver@example.test]", "allow: [group:Finance]",
		"approvers: [approver@example.test]", "approvers: [group:finance]").Want(0)
	waiting := ask(asker, "shop.gated", `{"id":"grouped"}`)
	wantAccess := func(run, read int) {
		member.Run("shop.admins_only", nil).Want(run)
		agent.Run("shop.admins_only", nil).Want(run)
		member.Get(waiting).Want(read)
	}
	wantAccess(403, 404)
	w.Do(http.MethodPut, v1+"/groups/finance", `{"members":["nobody"]}`).Want(400).Mentions("error.message", "nobody")
	email := emailOf(member)
	w.CLI("group", "set", "Finance", strings.ToUpper(email), email, "later@example.test").Want(0)
	w.Get(v1+"/groups/finance").Want(200, "data.members", []string{"later@example.test", email})
	wantAccess(200, 200)
	agent.Post(waiting+"/approve", nil).Want(404)
	w.CLI("group", "set", "finance", "later@example.test").Want(0)
	wantAccess(403, 404)

	later := w.join("later@example.test", "member")
	later.Post(waiting+"/approve", nil).Want(200, "data.status", "succeeded")
	remove(w.Client, v1+"/people/later@example.test").Want(200)
	w.Get(v1+"/groups").Want(200, "data", `[{"name":"finance","members":[]}]`)
	w.CLI("group", "remove", "finance").Want(0)
	w.Get(v1+"/audit").Want(200).Mentions("data.#.detail", "-"+email)
}

func TestTheOwnersFileFollowsTheOwner(t *testing.T) {
	t.Parallel()
	w := openWorld(t, "serve", nil)
	local := rig.Command{Args: []string{"whoami"}, Env: []string{"ERRAND_DATA=" + w.DataDir}}
	second := w.join("second@example.test", "owner")
	third := w.join("third@example.test", "owner")
	patch(second, v1+"/people/owner@localhost", `{"role":"member"}`).Want(200)
	local.Run(t).Want(0, "second@example.test")
	w.Get(v1 + "/me").Want(401) // a copy of the old file
	remove(third, v1+"/people/second@example.test").Want(200)
	local.Run(t).Want(0, "third@example.test")
	w.Restart()
	local.Run(t).Want(0, "third@example.test")
}

func TestEveryStartOffersTheFirstPassword(t *testing.T) {
	t.Parallel()
	s := rig.Serve(t, rig.Options{})
	links := func() []string { return regexp.MustCompile(`/reset/\w+`).FindAllString(s.Logs(), -1) }
	s.Restart()
	if len(links()) != 2 {
		t.Fatalf("two starts without a password gave the links %q", links())
	}
	s.As("").Post(v1+"/password-resets", rig.Object{"code": filepath.Base(links()[1]), "password": password}).Want(200)
	s.Restart()
	if len(links()) != 2 {
		t.Fatal("a start printed a link though the owner has a password")
	}
}

func TestRateLimitsCannotBeMultiplied(t *testing.T) {
	t.Parallel()
	// At this rate a caller and a pool each have one call, and nothing comes back during the test.
	w := newWorld(t, "--rate-limit", "0.0001")
	claimant := w.agent(`"tools":["*"]`)
	claimant.With("Errand-User", "owner@localhost").Run("shop.get", nil).Want(200)
	member := w.person("member")
	claimant.With("Errand-User", idOf(member)).Run("shop.get", nil).Want(429)

	statuses := map[int]int{}
	for range 3 {
		agent, _ := automation(member, fresh("agent"), `"tools":["*"]`)
		statuses[agent.Run("shop.get", nil).Status]++
	}
	if statuses[429] == 0 {
		t.Fatalf("a member's new agents each had a limit of their own: %v", statuses)
	}

	guest := signedIn(w, w.Post(v1+"/guests/u1/tokens", nil).Want(201))
	connect(guest, "mine", "guest")
	for range 29 {
		patch(guest, instances+"/mine", `{"enabled":true}`).Want(200)
	}
	patch(guest, instances+"/mine", `{"enabled":true}`).Want(429).Mentions("error.message", "Too many changes")
	guest.Run("mine.list_channels", nil).Want(200)
}
