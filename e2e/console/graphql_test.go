package console_test

import (
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/errand-run/errand/e2e/rig"
)

func TestInChromiumAGraphQLSchemaIsUploadedAndReplaced(t *testing.T) {
	t.Parallel()
	s := openShop(t, "")
	folder := rig.Folder(t, rig.Files{
		"first.graphql":  "type Query { countPets: Int }",
		"second.graphql": "type Query { countOwners: Int }",
	})
	b := openBrowser(t, s.URL)
	upload := func(name string) {
		b.await(`document.querySelector("input[type=file]") !== null`)
		b.do(chromedp.SetUploadFiles("input[type=file]", []string{filepath.Join(folder, name)}))
	}
	b.open("/")
	b.signIn()
	b.open("/connections/new/graphql")
	upload("first.graphql")
	b.fill("URL", s.service+kb.Enter)
	b.sees("countPets")

	upload("second.graphql")
	b.do(chromedp.Focus(`[name="settings.schema"]`))
	b.keys(kb.Enter)
	b.sees("countOwners")
}
