package hidden_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

const failingProject = `project: crm
secrets: {token: {env: TOKEN}}
apiTools:
  get: {url: "%[1]s/{path}", inputs: [path]}
  graph: {url: "%[1]s/graph", graphql: {query: "query { me { id } }"}}
connections:
  chat: {connector: slack, settings: {baseUrl: "%[1]s"}, credentials: {token: "{token}"}}
hide:
  - {tools: [crm.get], fields: [ssn]}
  - {tools: [crm.graph], fields: [message, code]}
  - {tools: [chat.*], fields: [needed, error]}
`

func TestAnErrorDoesNotQuoteAHiddenFieldWithoutItsName(t *testing.T) {
	t.Parallel()
	replies := map[string]string{
		"/text":               `{"ssn":"` + ssn + `"}`,
		"/list":               `{"ssn":["` + ssn + ` is taken"]}`,
		"/object":             `{"ssn":{"value":"` + ssn + `"}}`,
		"/other":              `{"name":"is taken"}`,
		"/graph":              `{"errors":[{"message":"` + ssn + `","extensions":{"code":"` + ssn + `"}}]}`,
		"/conversations.list": `{"ok":false,"error":"` + ssn + `","needed":"` + ssn + `"}`,
	}
	far := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		reply, fails := replies[r.URL.Path]
		if !fails {
			io.WriteString(w, `{"ok":true}`)
			return
		}
		w.WriteHeader(http.StatusUnprocessableEntity)
		io.WriteString(w, reply)
	}))
	t.Cleanup(far.Close)
	s := rig.Dev(t, rig.Options{Args: rig.AllowLoopback(), Files: rig.Files{
		"errand.yaml": fmt.Sprintf(failingProject, far.URL),
		".env":        "TOKEN=xoxb-test-token\n",
	}})

	for _, path := range []string{"text", "list", "object"} {
		s.Run("crm.get", rig.Object{"path": path}).Want(200).Mentions("data.error.message", "[hidden]").Lacks(ssn)
	}
	for _, name := range []string{"crm.graph", "chat.list_channels"} {
		s.Run(name, nil).Want(200).Mentions("data.error.message", "[hidden]").Lacks(ssn)
	}
	s.Run("crm.get", rig.Object{"path": "other"}).Want(200).Mentions("data.error.message", ": is taken")
	s.NoLeak(ssn)
}
