package door

import (
	"net/http"
	"strings"

	"github.com/errand-run/errand/internal/tool"
)

// Unrouted is the error for a request that only a door's catch-all pattern matched.
func Unrouted(mux *http.ServeMux, w http.ResponseWriter, r *http.Request) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		probe := *r
		probe.Method = method
		if _, pattern := mux.Handler(&probe); strings.HasPrefix(pattern, method) {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		return tool.Errorf(tool.CodeNotFound, "No such route. GET /api/v1/openapi.json lists them.")
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	return tool.Errorf(CodeMethod, "This route takes %s.", strings.Join(allowed, " or "))
}
