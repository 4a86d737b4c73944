package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

// markup would make an element, or an attribute, wherever it is not escaped.
const markup = `'"></textarea></title><img src=x data-planted>`

// TestInChromium walks the main paths by keyboard alone, with markup planted in every text.
func TestInChromium(t *testing.T) {
	t.Parallel()
	s := openShop(t, markup)
	b := openBrowser(t, s.URL)
	check := func(name string) {
		t.Helper()
		if b.checkPage(name); evaluate[bool](b, `document.querySelector("[data-planted]") !== null`) {
			t.Errorf("%s: the markup became an element", name)
		}
	}

	b.open("/connections/new/slack")
	b.signIn()
	if cookies := evaluate[string](b, "document.cookie"); cookies != "" {
		t.Errorf("a script can read %s", cookies)
	}

	slack := testserver.Emulate(t, "slack", fmt.Sprintf(
		`{"slack":{"users":[{"name":"tester"}],"oauth_apps":[{"client_id":"1.2","client_secret":%q,"name":"Errand","redirect_uris":[%q]}]}}`, canary, s.URL+"/oauth/callback"))
	s.dana.Open("/connections/settings/slack").Shows(200, s.URL+"/oauth/callback").Submit("Client id", "do", "save", "enabled", "on", "settings.baseUrl", slack+"/api",
		"clientId", "1.2", "clientSecret", canary, "authUrl", slack+"/oauth/v2/authorize", "tokenUrl", slack+"/api/oauth.v2.access").Follow().Shows(200, "are saved").Lacks(canary)
	b.open("/connections/new/slack")
	b.press("Continue")
	b.sees("Continue to Slack")
	b.press("Continue to Slack")
	b.sees("tester")
	b.do(chromedp.Evaluate[chromedp.Void](`[...document.forms].find((form) => form.innerText.includes("tester")).requestSubmit()`)) // the emulator's own page
	b.sees("Acts as", "tester at ", "Active")

	b.fill("Enabled: list_users", " ")
	b.await(`document.activeElement.ariaLabel === "Enabled: list_users" && document.activeElement.ariaChecked === "false"`)
	s.Run("slack.list_users", nil).Want(400, "error.code", "CONNECTOR_ERROR")
	check("a connection")

	b.open("/tools")
	b.fill("Search the tools", "discount")
	b.await(`location.search === "?q=discount" && document.querySelectorAll("#results li").length === 1`)
	b.press("shop.total")
	b.sees("The same call from code")
	b.fill("price", "19.5")
	b.fill("quantity", "2")
	b.fill("coupon", markup+kb.Enter)
	b.sees("Succeeded", `"total": 39`, "Coupon: "+markup)
	check("a result")

	b.open("/approvals")
	b.sees("Nothing waits for you")
	first := s.askToPost("First")
	b.sees("First")
	s.askToMail()
	b.sees("support-agent for "+owner, "records@example.com", "Example Shop"+markup)
	const top = `document.querySelector(".letter").getBoundingClientRect().top + scrollY`
	before := evaluate[float64](b, top)
	s.agent.Post("/api/v1/executions/"+first+"/cancel", nil).Want(200)
	b.await(`document.querySelector(".request").inert && document.getElementById("waiting").textContent === "1"`)
	if after := evaluate[float64](b, top); after != before {
		t.Errorf("a request moved from %v to %v as the one above it ended", before, after)
	}
	check("the inbox")
	b.reach("Reason for denying")
	b.press("Approve")
	b.sees("Approved", "Succeeded", "sent-18c2")
	if s.sentCount() != 1 {
		t.Errorf("%d messages were sent", s.sentCount())
	}

	b.open("/history")
	b.fill("Caller", "support-agent")
	b.await(`location.search === "?caller=support-agent" && document.querySelectorAll("#results tbody tr").length === 2`)
	check("the history")
	b.press("mail.send_email")
	b.sees("Approved by", "Your order 1042 is on its way"+markup)

	b.open("/tokens")
	b.press("Revoke")
	b.sees("Revoke the token", "of support-agent?")
	b.keys(kb.Escape)
	s.agent.Get("/api/v1/me").Want(200)
	b.press("Revoke")
	b.keys(kb.Tab + kb.Enter)
	b.sees("Make the token")
	s.agent.Get("/api/v1/me").Want(http.StatusUnauthorized)
	b.fill("Who it is for", "reporter"+kb.Enter)
	b.sees("Copy the token of reporter now")
	b.do(chromedp.Reload())
	b.await(`!document.getElementById("once")`)
	s.Get("/api/v1/tokens").Want(200, "data.#", 1)
	s.NoLeak(canary, password)
}

func TestEveryPageKeepsMarkupAsText(t *testing.T) {
	t.Parallel()
	s := openShop(t, markup)
	showing := 0
	for _, p := range s.fill() {
		page := s.dana.Open(p.path).Shows(200).Lacks("<img src=x", `'"><`, canary, "ZgotmplZ", " style=", "<script>")
		if policy := page.Header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'; script-src 'self';") || !strings.Contains(policy, "frame-ancestors 'none'") {
			t.Errorf("%s has the policy %q", p.name, policy)
		}
		if strings.Count(page.Body, "&lt;img src=x data-planted&gt;") > 1 { // one is in the menu
			showing++
		}
	}
	if showing < 20 {
		t.Errorf("only %d pages show the markup as text", showing)
	}
	for _, path := range []string{"/tools?q=", "/history?tool=", "/history/charts?tool=", "/history?status=", "/tools/", "/sign-in?next=/"} {
		s.dana.Open(path+url.PathEscape(markup)).Lacks("<img src=x", `'"><`)
	}
}

func TestEveryPageOfANewWorkspaceOpens(t *testing.T) {
	t.Parallel()
	s, dana := serve(t, rig.Options{})
	for _, p := range emptyPlaces {
		dana.Open(p.path).Shows(200, "<h1>")
	}
	dana.Open("/").Shows(200, "Start by connecting an account", "errand init")
	for _, role := range []string{"member", "guest"} {
		invite := s.Post("/api/v1/invites", rig.Object{"email": role + "@example.com", "role": role}).Want(201).Text("data.url")
		person := s.Visitor()
		for _, offered := range regexp.MustCompile(`<a[^>]* href="(/[^"]*)"`).FindAllStringSubmatch(person.Open(invite).Submit("Join", "password", password).Follow().Body, -1) {
			person.Open(offered[1]).Shows(200, role+"@example.com")
		}
	}
	dana.Open("/tools/gone.list").Shows(404, "No connection or project of that name")
	dana.Open("/nothing").Shows(404, "There is no page at this address.")
}
