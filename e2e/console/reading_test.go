package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestTheInboxStartsWithTheOldest(t *testing.T) {
	t.Parallel()
	s := openShop(t, "")
	var ids []string
	for i := range 60 {
		ids = append(ids, s.askToPost(fmt.Sprint("Request ", i)))
	}
	first := s.dana.Open("/approvals").Shows(200, ids[:50]...).Lacks(`id="call-` + ids[50])
	s.dana.Open(found(t, `href="([^"]+)">Next page`, first.Body)).Shows(200, ids[50:]...).Lacks(`id="call-` + ids[49])
}

func TestAnInputReadsAsItWasWritten(t *testing.T) {
	t.Parallel()
	s := openShop(t, "")
	const text = "Thanks ❤\ufe0f 👩\u200d💻 می\u200cخواهم"
	s.dana.Open("/approvals/"+s.askToPost(text)).Shows(200, text).Lacks("<mark>")
	nested := s.agent.Run("chat.send_message", `{"channel": "C0123456789", "text": "Rows", "blocks": [{"rows": [[1, 2], [3]]}]}`)
	s.dana.Open("/approvals/"+nested.Want(202).Text("data.id")).Shows(200, "[1,2]", "[3]")
}

func TestTheDraftShowsItsCodeAndItsNewTools(t *testing.T) {
	t.Parallel()
	s := openShop(t, "")
	s.Write(rig.Files{"total.js": strings.Replace(total, "Number(price) *", "Number(price) /", 1)})
	s.apply("eu")
	s.dana.Open("/projects/shop/main").Shows(200, "Number(price) * quantity", "Number(price) / quantity").Lacks("differs")
	s.CLI("diff").Want(0, "-  return", "+  return")

	s.Write(rig.Files{"errand.yaml": "project: shop\nsecrets: {key: {}}\napiTools:\n" +
		"  wipe: {method: DELETE, url: 'https://api.shop.example/all', headers: {X-Key: '{key}'}, secrets: {key: key}}\n"})
	s.CLI("apply").Want(0)
	s.dana.Open("/projects/shop/main").Shows(200, "wipe", "DELETE", "https://api.shop.example/all", "secrets.key")
}

func TestAnErrorPageLeadsOn(t *testing.T) {
	t.Parallel()
	s := openShop(t, "")
	s.Visitor().Open("/connect/used").Shows(404, "Go to the sign-in")
	s.agent.Run("gone.list", nil).Want(404)
	s.agent.Run("shop.totl", nil).Want(404)
	s.dana.Open("/history").Shows(200, "No connection or project of that name", "The Tools page").Lacks("Connector instance", "errand tools")
}

func TestRunningTheSameWriteAgainIsAChoice(t *testing.T) {
	t.Parallel()
	s := openShop(t, "")
	s.Do(http.MethodPatch, instances+"/chat/tools/send_message", `{"requiresApproval": false}`).Want(200)
	send := func(page rig.Page, text string, wantSent int, more ...string) rig.Page {
		t.Helper()
		fields := append([]string{"do", "run", "input.channel", "C0123456789", "input.text", text}, more...)
		page = page.Submit("Run", fields...).Shows(200, "Succeeded")
		if s.sentCount() != wantSent {
			t.Fatalf("%d messages were sent, want %d", s.sentCount(), wantSent)
		}
		return page
	}
	page := send(s.dana.Open("/tools/chat.send_message"), "Hello", 1)
	page = send(page, "Hello", 1).Shows(200, "was not sent again")
	page = send(page, "Hello", 2, "do", "run-again", "next-key", found(t, `name="next-key" value="(\w+)"`, page.Body))
	send(send(page.Lacks("run-again"), "Hello", 2), "Goodbye", 3)
}

func TestRunUsesTheEnvironmentThatIsChosen(t *testing.T) {
	t.Parallel()
	s := openShop(t, "")
	s.Post("/api/v1/projects/shop/environments", `{"alias": "staging"}`).Want(201)
	run := func(version string) rig.Page {
		return s.dana.Open("/tools/shop.total").
			Submit("Run", "do", "run", "input.price", "7", "input.quantity", "1", "environment", "staging", "version", version)
	}
	run("").Shows(404, "nothing is published in staging", `value="7"`).Lacks("errand publish")
	s.Get("/api/v1/executions?status=succeeded").Want(200, "data.#", 0)
	run("draft").Shows(200, "Succeeded", "Run the draft in staging")
	s.Get("/api/v1/executions").Want(200, "data.0.environment", "staging", "data.0.version", "draft")

	// A declared connection takes the environment's own secret, which has no value here.
	s.CLI("publish", "--env", "staging").Want(0)
	s.dana.Open("/tools/chat.list_channels").Shows(200, "<option >staging").
		Submit("Run", "do", "run", "environment", "staging").Shows(422, "shop_key has no value")
}

func TestAnAPIToolsCardSaysWhatWouldBeSent(t *testing.T) {
	t.Parallel()
	s := openShop(t, "")
	s.Write(rig.Files{"errand.yaml": strings.ReplaceAll(`project: shop
approval: writes
secrets: {shop_key: {env: SHOP_KEY}}
apiTools:
  erase: {method: DELETE, url: "SERVICE/users/{id}?key={key}", inputs: [id], secrets: {key: shop_key}}
  hook: {method: POST, url: "SERVICE/hooks/{key}", secrets: {key: shop_key}}
`, "SERVICE", s.service)})
	s.CLI("apply", "--publish").Want(0)
	erase := s.agent.Run("shop.erase", `{"id": "7"}`).Want(202).Text("data.id")
	s.dana.Open("/approvals/"+erase).Shows(200, "DELETE</strong> "+s.service+"/users/7<", "shop_key").Lacks(canary)
	s.CLI("approvals").Want(0, "DELETE", s.service+"/users/7", "shop_key")
	s.agent.Get("/api/v1/executions/"+erase).Want(200).Lacks(s.service, "shop_key")
	hook := s.agent.Run("shop.hook", nil).Want(202).Text("data.id")
	s.dana.Open("/approvals/"+hook).Shows(200, "POST</strong> "+s.service+"<").Lacks(canary)
}
