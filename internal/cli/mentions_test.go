package cli

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

// Messages and pages name commands as remedies, and nothing else would notice one that does not exist.
func TestEveryCommandThatIsMentionedExists(t *testing.T) {
	mention, checkout, root, checked := regexp.MustCompile("`errand ([a-z][^`\n\"]*)`"), os.DirFS("../.."), Root(), 0
	root.InitDefaultCompletionCmd()
	check := func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") || path.Ext(name) != ".go" && path.Ext(name) != ".md" {
			return err
		}
		content, err := fs.ReadFile(checkout, name)
		for _, match := range mention.FindAllSubmatch(content, -1) {
			checked++
			words := strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(string(match[1])))
			cmd, rest, err := root.Find(words)
			if err != nil || cmd.HasSubCommands() && len(rest) > 0 && strings.ToLower(rest[0]) == rest[0] && !strings.ContainsAny(rest[0], "-|") {
				t.Errorf("%s: %s is no command", name, match[0])
				continue
			}
			for _, word := range rest {
				flag, isFlag := strings.CutPrefix(word, "--")
				if flag, _, _ = strings.Cut(flag, "="); isFlag && flag != "help" && cmd.Flag(flag) == nil {
					t.Errorf("%s: %s has no flag --%s", name, match[0], flag)
				}
			}
		}
		return err
	}
	for _, top := range []string{"README.md", "docs", "internal"} {
		if err := fs.WalkDir(checkout, top, check); err != nil {
			t.Fatal(err)
		}
	}
	if checked == 0 {
		t.Fatal("found no mention")
	}
}
