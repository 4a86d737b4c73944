package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/errand-run/errand/e2e/rig"
)

// line stands between the browser and the server, and can lose or hold up the next form's answer.
type line struct {
	*httptest.Server
	down, cutsNext atomic.Bool
	// held, if set, keeps the next form's answer back until it is closed.
	held atomic.Pointer[chan struct{}]
}

func openLine(t *testing.T, origin string) *line {
	target, err := url.Parse(origin)
	rig.Must(t, err)
	l, proxy := new(line), httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	proxy.ModifyResponse = func(response *http.Response) error {
		if response.Request.Method != http.MethodPost {
			return nil
		}
		if held := l.held.Swap(nil); held != nil {
			select {
			case <-*held:
			case <-response.Request.Context().Done():
			}
		}
		if l.cutsNext.Swap(false) {
			panic(http.ErrAbortHandler)
		}
		return nil
	}
	l.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if l.down.Load() {
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))
	l.Config.SetKeepAlivesEnabled(false) // a browser repeats a request by itself if a reused connection breaks
	l.Start()
	t.Cleanup(l.Close)
	return l
}

func (l *line) holdNext() (release func()) {
	held := make(chan struct{})
	l.held.Store(&held)
	return func() { close(held) }
}

func (b *browser) awaitValue(name, value string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`document.getElementsByName(%q)[0].value === %q`, name, value))
}

// TestInChromiumWhileThingsGoWrong shares one browser between its parts, since starting one is slow.
func TestInChromiumWhileThingsGoWrong(t *testing.T) {
	t.Parallel()
	s := openShop(t, "")
	l := openLine(t, s.URL)
	tab := openBrowser(t, l.URL)
	tab.open("/")
	tab.signIn()
	for _, part := range []struct {
		name string
		walk func(*browser, *shop, *line)
	}{
		{"half-typed filters", typeFilters}, {"a second click", clickTwice}, {"a chosen environment", chooseEnvironment},
		{"slow and cut switches", flipSwitches}, {"a refused upload", uploadDescription}, {"a stopped form", stopForm},
		{"a denial elsewhere", followCall}, {"an ended sign-in", loseSignIn},
	} {
		t.Run(part.name, func(t *testing.T) { part.walk(&browser{t, tab.ctx, l.URL}, s, l) })
	}
}

func typeFilters(b *browser, s *shop, _ *line) {
	s.agent.Run("shop.find_order", `{"id": "1042"}`).Want(200)
	typeSlowly := func(name, text string) {
		b.open("/history")
		b.do(chromedp.Focus("[name=" + name + "]"))
		for i := range text {
			b.keys(text[i : i+1])
			b.await(fmt.Sprintf(`new URLSearchParams(location.search).get(%q) === %q`, name, text[:i+1]))
			b.await(fmt.Sprintf(`document.activeElement.name === %q`, name))
		}
	}
	typeSlowly("caller", "sup")
	b.sees("Nobody here has that name")
	b.keys("port-agent")
	b.sees("shop.find_order")
	typeSlowly("tool", "s.*")
	b.sees("without *")
	b.fill("From", "010120277")
	b.await(`location.search.includes("from=") && document.activeElement.name === "from"`)
	s.dana.Open("/history?from=20277-01-01").Shows(200, "four digits", `name="from"`)
}

func clickTwice(b *browser, s *shop, _ *line) {
	b.open("/tools/shop.refund")
	b.fill("order", "1042"+kb.Enter)
	b.sees("HTTP 500")
	b.press("Run")
	b.sees("was not sent again")
	s.Get("/api/v1/executions?tool=shop.refund").Want(200, "data.#", 1)
	b.press("Send it a second time")
	b.await(`!document.querySelector("[value=run-again]")`)
	s.Get("/api/v1/executions?tool=shop.refund").Want(200, "data.#", 2)
}

func chooseEnvironment(b *browser, s *shop, _ *line) {
	s.Post("/api/v1/projects/shop/environments", `{"alias": "staging"}`).Want(201)
	b.open("/tools/shop.total?version=draft")
	b.fill("price", "3")
	b.fill("quantity", "2")
	b.fill("Environment", kb.ArrowDown)
	b.sees("Run the draft in staging")
	b.press("Run the draft in staging")
	b.sees(`"total": 6`)
	s.Get("/api/v1/executions?tool=shop.total").Want(200, "data.#.environment", `["staging"]`)
}

func flipSwitches(b *browser, s *shop, l *line) {
	awaitSwitch := func(name string, on bool) {
		b.t.Helper()
		b.await(fmt.Sprintf(`document.querySelector('form:not([aria-busy]) > [aria-label="Enabled: %s"]')?.ariaChecked === "%t"`, name, on))
		s.Get("/api/v1/tools/chat."+name).Want(200, "data.isActive", on)
	}
	b.open("/connections/chat")
	release := l.holdNext()
	b.fill("Enabled: list_channels", " ")
	b.fill("Enabled: list_users", " ")
	release()
	awaitSwitch("list_users", false)
	awaitSwitch("list_channels", false)

	l.cutsNext.Store(true)
	b.fill("Enabled: list_users", " ")
	b.sees("No answer came to that switch")
	awaitSwitch("list_users", true)
}

func uploadDescription(b *browser, s *shop, l *line) {
	folder := rig.Folder(b.t, rig.Files{"pets.json": petsDescription})
	b.open("/connections/new/openapi")
	b.fill("Name", "no name")
	b.do(chromedp.SetUploadFiles("input[type=file]", []string{filepath.Join(folder, "pets.json")}))
	b.press("More: Base URL")
	b.do(chromedp.Focus(`[name="settings.baseUrl"]`))
	b.keys(s.service)
	b.do(chromedp.Focus(`[name="credentials.token"]`))
	b.keys(canary + kb.Enter)
	b.await(`document.activeElement.id === "problem"`)
	b.awaitValue("credentials.token", canary)

	l.down.Store(true)
	b.fill("Name", "pets"+kb.Enter)
	b.sees("No answer came")
	l.down.Store(false)
	b.keys(kb.Enter)
	b.sees("The connection is saved.", "list_pets")
	s.Get(instances+"/pets").Want(200, "data.hasCredentials", true)
}

func stopForm(b *browser, _ *shop, l *line) {
	b.open("/connections/chat")
	defer l.holdNext()()
	b.press("Test")
	rig.Eventually(b.t, "the form to arrive", func() bool { return l.held.Load() == nil })
	b.do(chromedp.Stop())
	b.await(`!document.querySelector("form[aria-busy]")`)
	b.press("Test")
	b.sees("The connection works.")
}

func followCall(b *browser, s *shop, _ *line) {
	b.open("/tools/chat.send_message")
	b.fill("channel", "C0123456789")
	b.fill("text", "Hello")
	b.press("Run")
	b.sees("Nothing is sent until")
	id := s.Get("/api/v1/executions?status=pending_approval").Text("data.0.id")
	s.Post("/api/v1/executions/"+id+"/deny", `{"reason": "Not today"}`).Want(200)
	b.sees("Denied", "Not today", "Open the record")
	b.awaitValue("input.text", "Hello")
}

func loseSignIn(b *browser, s *shop, l *line) {
	s.askToPost("Still waiting")
	b.open("/approvals")
	l.down.Store(true)
	b.sees("may be out of date")
	l.down.Store(false)
	s.dana.Open("/account").Submit("Change the password", "do", "password", "current", password, "password", password+"!").Follow()
	b.sees("Your sign-in has ended", "Sign in again")
	b.fill("Reason for denying", "Too late"+kb.Enter)
	b.await(`!document.querySelector("form[aria-busy]")`)
	b.awaitValue("reason", "Too late")
	b.checkPage("the inbox without a sign-in")

	// Signing in from another tab lets this one go on.
	evaluate[int](b, fmt.Sprintf(`fetch("/sign-in", {method: "POST", body: new URLSearchParams({email: %q, password: %q})})
		.then((response) => response.status)`, owner, password+"!"))
	b.await(`document.getElementById("trouble").hidden`)
	b.keys(kb.Enter)
	b.sees("Their reason: Too late")
}
