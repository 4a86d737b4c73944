package openapi

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

// maxHeaderBytes bounds the headers that one result shows.
const maxHeaderBytes = 16 << 10

var (
	// tellingHeaders say where a result is, or which version of it this is.
	tellingHeaders = []string{"link", "location", "content-location", "content-range", "etag", "operation-location", "azure-asyncoperation"}
	// pagingWords are found in the names that services give their paging headers, such as X-Next-Page and X-WP-Total.
	pagingWords = []string{"page", "pages", "paging", "pagination", "total", "totalpages", "count", "cursor", "next", "continuation", "marker", "more"}
	// routineWords are found in headers that descriptions list on every reply and that say nothing of the result.
	routineWords = []string{"cookie", "ratelimit", "rate-limit", "access-control", "cache-control", "request-id"}
)

// declaredHeaders lists, in lower case, the headers that the description promises in a good reply.
func (d *draft) declaredHeaders() []string {
	var names []string
	d.successes(func(_ string, response *node) {
		for _, name := range response.get("headers").names() {
			if name = strings.ToLower(name); !isRoutine(name) && !isTelling(name) {
				names = append(names, name)
			}
		}
	})
	slices.Sort(names)
	return slices.Compact(names)
}

func isRoutine(name string) bool {
	return slices.ContainsFunc(routineWords, func(word string) bool { return strings.Contains(name, word) })
}

func isTelling(name string) bool {
	if slices.Contains(tellingHeaders, name) {
		return true
	}
	for word := range strings.SplitSeq(name, "-") {
		if slices.Contains(pagingWords, word) {
			return true
		}
	}
	return false
}

// standsForBody reports a header that is the answer of a reply without a body, such as X-Message-Id.
func standsForBody(name, method string) bool {
	if method == http.MethodHead && slices.Contains([]string{"content-length", "content-type", "last-modified"}, name) {
		return true
	}
	return strings.HasSuffix(name, "-id") || strings.HasSuffix(name, "entityid")
}

// headersOf picks the headers of a reply that a caller needs. It is nil if there are none.
func (r *operationRunner) headersOf(result *tool.Result) jsontext.Value {
	var picked rawjson.Object
	room, empty := maxHeaderBytes, string(result.Output) == "{}"
	for _, written := range slices.Sorted(maps.Keys(result.ReplyHeader)) {
		name := strings.ToLower(written)
		wanted := isTelling(name) || slices.Contains(r.headers, name) || empty && standsForBody(name, r.method)
		if !wanted || isRoutine(name) {
			continue
		}
		// A value is shown whole or not at all, since half a cursor or half a secret must not get out.
		value := strings.Join(result.ReplyHeader[written], ", ")
		if size := len(name) + len(value); size <= room {
			room -= size
			picked = append(picked, rawjson.Member{Name: name, Value: rawjson.Quote(value)})
		}
	}
	if picked == nil {
		return nil
	}
	return picked.JSON()
}
