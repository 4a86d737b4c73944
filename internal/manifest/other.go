package manifest

import (
	"reflect"
	"slices"
	"strings"

	"github.com/errand-run/errand/internal/tool"
)

// Named is embedded first in a struct whose list is written as a map, as in file.go.
type Named = named

// Report gathers the problems of a file that Decode has read.
type Report struct{ report *report }

// Decode reads another kind of file by errand.yaml's rules, into a struct tagged as in file.go.
// The Report is for the faults that the caller goes on to find.
func Decode[T any](path string, text []byte) (*T, *Report, error) {
	parsed, err := parse(path, text)
	if err != nil {
		return nil, nil, err
	}
	var decoded T
	r := newReport(parsed)
	decoder{r, map[reflect.Type][]field{}}.value(r.root, "", shape{typ: reflect.TypeFor[T]()}, reflect.ValueOf(&decoded).Elem())
	return &decoded, &Report{r}, r.err()
}

// Add reports a problem at a dotted path.
func (r *Report) Add(path, format string, args ...any) { r.report.add(path, format, args...) }

// AddError reports an error whose fields are paths below this one.
func (r *Report) AddError(path string, err error) { r.report.addError(path, err) }

// Remedy offers the nearest spelling of a word, or else lists the known ones.
func (r *Report) Remedy(word string, known []string) string {
	if len(known) == 0 {
		return "there are none"
	}
	return r.report.remedy(word, known, "use one of "+strings.Join(slices.Sorted(slices.Values(known)), ", "))
}

// Err joins the problems, each with its file and line.
func (r *Report) Err() error { return r.report.err() }

// Invalid is Err for text that stands inside another file, whose lines only the caller knows.
func (r *Report) Invalid() error {
	var bad []tool.FieldError
	for _, found := range r.report.problems {
		bad = append(bad, tool.FieldError{Field: found.path, Message: found.message})
	}
	if bad == nil {
		return nil
	}
	return tool.Invalid(bad...)
}
