package console_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/errand-run/errand/e2e/chromium"
	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/rawjson"
)

// browser is one tab of headless Chromium, which can reach only this machine.
type browser struct {
	t      testing.TB
	ctx    context.Context
	origin string
}

func openBrowser(t testing.TB, origin string) *browser {
	t.Helper()
	return &browser{t, chromium.Start(t), origin}
}

func run[Value any](b *browser, action chromedp.Action[Value]) (Value, error) {
	ctx, cancel := context.WithTimeout(b.ctx, rig.Patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func evaluate[Value any](b *browser, script string) Value {
	b.t.Helper()
	value, err := run(b, chromedp.Evaluate[Value](script, chromedp.EvalAwaitPromise))
	rig.Must(b.t, err)
	return value
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	_, err := run(b, chromedp.Steps(steps...))
	rig.Must(b.t, err)
}

func (b *browser) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.origin + path))
}

// await waits until a script's value is true, through any navigation.
func (b *browser) await(condition string) {
	b.t.Helper()
	holds, text := false, ""
	defer func() {
		if !holds {
			b.t.Logf("the page reads:\n%s", text)
		}
	}()
	rig.Eventually(b.t, condition, func() bool {
		if holds, _ = run(b, chromedp.Evaluate[bool](`document.readyState === "complete" && Boolean(`+condition+`)`)); !holds {
			text, _ = run(b, chromedp.Evaluate[string](`document.body.innerText`))
		}
		return holds
	})
}

func (b *browser) sees(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.await(fmt.Sprintf(`document.body.innerText.includes(%s)`, rawjson.Quote(text)))
	}
}

// focusName is what a person would call the element that has the focus.
const focusName = `((e) => e === document.body || e.tabIndex < 0 ? "" : (e.ariaLabel ?? e.labels?.[0]?.innerText ?? e.innerText).trim())(document.activeElement)`

// reach presses Tab until the focus is on an element whose name starts with the text. The tests use no mouse.
func (b *browser) reach(name string) {
	b.t.Helper()
	var passed []string
	for range 120 {
		focused := evaluate[string](b, focusName)
		if strings.HasPrefix(focused, name) {
			return
		}
		passed = append(passed, focused)
		b.keys(kb.Tab)
	}
	b.t.Fatalf("Tab never reaches %q, only %q", name, passed)
}

func (b *browser) keys(text string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(text))
}

func (b *browser) fill(name, text string) {
	b.t.Helper()
	b.reach(name)
	b.keys(text)
}

func (b *browser) press(name string) {
	b.t.Helper()
	b.fill(name, kb.Enter)
}

func (b *browser) signIn() {
	b.t.Helper()
	b.sees("Sign in")
	b.fill("Email", owner)
	b.fill("Password", password+kb.Enter)
	b.sees("Approvals")
}

// checkPage reports axe-core's serious findings, and a page that is wider than the window.
func (b *browser) checkPage(name string) {
	b.t.Helper()
	if !evaluate[bool](b, `"axe" in window`) {
		axe, err := os.ReadFile(filepath.Join(rig.Root(), "e2e/node_modules/axe-core/axe.min.js"))
		rig.Must(b.t, err)
		b.do(chromedp.Evaluate[chromedp.Void](string(axe)))
	}
	findings := evaluate[[]string](b, `axe.run({resultTypes: ["violations"], preload: false}).then(({violations}) => violations
		.filter(({impact}) => impact === "serious" || impact === "critical")
		.map(({id, nodes: [first]}) => id + ": " + first.html + "\n" + first.failureSummary))`)
	for _, finding := range findings {
		b.t.Errorf("%s: %s", name, finding)
	}
	if evaluate[bool](b, `[document.documentElement, ...document.querySelectorAll("table")].some((e) => e.getBoundingClientRect().right > innerWidth || e.scrollWidth > innerWidth)`) {
		b.t.Errorf("%s is wider than the window", name)
	}
	const brokenWord = `[...document.querySelectorAll(".daily a")].some((link) => {
		const texts = document.createTreeWalker(link, NodeFilter.SHOW_TEXT), range = new Range();
		while (texts.nextNode()) {
			range.selectNode(texts.currentNode);
			if (range.getClientRects().length > 1) return true;
		}
		return false;
	})`
	if evaluate[bool](b, brokenWord) {
		b.t.Errorf("%s breaks a word of its menu", name)
	}
}
