package openapi

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestWhatAReplySaysOnlyInHeaders(t *testing.T) {
	t.Parallel()
	const description = `
openapi: 3.0.3
paths:
  /pets:
    get:
      operationId: list
      responses: {200: {headers: {X-Shelter: {}, Set-Cookie: {}, X-RateLimit-Remaining: {}}}}
    post: {operationId: add}
  /plain:
    get: {operationId: plain}
`
	pets := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Type", "application/json")
		header.Set("Set-Cookie", "session=private")
		header.Set("X-RateLimit-Remaining", "4")
		header.Set("X-Pet-Id", "7")
		if r.Method == http.MethodPost {
			header.Set("Location", "/pets/7")
			w.WriteHeader(http.StatusCreated)
			return
		}
		if r.URL.Path == "/pets" {
			header.Set("Link", "</pets?page=2&key="+r.Header.Get("X-Key")+`>; rel="next"`)
			header.Set("X-Total-Count", "31")
			header.Set("X-Shelter", "north")
		}
		io.WriteString(w, "[1]")
	}))
	t.Cleanup(pets.Close)
	manifest := manifestOf("pets.yaml", pets.URL) + `    credentials: {headers: {X-Key: "{key}"}}
secrets: {key: {env: KEY}}
`
	s := rig.Dev(t, rig.Options{
		Files: rig.Files{"errand.yaml": manifest, "pets.yaml": description},
		Env:   []string{"KEY=key-canary"},
		Args:  rig.AllowLoopback(),
	})
	s.Run("pets.list", nil).Want(200, "data.output", "[1]",
		"data.headers", `{"link":"</pets?page=2&key=[secret]>; rel=\"next\"","x-shelter":"north","x-total-count":"31"}`)
	s.Run("pets.plain", nil).Want(200, "data.output", "[1]").Lacks(`"headers"`)
	for range 2 { // the second is a replay
		s.With("Idempotency-Key", "one").Run("pets.add", nil).Want(200, "data.headers", `{"location":"/pets/7","x-pet-id":"7"}`)
	}
	s.CLI("run", "pets.list").Want(0, "page=2")
	s.With("Accept", "application/json, text/event-stream").
		Post("/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pets_list","arguments":{}}}`).
		Want(200, "result.content.0.text", "[1]").Mentions("result.content.1.text", "page=2")
	s.NoLeak("canary")
}
