package console_test

import (
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestApprovalPages(t *testing.T) {
	t.Parallel()
	s := openShop(t, "")
	wantStatus := func(id, status string) {
		t.Helper()
		s.Get("/api/v1/executions/"+id).Want(200, "data.status", status)
	}

	// Hidden characters are written out, and the end of a long input is there.
	long := s.askToPost("Pay \u202egpj.exe\x1b[2J\U000E0041\r\n" + strings.Repeat("and more ", 4000) + "THE END")
	s.dana.Open("/approvals/"+long).Shows(200, `Pay <mark>\u202e</mark>gpj.exe<mark>\u001b</mark>[2J<mark>\udb40\udc41</mark>`+"\r\nand", "THE END", "shopbot at Example Shop").Lacks("\u202e", "\x1b")
	s.dana.Open("/approvals").Shows(200, "Read the whole input and decide").Lacks(`value="approve"`, "and more")
	s.dana.Open("/approvals/"+long).Submit("Deny", "do", "deny", "reason", "Too long").Follow().Shows(200, "Not sent", "Their reason: Too long")
	wantStatus(long, "denied")
	s.dana.Open("/approvals/" + long).Lacks(`value="approve"`)

	// The page's address grants nothing; a link does, once, and opening it changes nothing.
	mail := s.askToMail()
	outsider := s.Visitor()
	outsider.Open("/approvals/"+mail).Shows(200, "<h1>Sign in</h1>").Lacks("ana@example.com")
	link := found(t, `/approve/\w+`, s.dana.Open("/approvals/"+mail).Submit("Make a link", "do", "link").Shows(200).Body)
	page := outsider.Open(link).Shows(200, "support-agent", "ana@example.com", "records@example.com", "Kind regards")
	if strings.Index(page.Body, "records@example.com") > strings.Index(page.Body, "Hello Ana") {
		t.Error("a recipient stands below the message")
	}
	wantStatus(mail, "pending_approval")
	page.Submit("Approve", "do", "approve").Shows(200, "Approved", "Succeeded").Lacks("sent-18c2")
	page.Submit("Approve", "do", "approve").Shows(409, "no longer waits").Lacks("records@example.com")
	outsider.Open(link).Shows(200, "Approved", "Succeeded").Lacks("records@example.com")
	if s.sentCount() != 1 {
		t.Errorf("%d messages were sent", s.sentCount())
	}

	// A member sees their own request, can take it back, and cannot approve it.
	sam := s.Visitor()
	invite := s.Post("/api/v1/invites", `{"email": "sam@example.com"}`).Want(201).Text("data.url")
	sam.Open(invite).Submit("Join", "password", password).Follow().Shows(200, "chat.send_message").Lacks("mail.send_email", `href="/audit"`)
	ran := sam.Open("/tools/chat.send_message").Submit("Run", "do", "run", "input.channel", "C0123456789", "input.text", "Hello").Shows(200, "Nothing is sent until")
	own := found(t, `/approvals/([0-9a-f]{16})`, ran.Body)
	sam.Open("/approvals").Shows(200, "Waiting for someone else")
	page = sam.Open("/approvals/" + own).Lacks(`value="approve"`)
	page.Submit("Take the request back", "do", "approve").Want(403)
	page.Submit("Take the request back", "do", "cancel").Follow().Shows(200, "cancelled")
	sam.Open("/history/"+mail).Shows(404, "not found")
	for _, path := range []string{"/audit", "/people", "/history/charts", "/projects/shop/main", "/connections/settings/slack"} {
		sam.Open(path).Shows(403)
	}
	sam.Open("/connections/chat").Shows(200, "send_message").Lacks(s.service, `role="switch"`)

	// An admin sees nothing of a call on a member's own connection.
	sam.Open("/connections/new/gmail").Submit("Name", "do", "create", "name", "own", "credentials.token", canary).Follow().Shows(200, "Active").Lacks(canary)
	ran = sam.Open("/tools/own.send_email").Submit("Run", "do", "run", "input.to", "doctor@example.com", "input.subject", "Private", "input.body", "Hello").Shows(200)
	private := found(t, `/approvals/([0-9a-f]{16})`, ran.Body)
	s.dana.Open("/approvals/"+private).Shows(200, "input and result are not shown").Lacks("doctor@")
	s.dana.Open("/approvals").Lacks("doctor@")

	// A link from a notice finds its workspace.
	waiting := s.askToPost("In the first workspace")
	other := s.Post("/api/v1/workspaces", rig.Object{"name": "other"}).Want(201).Text("data.id")
	s.dana.Open("/approvals?workspace="+other).Shows(200, "Nothing waits for you")
	s.dana.Open("/approvals/"+waiting).Shows(200, "In the first workspace")
}
