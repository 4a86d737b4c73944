package cli

import (
	"strings"

	"github.com/errand-run/errand/internal/invisible"
)

// visible makes text safe for one line of a terminal. What could move the cursor,
// reorder the line or hide in it is written as a JSON escape, so JSON stays the same JSON.
func visible(text string) string {
	var out strings.Builder
	for i, r := range text {
		switch {
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\t':
			out.WriteString(`\t`)
		case invisible.IsHidden(text, i):
			out.WriteString(invisible.Escape(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
