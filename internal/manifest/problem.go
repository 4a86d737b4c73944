package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/errand-run/errand/internal/spelling"
	"github.com/errand-run/errand/internal/tool"
)

const maxProblems = 100

// problem is one fault of a file, in the form that editors and terminals link.
type problem struct {
	file    string
	line    int
	path    string
	message string
}

func (p problem) Error() string {
	return fmt.Sprintf("%s:%d: %s", p.file, p.line, strings.TrimPrefix(p.path+": "+p.message, ": "))
}

// report gathers a document's problems, so that one run names them all.
type report struct {
	document
	problems []problem
	// spoilt holds the paths that have a problem, and the paths around them.
	spoilt map[string]bool
}

func newReport(d document) *report { return &report{document: d, spoilt: map[string]bool{}} }

func (r *report) full() bool { return len(r.problems) >= maxProblems }

func (r *report) addAt(line int, path, format string, args ...any) {
	if !r.full() {
		r.problems = append(r.problems, problem{r.path, line, path, fmt.Sprintf(format, args...)})
	}
	for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], '.') {
		r.spoilt[path[:end]] = true
	}
}

// add reports a problem, unless it would only follow from one already found in that place.
func (r *report) add(path, format string, args ...any) {
	if !r.full() && !r.spoilt[path] {
		r.addAt(r.lineOf(path), path, format, args...)
	}
}

// addError reports another package's error, if there is one. Its fields are paths below this one.
func (r *report) addError(path string, err error) {
	if err == nil {
		return
	}
	details := []tool.FieldError{{Message: err.Error()}}
	if coded, ok := errors.AsType[*tool.Error](err); ok && len(coded.Details) > 0 {
		details = coded.Details
	}
	for _, detail := range details[:min(len(details), maxProblems)] {
		if at := join(path, detail.Field); !r.full() {
			r.addAt(r.lineOf(at), at, "%s", detail.Message)
		}
	}
}

// err joins the problems in the order of the file.
func (r *report) err() error {
	slices.SortStableFunc(r.problems, func(a, b problem) int {
		return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.path, b.path))
	})
	var errs []error
	for _, found := range r.problems {
		errs = append(errs, found)
	}
	if r.full() {
		errs = append(errs, fmt.Errorf("%s: stopped after %d problems", r.path, maxProblems))
	}
	return errors.Join(errs...)
}

// remedy offers the nearest spelling of a word, or else the other advice.
func (r *report) remedy(word string, known []string, otherwise string) string {
	if r.full() {
		return otherwise
	}
	if best := spelling.Nearest(word, known); best != "" {
		return "did you mean " + best + "?"
	}
	return otherwise
}

func join(path, key string) string {
	if path == "" || key == "" {
		return path + key
	}
	return path + "." + key
}
