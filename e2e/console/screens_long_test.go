//go:build long

package console_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/errand-run/errand/e2e/rig"
)

func (b *browser) useScheme(scheme string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
	rig.Must(b.t, err)
}

func (b *browser) photograph(path string) {
	b.t.Helper()
	picture, err := run(b, chromedp.CaptureScreenshot())
	rig.Must(b.t, err)
	rig.Must(b.t, os.WriteFile(path, picture, 0o600))
}

// review checks and photographs the open page at two widths, light and dark.
func (b *browser) review(dir, name string) {
	b.t.Helper()
	for _, screen := range []struct {
		name          string
		width, height int64
	}{{"desktop", 1280, 720}, {"phone", 375, 700}} {
		b.do(chromedp.EmulateViewport(screen.width, screen.height))
		b.do(chromedp.EmulateViewport(screen.width, evaluate[int64](b, "document.documentElement.scrollHeight")))
		for _, scheme := range []string{"light", "dark"} {
			b.useScheme(scheme)
			view := name + "." + screen.name + "." + scheme
			b.checkPage(view)
			b.photograph(filepath.Join(dir, view+".png"))
		}
	}
}

// TestEveryScreen leaves its screenshots in ERRAND_SCREENS, if that names a folder.
func TestEveryScreen(t *testing.T) {
	dir := cmp.Or(os.Getenv("ERRAND_SCREENS"), t.TempDir())
	reviewAll := func(t *testing.T, origin, prefix string, places []place) *browser {
		b := openBrowser(t, origin)
		b.open("/")
		b.signIn()
		for _, p := range places {
			t.Run(p.name, func(t *testing.T) {
				b := &browser{t, b.ctx, origin}
				b.open(p.path)
				b.review(dir, prefix+p.name)
			})
		}
		return b
	}
	t.Run("empty", func(t *testing.T) {
		s, _ := serve(t, rig.Options{})
		reviewAll(t, s.URL, "empty-", append([]place{{"missing", "/nothing"}}, emptyPlaces...))
	})
	t.Run("long words", func(t *testing.T) {
		s := openShop(t, strings.Repeat("W", 50))
		reviewAll(t, s.URL, "long-", s.fill())
	})
	t.Run("full", func(t *testing.T) {
		s := openShop(t, "")
		b := reviewAll(t, s.URL, "", s.fill())
		b.open("/tools/shop.total")
		b.fill("price", "many")
		b.fill("quantity", "2"+kb.Enter)
		b.sees("must be a number")
		b.review(dir, "tool-refused")
		b.fill("price", "19.5"+kb.Enter)
		b.sees("Succeeded")
		b.review(dir, "tool-result")
		b.open("/tokens")
		b.press("New token")
		b.fill("Who it is for", "reporter"+kb.Enter)
		b.sees("Copy the token of reporter now")
		b.review(dir, "token-made")
		b.open("/approvals/" + s.askToPost("Pay \u202egpj.exe\u202c now\x1b[2J"))
		b.press("default")
		b.review(dir, "hidden-characters-and-menu")
	})
}

// TestPictureForTheReadme is run by scripts/screenshot.
func TestPictureForTheReadme(t *testing.T) {
	s := openShop(t, "")
	b := openBrowser(t, s.URL)
	s.askToMail()
	b.open("/approvals")
	b.signIn()
	b.do(chromedp.EmulateViewport(1020, 700, chromedp.EmulateScale(1.5)))
	b.useScheme("light")
	b.sees("Your order 1042 is on its way")
	b.await(`!document.getElementById("waiting").hidden`)
	b.photograph(cmp.Or(os.Getenv("ERRAND_PICTURE"), filepath.Join(t.TempDir(), "console.png")))
}
