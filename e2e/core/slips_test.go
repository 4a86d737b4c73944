package core

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestAnEnvironmentInTheQueryNeverRunsInMain(t *testing.T) {
	t.Parallel()
	s := newStages(t)
	s.setKey("staging", "test-canary")
	s.seen = nil
	const call, onConnection = `{"tool":"chat.list_channels"}`, instances + "/chat/tools/list_channels/execute"
	for _, query := range []string{"?environment=staging", "?env=staging", "?environmentAlias=staging", "?version=draft"} {
		s.Post(v1+"/executions"+query, call).Want(400).Mentions("error.message", "in the body")
		s.Post(v1+"/decisions"+query, call).Want(400)
		s.Post(onConnection+query, `{"input":{}}`).Want(400)
	}
	s.Post(v1+"/executions?dryRun=true", call).Want(400).Mentions("error.message", "dryRun")
	s.Do(http.MethodDelete, v1+"/projects/store/environments/staging?dryRun=true", nil).Want(400)
	runIn(s.Client, "staging", "chat.list_channels", "{}").Want(200)
	s.onlySaw(t, "test at sandbox")
	s.Post(onConnection+"?trace=1", `{"input":{}}`).Want(200)
}

func TestAnUnsetVariableNeverMeansMain(t *testing.T) {
	t.Parallel()
	s := newStages(t)
	s.setKey("staging", "test-canary")
	s.seen = nil
	for path, body := range map[string]string{
		"/executions": `{"tool":"chat.list_channels","environment":""}`,
		"/decisions":  `{"tool":"chat.list_channels","version":""}`,
		"/scripts":    `{"code":"await tools.call('chat.list_channels')","environment":""}`,
	} {
		s.Post(v1+path, body).Want(400).Mentions("error.message", "is empty")
	}
	s.Post("/mcp?environment=", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).Want(400)
	for _, args := range [][]string{
		{"run", "chat.list_channels", "--env", ""}, {"apply", "--publish", "--env="}, {"publish", "--project", ""},
		{"token", "create", "bot", "--env", ""}, {"tools", "--workspace", ""},
	} {
		s.CLI(args...).Want(2, "is empty")
	}
	s.Post(v1+"/scripts", `{"code":"return 'environment'","environment":null}`).Want(200, "data.output", "environment")
	runIn(s.Client, "staging", "chat.list_channels", "{}").Want(200)
	s.onlySaw(t, "test at sandbox")
}

func TestBlankCredentialsEraseNothing(t *testing.T) {
	t.Parallel()
	s := newStages(t)
	s.Post(instances, rig.Object{
		"name": "loose", "connector": "openapi", "scope": "team",
		"settings": rig.Object{"spec": s.url + "/loose/openapi.json"}, "credentials": rig.Object{"token": "kept-canary"},
	}).Want(201)
	s.seen = nil
	for _, blank := range []string{`{"token":""}`, `{"token":"     "}`, `{"token":null}`, `{"headers":{}}`} {
		s.Do(http.MethodPatch, instances+"/loose", `{"credentials":`+blank+`}`).Want(400)
	}
	s.Run("loose.list", nil).Want(200, "data.status", "succeeded")
	s.onlySaw(t, "kept at loose")
	s.Do(http.MethodPatch, instances+"/loose", `{"credentials":{}}`).Want(200)
}

func TestListsOfPeopleTakeOnlyWhatCanMatch(t *testing.T) {
	t.Parallel()
	s := newStages(t)
	for _, entry := range []string{"*@acme.test", "a@acme.test, b@acme.test", "Ann <a@acme.test>", "a@"} {
		list := []string{entry}
		s.Do(http.MethodPut, v1+"/groups/finance", rig.Object{"members": list}).Want(400)
		s.Post(instances, rig.Object{
			"name": "loose", "connector": "slack", "scope": "team", "settings": rig.Object{"baseUrl": s.url}, "approvers": list,
		}).Want(400).Mentions("error.message", "approvers")
		s.apply("--dry-run", "approval: writes", fmt.Sprintf("allow: [%q]", entry)).Want(2, "allow")
		s.apply("--dry-run", "connector: slack,", fmt.Sprintf("connector: slack, allow: [%q],", entry)).Want(2, "allow")
	}
}
