package httpcall

import (
	"strings"

	"github.com/errand-run/errand/internal/tool"
)

// Destination gives the method and the address, without its query, of the request that an API tool would send.
// Both are empty for any other runner. Of an address that holds a secret, only the host is given.
func Destination(runner tool.Runner, call *tool.Call) (method, address string) {
	api, isAPITool := runner.(*apiRunner)
	if !isAPITool {
		return "", ""
	}
	request, err := api.build(call)
	if err != nil {
		return "", ""
	}
	origin := request.URL.Scheme + "://" + request.URL.Host
	address = origin + request.URL.EscapedPath()
	// A secret may be a whole URL, so the query is needed to recognise it.
	if whole := request.URL.String(); call.Mask.Text(whole) != whole {
		beforeQuery, _, hasQuery := strings.Cut(call.Mask.Text(whole), "?")
		if !hasQuery || beforeQuery != address {
			address = call.Mask.Text(origin)
		}
	}
	return request.Method, tool.Cut(address, 500)
}
