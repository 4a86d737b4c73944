package mcp_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

// behindKey serves a remote server only to requests that carry the header.
func behindKey(t *testing.T, header, value string) string {
	t.Helper()
	target, err := url.Parse(startRemote(t, remoteTool{"search", aRead, `{"content":[]}`}).URL)
	rig.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(header) != value {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	return front.URL
}

func TestHostedServersByNameAndByFile(t *testing.T) {
	t.Parallel()
	const instances = "/api/v1/connectors/instances"
	file := "connector: wiki\nauth: {header: X-Key}\nmcp: {url: " + behindKey(t, "X-Key", "key-canary") + "}"
	s := rig.Serve(t, rig.Options{Files: rig.Files{"connectors/wiki.yaml": file}, Args: rig.AllowLoopback("--connectors", "connectors")})
	for connector, address := range map[string]string{
		"render_mcp":    behindKey(t, "Authorization", "Bearer key-canary"),
		"pagerduty_mcp": behindKey(t, "Authorization", "Token token=key-canary"),
		"wiki":          "",
	} {
		s.Do(http.MethodPut, "/api/v1/connectors/"+connector, rig.Object{"settings": rig.Object{"baseUrl": address}}).Want(200)
		s.Post(instances, rig.Object{"name": connector, "connector": connector}).Want(201, "data.status", "pending")
		s.Do(http.MethodPatch, instances+"/"+connector, `{"credentials":{"token":"key-canary"}}`).Want(200, "data.status", "active")
		s.Run(connector+".search", nil).Want(200, "data.status", "succeeded")
	}
	s.NoLeak("canary")

	s.Options.Args = append(s.Options.Args, "--disable", "mcp")
	s.Restart()
	s.Run("render_mcp.search", nil).Want(503).Mentions("error.message", "--disable")
}
