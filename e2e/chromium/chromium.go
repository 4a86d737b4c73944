// Package chromium starts the browser for the tests that need one.
package chromium

import (
	"context"
	"os"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/errand-run/errand/e2e/rig"
)

// Start opens one tab of headless Chromium, which can reach only this machine.
func Start(t testing.TB) context.Context {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"), chromedp.WindowSize(1280, 800), chromedp.DisableGPU,
		chromedp.WSURLReadTimeout(rig.Patience), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("hide-scrollbars", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	tab, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(func() { closeTab(); stop() })
	if err := chromedp.Do(tab); err != nil {
		t.Fatal(err)
	}
	return tab
}
