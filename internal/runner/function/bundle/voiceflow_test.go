package bundle

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func FuzzAMisreadReplyHasItsPlace(f *testing.F) {
	f.Add("const é = '😀', r = await fetch('x');\r\nreturn r.json")
	f.Add("const r = await fetch(`a\nb`); return [r?.text, await r.json()]")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, body string) {
		code := "export default async () => {" + body + "\n}"
		if err := os.WriteFile(filepath.Join(dir, "a.js"), []byte(code), 0o600); err != nil {
			t.Fatal(err)
		}
		built, err := Build(dir, "a.js")
		if err != nil {
			return
		}
		err = built.CheckStandardFetch()
		if at, placed := errors.AsType[*Error](err); err != nil && (!placed || at.File != "a.js" || at.Line < 1) {
			t.Fatalf("%q gave %#v", code, err)
		}
	})
}
