package console_test

import (
	"html"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

const shopRules = `rules:
  - name: no-secrets
    tools: [chat.send_message]
    when: input.text.contains("secret")
    then: deny
    message: Keep it inside.
  - name: big-refunds
    tools: [shop.refund]
    when: 'input.order == "1042"'
    then: ask
    approvers: [sam@example.com, lee@example.com]
    quorum: 2
limits:
  - {name: lookups, tools: [shop.find_order], per: caller, calls: 2, window: 1h}
hide:
  - {tools: [shop.find_order], fields: [state]}
`

func saveRules(page rig.Page, text string) rig.Page {
	return page.Submit("Save the rules", "do", "save", "text", strings.ReplaceAll(text, "\n", "\r\n"))
}

func TestEditingAndTryingRules(t *testing.T) {
	t.Parallel()
	s := openShop(t, "")
	sam, _ := join(s.Server, "sam@example.com")
	join(s.Server, "lee@example.com")
	sam.Open("/rules").Shows(403)
	past := s.askToPost("A secret")
	empty := s.dana.Open("/rules").Shows(200, "No rule is in force")

	// A fault has its line, whether the text or the server's check finds it, and the text stays.
	saveRules(empty, strings.Replace(shopRules, "then: deny", "than: deny", 1)).Shows(400, "rules:5", "than: deny")
	saveRules(empty, strings.Replace(shopRules, "input.order", "input.ordre", 1)).Shows(400, "rules:9", "input.ordre")
	empty.Submit("Save the rules", "do", "try-text", "text", shopRules).Shows(200, "1 of 1 calls", past, "no-secrets", "Keep it inside.")
	s.Get("/api/v1/rules/live").Want(200, "data.#", 0)

	saved := saveRules(empty, shopRules).Follow().Shows(200, "in force", "big-refunds", "2 must approve", "state in shop.find_order", "2 calls in 1h for each caller")
	stored := s.Get("/api/v1/rules").Body
	shown := html.UnescapeString(found(t, `(?s)name="text"[^>]*>(.*?)</textarea>`, saved.Body))
	saveRules(saved, shown).Follow().Shows(200, "tools: [shop.refund]")
	if again := s.Get("/api/v1/rules").Body; again != stored {
		t.Errorf("saving the rules as they were shown made %s of %s", again, stored)
	}
	saved.Submit("Try the call", "do", "try-call", "tool", "shop.refund", "input", `{"order": "1042"}`, "text", "# unsaved").
		Shows(200, "would wait for approval", "2 approvals from", "# unsaved")
	saved.Submit("Try the draft", "do", "try-draft", "draft", "shop/main").Shows(200, "1 of 1 calls", "no-secrets")

	// A page from before another's change replaces it only when saved a second time.
	stale := saveRules(empty, "").Shows(409, "Someone has changed", "big-refunds")
	saveRules(stale, "").Follow().Shows(200, "No rule is in force")

	s.Write(rig.Files{"errand.yaml": strings.NewReplacer("SERVICE", s.service, "PLANTED", "", "REGION", "eu").Replace(manifest) + shopRules})
	s.CLI("apply").Want(0)
	s.dana.Open("/projects/shop/main").Shows(200, ">rule</span>", ">limit</span>", "big-refunds", "quorum")
}

func TestRulesDecideWhatTheConsoleRuns(t *testing.T) {
	t.Parallel()
	s := openShop(t, "")
	sam, _ := join(s.Server, "sam@example.com")
	lee, _ := join(s.Server, "lee@example.com")
	saveRules(s.dana.Open("/rules"), shopRules).Follow().Shows(200)
	run := func(do, name string, fields ...string) rig.Page {
		return s.dana.Open("/tools/"+name).Submit("Run", append([]string{"do", do}, fields...)...)
	}

	run("dry-run", "chat.send_message", "input.channel", "C0123456789", "input.text", "A secret").Shows(200, "would be refused", "no-secrets")
	run("run", "chat.send_message", "input.channel", "C0123456789", "input.text", "A secret").Shows(403, "Keep it inside.", "A secret")
	for _, status := range []int{200, 200, 429} {
		run("run", "shop.find_order", "input.id", "1042").Shows(status)
	}
	s.dana.Open("/rules").Shows(200, `<meter value="2" max="2">`, "2 of 2 used by "+owner)
	s.dana.Open("/notifiers").Submit("Add the webhook", "do", "webhook", "url", s.service+"/hook", "rule", "big-refunds").
		Shows(200, ", under the rule big-refunds")

	twin := s.agent.Run("shop.refund", `{"order": "1042"}`).Want(202).Text("data.id")
	asked := run("run", "shop.refund", "input.order", "1042", "reason", "It broke "+markup).Shows(200, "big-refunds")
	page := found(t, `/approvals/[0-9a-f]{16}`, asked.Body)
	s.dana.Open(page).Shows(200, "has someone else approve it", "Take the request back").Lacks(`value="approve"`, `value="link"`)
	s.dana.Open("/approvals").Shows(200, "Nothing waits for you", "Waiting for someone else")

	sam.Open(page).Shows(200, "own words", "It broke "+markup, "2 approvals from", "/history/"+twin).Lacks("<img src=x").
		Submit("Approve", "do", "approve").Follow().
		Shows(200, "Your approval is noted", "Still missing: 1", "You have approved").Lacks(`value="approve"`)
	link := found(t, `/approve/\w+`, lee.Open(page).Submit("Make a link", "do", "link").Body)
	s.Visitor().Open(link).Shows(200, "Still missing: 1", "sam@example.com", "It broke").Lacks("/history/").
		Submit("Approve", "do", "approve").Shows(200, "Approved")
	s.dana.Open(strings.Replace(page, "approvals", "history", 1)).Shows(200, "big-refunds", "sam@example.com", "lee@example.com", "It broke")
}
