package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestConnections(t *testing.T) {
	t.Parallel()
	onSites(t, map[string]func(*site){
		"a team connection":    teamConnection,
		"consent":              consent,
		"a description's file": describedAPI,
		"notices":              notices,
	})
}

const addChat = "connection add chat --connector slack --team --set baseUrl=SERVICE"

func teamConnection(s *site) {
	s.errand("connector list").Want(0, "slack", "sql")
	s.errand("connector list text messages").Want(0, "twilio", "service").Lacks("stripe")
	s.errand("connector list linear").Want(0, "linear_mcp", "hosted").Lacks("twilio")
	s.errand("connector show slack").Want(0, "baseUrl", "token", "send_message")
	s.errand("connection add slak").Want(2, "did you mean slack?")
	s.errand(addChat+" --set basUrl=x").Want(2, "did you mean baseUrl?")
	s.piped(`{"token": canary-bad}`, addChat).Want(2, "not valid JSON").Lacks("canary")

	s.errand(addChat).Want(0, "pending")
	s.errand("connection test chat").Want(1)
	s.piped("canary-first\r\n", "connection update chat --credentials").Want(0, "active", "bot at Shop").Lacks("canary")
	s.errand("connection update chat --credentials").Want(2, "nothing was changed")
	s.errand("connection update chat").Want(2, "--help")
	s.errand("connection update chat --approvers a@example.com,b@example.com --allow admin").Want(0, "a@example.com, b@example.com")
	s.sends("run chat.list_channels limit=5", "limit=5", "Bearer canary-first ")
	if screen, code := atTerminal(s.t, s.command("connection", "update", "chat", "--credentials"), "token (", "canary-typed\r"); code != 0 || strings.Contains(screen, "canary") {
		s.t.Fatalf("exit code %d: %s", code, screen)
	}
	s.sends("connection refresh chat", "/auth.test", "canary-typed")
	s.piped(`{"token": "canary-json"}`, "connection update chat --credentials --set baseUrl=SERVICE/moved").Want(0)
	s.sends("run chat.list_channels", "/moved/conversations.list", "canary-json")

	s.errand("run chat.send_message channel=C0123456789 text=hello").Want(4)
	s.errand("approvals").Want(0, "bot at Shop", s.URL, "hello")
	s.errand("connection tool chat.send_message --requires-approval=false").Want(0, "at once")
	s.sends("run chat.send_message channel=C0123456789 text=hello", "chat.postMessage")
	s.errand("connection show chat").Want(0, "send_message", "on approval").Lacks("canary")

	s.errand("connection tool chat.list_users --enabled=false").Want(0)
	s.errand("run chat.list_users").Want(2, "disabled", "`errand connection tool")
	s.errand("connector update slack --enabled=false").Want(0)
	s.errand("run chat.list_channels").Want(2, "switched off")
	s.errand("connection list").Want(0, "chat", "team")
	s.errand("connection remove chat").Want(0)
	wantText(s.t, s.errand("connection list --json").Want(0).Stdout, "[]\n")
}

func consent(s *site) {
	s.piped("canary-app", "connector update slack --set baseUrl=SERVICE --oauth-client-id app-1").Want(0, "app-1", "/oauth/callback").Lacks("canary")
	s.errand("connector update slack --no-oauth").Want(0, s.URL).Lacks("app-1")
	s.piped("canary-mine", "connection add slack").Want(0, "personal")
	agent := s.server.In(s.t).As(s.errand("token create helper --tool slack.* --json").Want(0).Text("token"))
	run := func() *rig.Output {
		return agent.CLI("run", "slack.list_channels", "limit=1", "--user", "owner@localhost")
	}

	run().Want(2)
	s.errand("consent add helper slack").Want(2, "CONNECTION.TOOL")
	s.errand("consent add helper slack.list_channels").Want(0)
	s.errand("consent list slack").Want(0, "helper", "slack.list_channels")
	run().Want(0)
	agent.CLI("tools", "--user", "owner@localhost").Want(0, "slack.list_channels").Lacks("list_users")
	s.errand("consent add helper slack.send_message").Want(0)
	agent.CLI("run", "slack.send_message", "channel=C0123456789", "text=hello", "--user", "owner@localhost").Want(4)
	s.errand("approvals").Want(0, "hello", "errand approve")
	invite := strings.TrimSpace(s.errand("invite create admin@example.com --role admin").Want(0).Stdout)
	admin := rig.Command{Args: []string{"login", invite}, Stdin: "a long password", Home: s.t.TempDir()}
	admin.Run(s.t).Want(0)
	admin.Args = []string{"approvals"}
	admin.Run(s.t).Want(0, "No call waits").Lacks("send_message")
	s.errand("consent remove helper slack.list_users").Want(2, "no consent")
	s.errand("consent remove helper slack.list_channels").Want(0)
	run().Want(2)
	s.want(s.t, 1, "conversations.list", "canary-mine")
}

func describedAPI(s *site) {
	elsewhere := rig.Folder(s.t, rig.Files{
		"pets.yaml":  "openapi: 3.0.3\ninfo: {title: Pets, version: '1'}\npaths: {/pets: {$ref: paths.json}}",
		"paths.json": `{"get": {"operationId": "list_pets", "responses": {"200": {"description": "Pets"}}}}`,
	})
	const add = "connection add pets --connector openapi --team --set baseUrl=SERVICE --set spec="
	s.errand(add+"gone.yaml").Want(2, "gone.yaml")
	s.errand(add+filepath.Join(elsewhere, "pets.yaml")).Want(0, "active")
	s.errand("connection update pets --set baseUrl=SERVICE/v2").Want(0, "spec=pets.yaml")
	s.sends("run pets.list_pets", "GET /v2/pets")

	rig.Write(s.t, elsewhere, rig.Files{"paths.json": `{"get": {"operationId": "find_pets", "responses": {"200": {"description": "Pets"}}}}`})
	s.errand("connection update pets --set spec=gone.yaml").Want(2, "gone.yaml")
	s.sends("run pets.list_pets", "GET /v2/pets")
	s.errand("connection update pets --set spec="+filepath.Join(elsewhere, "pets.yaml")).Want(0, "active")
	s.sends("run pets.find_pets", "GET /v2/pets")
	s.errand("run pets.list_pets").Want(2, "no tool")
	s.errand("audit").Want(0, "settings, files")
}

func notices(s *site) {
	s.piped("canary-slack", addChat).Want(0)
	s.errand("notice add --slack chat").Want(2, "channel")
	s.errand("notice add --slack chat --channel C0123456789").Want(0)
	secret := s.piped(s.URL+"/hook/canary-path\n", "notice add --webhook -").Want(0, "whsec_").Stdout
	listed := s.errand("notice list --json").Want(0).Lacks("canary", strings.TrimSpace(secret))

	id := s.errand("run chat.send_message channel=C9999999999 text=hello --json").Want(4).Text("id")
	rig.Eventually(s.t, "both notices", func() bool {
		return s.count("/hook/canary-path", id) > 0 && s.count("chat.postMessage", "C0123456789", id) > 0
	})
	s.errand("notice remove " + listed.Text(`#(url!="").id`)).Want(0)
	s.errand("notice list").Want(0, "C0123456789 through chat").Lacks(s.URL)
}
