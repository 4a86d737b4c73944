package openapi

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

// selector is one entry of include or exclude: a method, a path, both, or else a tag or a name.
type selector struct {
	written string
	method  string
	path    *regexp.Regexp
}

type filter struct {
	setting   string
	selectors []selector
}

func parseFilter(setting string, raw jsontext.Value) (filter, error) {
	var entries []string
	if raw.Kind() == '"' {
		entries = []string{rawjson.Text(raw)}
	} else if raw != nil && json.Unmarshal(raw, &entries) != nil {
		return filter{}, tool.InvalidField("settings."+setting, `must be a list of tags, paths and methods, such as [issues, "/repos/*/pulls", DELETE]`)
	}
	parsed := filter{setting: setting}
	for _, entry := range entries {
		parsed.selectors = append(parsed.selectors, parseSelector(strings.TrimSpace(entry)))
	}
	return parsed, nil
}

func parseSelector(entry string) selector {
	parsed := selector{written: entry}
	first, rest, _ := strings.Cut(entry, " ")
	if rest = strings.TrimSpace(rest); isMethod(first) && (rest == "" || rest[0] == '/') {
		parsed.method, entry = strings.ToUpper(first), rest
	}
	if strings.HasPrefix(entry, "/") {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSuffix(entry, "/")), `\*`, ".*")
		parsed.path, _ = regexp.Compile("(?i)^" + pattern + "(/|$)") // one too long to compile matches nothing, and is reported
	}
	return parsed
}

func (s selector) matches(op *operation) bool {
	if s.method != "" || s.path != nil {
		return (s.method == "" || s.method == op.method) && (s.path == nil || s.path.MatchString(op.path))
	}
	named := func(name string) bool { return strings.EqualFold(name, s.written) }
	return named(op.name) || op.id != "" && named(op.id) || slices.ContainsFunc(op.node.get("tags").texts(), named)
}

func (f filter) matches(op *operation) bool {
	return slices.ContainsFunc(f.selectors, func(s selector) bool { return s.matches(op) })
}

// among is the filter as it reads for these operations, where a word such as post or query may be a tag.
// It refuses an entry that matches nothing: a misspelt exclusion would expose what it was to hide.
func (f filter) among(operations []*operation) (filter, error) {
	var tags []string
	for _, op := range operations {
		tags = append(tags, op.node.get("tags").texts()...)
	}
	slices.Sort(tags)
	tags = slices.Compact(tags)
	f.selectors = slices.Clone(f.selectors)
	for i, s := range f.selectors {
		switch methodOnly := s.method != "" && s.path == nil; {
		case methodOnly && slices.Contains(tags, s.written):
			f.selectors[i].method = ""
		case !methodOnly && !slices.ContainsFunc(operations, s.matches):
			return f, tool.InvalidField("settings."+f.setting, "%q matches no tag, path or operation of the description; correct or remove it. Its tags are: %s",
				brief(s.written), cmp.Or(tool.Shorten(strings.Join(tags, ", "), 1000), "none"))
		}
	}
	return f, nil
}
