package core

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/keyring"
)

func TestEnvironments(t *testing.T) {
	onBothStores(t, "serve", func(t *testing.T, w *world) {
		region := func(choice, want string) {
			t.Helper()
			w.Post(v1+"/executions", `{"tool":"shop.get"`+choice+`}`).Want(200).Mentions("data.output.body.query", "region="+want)
		}
		const draft, staging = `,"version":"draft"`, `,"environment":"staging"`
		w.apply("", "region: eu", "region: us").Want(0)
		region("", "eu")
		region(draft, "us")
		w.Get(mainEnv+"/diff").Want(200, "data", `[{"kind":"variable","name":"region","action":"changed","fields":[{"field":"value","before":"eu","after":"us"}]}]`)

		running := make(chan *rig.Response)
		go func() { running <- w.Run("shop.patient", `{"do":"stall","id":"running"}`) }()
		w.service.await(t, "running")
		w.Post(mainEnv+"/publish", nil).Want(200, "data.release", 2)
		w.service.release()
		(<-running).Want(200, "data.status", "succeeded").Mentions("data.output.body.body", "eu")
		region("", "us")
		w.Post(mainEnv+"/publish", nil).Want(200, "data.release", 2)
		w.Post(mainEnv+"/rollback", nil).Want(200, "data.release", 1)
		region("", "eu")
		region(draft, "us")
		w.Post(mainEnv+"/rollback", nil).Want(409)
		w.Post(mainEnv+"/publish", nil).Want(200, "data.release", 3)
		w.Post(mainEnv+"/rollback", nil).Want(200, "data.release", 1)

		w.Post(v1+"/projects/shop/environments", `{"alias":"staging"}`).Want(201)
		w.Post(v1+"/executions", `{"tool":"shop.get"`+staging+draft+`}`).Want(422, "error.code", "SECRET_MISSING")
		w.Post(v1+"/executions", `{"tool":"shop.get"`+staging+`}`).Want(404).Mentions("error.message", "publish")
		w.apply("--env staging --publish", "integrations:\n  slack: chat", `  chat_test: {connector: slack, settings: {baseUrl: SERVICE/slack}, credentials: {token: xoxb-test-token}}
integrations:
  slack: {draft: chat_test, published: chat}
environments:
  staging: {variables: {region: sandbox}}`).Want(0)
		w.Do(http.MethodPut, v1+"/projects/shop/environments/staging/secrets/shop_key", `{"value":"staging-key"}`).Want(200)
		region(staging, "sandbox")
		if got := w.service.authorization("any"); got != "Bearer staging-key" {
			t.Fatalf("staging sent %q", got)
		}
		w.Post(v1+"/executions", `{"tool":"shop.slack_list_channels"`+staging+draft+`}`).Want(200, "data.output.account", "test")
		w.Post(v1+"/executions", `{"tool":"shop.slack_list_channels"`+staging+`}`).Want(200, "data.output.account", "team")
		remove(w.Client, mainEnv).Want(409)
		remove(w.Client, v1+"/projects/shop/environments/staging").Want(200)
		w.Post(v1+"/executions", `{"tool":"shop.get"`+staging+`}`).Want(404)

		// A secret that leaves the file keeps its hosts for as long as it keeps its value.
		w.apply("", "  elsewhere_key: {env: ELSEWHERE_KEY, hosts: [localhost]}\n", "", "key: elsewhere_key", "key: shop_key").Want(0)
		w.Post(stable("api-tool", "get"), getInputs("echo", "x", "{elsewhere_key}")).Want(403, "errorCode", "DESTINATION_BLOCKED")
	})
}

func TestKeyRotation(t *testing.T) {
	onBothStores(t, "serve", func(t *testing.T, w *world) {
		agent := w.agent(`"tools":["*"]`)
		waiting := ask(agent, "shop.gated", `{"id":"rotated"}`)
		works := func() {
			t.Helper()
			agent.Run("shop.get", nil).Want(200, "data.output.body.auth", "Bearer [secret]")
			keyed(agent, "k").Run("chat.list_channels", nil).Want(200, "data.output.account", "team")
			w.Get(waiting).Want(200, "data.input.id", "rotated")
		}
		works()
		keyFile := filepath.Join(w.DataDir, keyring.FileName)
		inFile, _ := os.ReadFile(keyFile)
		i := slices.IndexFunc(w.Options.Env, func(entry string) bool { return strings.HasPrefix(entry, "ERRAND_MASTER_KEY=") })
		setKeys := func(list string) {
			if i >= 0 {
				w.Options.Env[i] = "ERRAND_MASTER_KEY=" + list
			} else if err := os.WriteFile(keyFile, []byte(list), 0o600); err != nil {
				t.Fatal(err)
			}
			w.Restart()
		}
		old, next := strings.TrimSpace(string(inFile)), keyring.Generate()
		if i >= 0 {
			old = strings.TrimPrefix(w.Options.Env[i], "ERRAND_MASTER_KEY=")
		}
		// As after a rotation that was cut short: some values under each key.
		setKeys(next + "," + old)
		w.Do(http.MethodPut, mainEnv+"/secrets/shop_key", `{"value":"sealed anew"}`).Want(200)
		works()
		w.Post(v1+"/keys/master/rotate", nil).Want(200)
		works()
		if i < 0 {
			w.Post(v1+"/keys/master/rotate", `{"dropOldKeys":true}`).Want(200)
			inFile, _ = os.ReadFile(keyFile)
			if next = string(inFile); strings.Contains(next, ",") || strings.Contains(next, old) {
				t.Fatal("the key file still holds an old key")
			}
		}
		setKeys(next)
		works()

		w.Post(v1+"/keys/signing/rotate", nil).Want(200)
		works()
		renewed := w.As(w.Post(v1+"/keys/signing/rotate", `{"revokeTokens":true}`).Want(200).Text("data.token"))
		agent.Get(v1 + "/me").Want(401)
		w.Get(v1 + "/me").Want(401)
		renewed.Get(v1 + "/me").Want(200)
		w.Restart()
		w.Get(v1 + "/me").Want(200)
	})
}
