package api

import (
	"slices"
	"strings"

	"github.com/errand-run/errand/internal/spelling"
	"github.com/errand-run/errand/internal/tool"
)

// refuseUnknownParameters keeps a request from acting without something that it asked for,
// as a call with ?environment=staging would act in main.
func (q *request) refuseUnknownParameters() error {
	if q.r.URL.RawQuery == "" {
		return nil
	}
	for name := range q.r.URL.Query() {
		if slices.Contains(q.route.Query, name) || name == "locale" || q.route.compatible && !namesStage(name) {
			continue
		}
		advice := spelling.Suggest(name, q.route.Query)
		if namesStage(name) {
			advice = "a call names its environment and version in the body of POST " + Prefix + "/executions"
		} else if len(q.route.Query) == 0 {
			advice = "it takes none"
		}
		return tool.InvalidField(tool.Cut(name, 100), "is no parameter of this route; %s", advice)
	}
	return nil
}

// namesStage reports whether a parameter's name asks for an environment or a draft.
func namesStage(name string) bool {
	return slices.Contains([]string{"env", "environment", "environmentalias", "version", "draft"}, strings.ToLower(name))
}

// refuseUnclearFilters is for a list in which a misspelt filter would answer with everything.
func (q *request) refuseUnclearFilters() error {
	for name, values := range q.r.URL.Query() {
		if len(values) > 1 {
			return tool.InvalidField(tool.Cut(name, 100), "is given twice; make one request for each value")
		}
	}
	return q.refuseUnknownParameters()
}
