package console_test

import (
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/errand-run/errand/e2e/rig"
)

func TestInChromiumAFileIsUploaded(t *testing.T) {
	t.Parallel()
	s := openShop(t, "")
	folder := rig.Folder(t, rig.Files{"report.html": "<h1>Sales</h1>"})
	b := openBrowser(t, s.URL)
	b.open("/")
	b.signIn()
	b.open("/files")
	b.do(chromedp.SetUploadFiles("input[type=file]", []string{filepath.Join(folder, "report.html")}))
	b.press("Upload")
	b.sees("The file is stored", "report.html", "14 bytes")
	b.checkPage("files")
}
