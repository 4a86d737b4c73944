//go:build long

package search_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

// Only the catalog's tools count as right, so an imported one that would do as well counts against the score.
func TestPlainRequestsAmongImportedTools(t *testing.T) {
	s, connectorOf := withCatalog(t, rig.Options{})
	for name, path := range map[string]string{
		"github": testserver.GitHubDescription(t),
		"jira":   filepath.Join(os.Getenv("ERRAND_SPECS"), "jira.json"),
		"asana":  filepath.Join(os.Getenv("ERRAND_SPECS"), "asana.yaml"),
	} {
		host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, path) }))
		t.Cleanup(host.Close)
		s.Post("/api/v1/connectors/instances", rig.Object{
			"name": name + "_api", "connector": "openapi", "scope": "team", "settings": rig.Object{"spec": host.URL + "/description", "baseUrl": nowhere},
		}).Want(201)
		s.Get("/api/v1/connectors/instances/"+name+"_api/tools?limit=100").Want(200, "data.#", 100)
	}
	if _, heldOut := measure(t, s, connectorOf); heldOut.amongFive < 75 {
		t.Errorf("of the 100 held-out requests: %+v", heldOut)
	}
}
