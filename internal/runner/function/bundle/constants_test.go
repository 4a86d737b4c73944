package bundle

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/evanw/esbuild/pkg/api"
)

// Code whose only fault is that it assigns to a constant builds once it is rewritten, and keeps its lines.
func FuzzAssignmentsToConstants(f *testing.F) {
	for _, seed := range []string{
		"a = 2", "\r\n'é😀'; a++; a += a", "({a} = {}); [...a] = []", "for (a of []) ;", "({b: a = 1} = {})",
		"\r a = 2", "'\u2028'; a = 2", "let b = 1\na = 2",
	} {
		f.Add(seed)
	}
	root := f.TempDir()
	faultsOf := func(text string) []api.Message {
		return api.Build(api.BuildOptions{
			Stdin: &api.StdinOptions{Contents: text, Sourcefile: "a.js"}, AbsWorkingDir: root,
			Bundle: true, Format: api.FormatESModule, External: []string{"*"},
		}).Errors
	}
	f.Fuzz(func(t *testing.T, code string) {
		text, path := "const a = 1;"+code, filepath.Join(root, "a.js")
		faults := faultsOf(text)
		found := findAssignments(root, faults)
		if len(found[path]) != len(faults) {
			return
		}
		rewritten := found.rewrite(path, text)
		if left := faultsOf(rewritten); len(left) > 0 || strings.Count(rewritten, "\n") != strings.Count(text, "\n") {
			t.Fatalf("%q became %q, with %d faults", text, rewritten, len(left))
		}
	})
}
