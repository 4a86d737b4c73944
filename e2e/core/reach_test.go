package core

import (
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestWhatWasStoredStaysWithinTodaysRights(t *testing.T) {
	t.Parallel()
	w := openWorld(t, "serve", nil)
	w.part("a token reads only its environments", readsOnlyItsEnvironments)
	w.part("a result ends with its consent", resultEndsWithItsConsent)
	w.part("a script for a missing connection is private", scriptForAMissingConnection)
	w.part("an application's names are its guests'", namesAreItsGuests)
}

func readsOnlyItsEnvironments(_ *testing.T, w *world) {
	w.CLI("env", "create", "staging").Want(0)
	inMain, _ := automation(w.Client, "both", `"tools":["*"]`)
	inStaging, _ := automation(w.Client, "both", `"tools":["*"],"environments":["staging"]`)
	done := keyed(inMain, "k").Post(v1+"/executions", `{"tool":"shop.get","input":{"do":"attachment"},"files":true}`).Want(200)
	id, file := done.Text("data.id"), v1+"/files/"+done.Text("data.output.body.file")
	waiting := inMain.Run("shop.gated", `{"id":"x"}`).Want(202).Text("data.id")
	inStaging.Post(v1+"/executions", `{"tool":"shop.nothing","environment":"staging"}`).Want(404)

	inMain.Get(file).Want(200)
	inMain.Get(v1+"/executions?idempotencyKey=k").Want(200, "data.#", 1)
	for _, path := range []string{execution(id), execution(id) + "/output", file} {
		inStaging.Get(path).Want(404)
	}
	inStaging.Post(execution(waiting)+"/cancel", nil).Want(404)
	inStaging.Get(v1+"/executions?idempotencyKey=k").Want(200, "data.#", 0)
	inStaging.Get(v1+"/files").Want(200, "data.#", 0)
	inStaging.Get(v1+"/executions").Want(200, "data.#.tool", `["shop.nothing"]`)
}

func resultEndsWithItsConsent(_ *testing.T, w *world) {
	member := w.person("member")
	connect(member, "mine", "privateaccount")
	helper, _ := automation(w.Client, "helper", `"tools":["mine.*"]`)
	helper = helper.With("Errand-User", idOf(member))
	grant := func(tool string) string {
		return member.Post(instances+"/mine/consents", rig.Object{"automation": "helper", "tool": tool}).Want(201).Text("data.id")
	}
	script := func() *rig.Response {
		return keyed(helper, "script").Post(v1+"/scripts", rig.Object{"code": `return tools.call("mine.list_channels", {})`})
	}
	grant("list_users")
	consent := grant("list_channels")
	direct := keyed(helper, "direct").Run("mine.list_channels", nil).Want(200).Text("data.id")
	scripted := script().Want(200, "data.output.account", "privateaccount").Text("data.id")

	remove(member, instances+"/mine/consents/"+consent).Want(200)
	for _, id := range []string{direct, scripted} {
		helper.Get(execution(id)).Want(200, "data.status", "succeeded", "data.private", true).Lacks("privateaccount")
		helper.Get(execution(id) + "/output").Want(404)
	}
	keyed(helper, "direct").Run("mine.list_channels", nil).Want(403).Lacks("privateaccount")
	script().Want(403).Lacks("privateaccount")
	member.Get(execution(direct)).Want(200, "data.output.account", "privateaccount")

	grant("*")
	script().Want(200, "data.id", scripted, "data.output.account", "privateaccount")
}

func scriptForAMissingConnection(_ *testing.T, w *world) {
	member := w.person("member")
	for _, name := range []string{"diary.send_message", "diary_send_message"} {
		id := member.Post(v1+"/scripts", rig.Object{"code": `await tools.call("` + name + `", {text: "dear-diary"})`}).
			Want(200, "data.status", "failed").Text("data.id")
		member.Get(execution(id)).Want(200).Mentions("data", "dear-diary")
		w.Get(execution(id)).Want(200, "data.private", true)
	}
	w.Get(v1 + "/executions").Want(200).Lacks("dear-diary")
	w.Get(v1 + "/events").Want(200).Lacks("dear-diary")
}

func namesAreItsGuests(_ *testing.T, w *world) {
	const address = "both@example.test"
	member := w.join(address, "member")
	connect(member, "mail", "staff")
	app, _ := automation(w.Client, "app", `"tools":["mail.*"],"guests":true`)
	member.Post(instances+"/mail/consents", `{"automation":"app","tool":"*"}`).Want(201)
	read := func(user string) *rig.Response { return app.With("Errand-User", user).Run("mail.list_channels", nil) }

	read(address).Want(404).Mentions("error.message", "by the id")
	connect(w.As(app.Post(v1+"/guests/"+address+"/tokens", nil).Want(201).Text("data.token")), "mail", "customer")
	read(address).Want(200, "data.output.account", "customer")
	remove(app, v1+"/guests/"+address).Want(200)
	read(address).Want(404)

	app.Post(v1+"/guests/"+idOf(member)+"/tokens", nil).Want(400)
	read(idOf(member)).Want(200, "data.output.account", "staff")
}
