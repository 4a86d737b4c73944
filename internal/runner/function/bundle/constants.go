package bundle

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

// maxAssignments bounds the work, since each one costs a parse of its file.
const maxAssignments = 100

// assignments are the places, by file, where code assigns to a constant or an import. JavaScript throws when such a
// line runs, while esbuild refuses the whole file. So each becomes an assignment to a frozen object, which throws too.
type assignments map[string][]*api.Location

func findAssignments(root string, messages []api.Message) assignments {
	found := assignments{}
	for _, message := range messages[:min(len(messages), maxAssignments)] {
		at := message.Location
		if at == nil || !strings.HasPrefix(message.Text, "Cannot assign to ") {
			continue
		}
		if strings.HasSuffix(message.Text, "is a constant") || strings.HasPrefix(message.Text, "Cannot assign to import") {
			path := filepath.Join(root, filepath.FromSlash(at.File))
			found[path] = append(found[path], at)
		}
	}
	return found
}

// rewrite gives the text of a file with its assignments replaced.
func (a assignments) rewrite(path, text string) string {
	// The last comes first, so that the others stay where they were found.
	places := slices.SortedFunc(slices.Values(a[path]), func(x, y *api.Location) int {
		return cmp.Or(y.Line-x.Line, y.Column-x.Column)
	})
	for _, at := range places {
		start := startOfLine(text, at.Line) + at.Column
		name := at.LineText[at.Column:min(at.Column+at.Length, len(at.LineText))]
		if start > len(text) || !strings.HasPrefix(text[start:], name) {
			continue
		}
		if before := text[:start]; strings.HasSuffix(before, ".") && !strings.HasSuffix(before, "...") {
			continue // a member of an imported namespace
		}
		frozen := fmt.Sprintf("globalThis.Object.freeze({%s}).%[1]s", name)
		// The second form is for the short {name} = object.
		for _, target := range []string{frozen, name + ":" + frozen} {
			changed := text[:start] + target + text[start+len(name):]
			if len(api.Transform(changed, api.TransformOptions{Loader: loaderFor(path)}).Errors) == 0 {
				text = changed
				break
			}
		}
	}
	return text
}

// startOfLine counts lines as JavaScript does.
func startOfLine(text string, number int) int {
	ends := regexp.MustCompile(`\r\n|[\r\n\x{2028}\x{2029}]`).FindAllStringIndex(text, number-1)
	if len(ends) == 0 {
		return 0
	}
	return ends[len(ends)-1][1]
}
