// Package apidoc serves the API's OpenAPI document, made from the routes and their types, and the JSON Schema of errand.yaml.
package apidoc

import (
	"net/http"
	"sync"

	"github.com/errand-run/errand/internal/door"
	"github.com/errand-run/errand/internal/door/api"
	"github.com/errand-run/errand/internal/manifest"
)

// Mount adds both. They need no token, and are built when first asked for.
func Mount(mux *http.ServeMux, services *door.Services) {
	serve := func(name string, build func() ([]byte, error)) {
		once := sync.OnceValues(build)
		mux.HandleFunc("GET "+api.Prefix+"/"+name, func(w http.ResponseWriter, r *http.Request) {
			content, err := once()
			if err != nil {
				fault, status := services.Fault(w, r, err)
				http.Error(w, fault.Message, status)
				return
			}
			door.Send(w, http.StatusOK, content)
		})
	}
	serve("openapi.json", func() ([]byte, error) { return Document(services.Version, services.Access.URL("")) })
	serve("errand.schema.json", manifest.JSONSchema)
}
