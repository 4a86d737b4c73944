package httptools

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/rawjson"
)

const leakTools = `
  read: &tool
    url: "http://ana:{key}@HOST/{path}?api_key={key}"
    secrets: {key: shop_key}
    inputs: [path]
  write: {<<: *tool, method: POST}
  unreached: {<<: *tool, url: "https://ana:{key}@HOST/{path}?api_key={key}"}  # the service speaks no TLS
  note: {method: POST, url: "{base}/200", json: {text: "{text}"}, inputs: [text]}
connections:
  chat:
    connector: slack
    settings: {baseUrl: "{base}/401"}
    credentials: {token: "{shop_key}"}
`

// secretForms are the ways in which a service might say the secret back.
func secretForms() map[string]string {
	return map[string]string{
		"raw": secret, "json": string(rawjson.Quote(secret)), "query": url.QueryEscape(secret), "path": url.PathEscape(secret),
		"base64": inBase64(secret), "base64url": base64.RawURLEncoding.EncodeToString([]byte(secret)), "basic": "Basic " + inBase64("ana:"+secret),
	}
}

// echoSecret answers with the status that starts the path, or drops the connection.
func echoSecret(w http.ResponseWriter, r *http.Request) {
	first, _, _ := strings.Cut(r.URL.Path[1:], "/")
	status, err := strconv.Atoi(first)
	if err != nil {
		connection, _, _ := http.NewResponseController(w).Hijack()
		if first == "garbled" {
			_, _ = fmt.Fprintf(connection, "%s\r\n\r\n", r.RequestURI)
		}
		_ = connection.Close()
		return
	}
	body := secretForms()
	body[secret], body["url"] = "in a key", r.RequestURI
	w.Header().Set("X-Echo", r.Header.Get("Authorization"))
	encoded, _ := json.Marshal(body, jsontext.EscapeForHTML(true))
	answer(w, status, "application/json", string(encoded))
}

func TestSecretsStayHidden(t *testing.T) {
	t.Parallel()
	upstream := serve(t, echoSecret)
	s := rig.Dev(t, shop(upstream.URL, strings.ReplaceAll(leakTools, "HOST", upstream.Listener.Addr().String())))
	// The last letters of a base64 form depend on what follows the secret.
	canaries := []string{"canary", inBase64(secret)[:20], inBase64("ana:" + secret)[8:24], base64.RawURLEncoding.EncodeToString([]byte(secret))[:20]}
	clean := func(response *rig.Response) *rig.Response {
		t.Helper()
		equal(t, jsontext.Value(response.Body).IsValid(), true)
		s.Get("/api/v1/executions/" + response.Header.Get("Errand-Execution-Id")).Want(200).Lacks(canaries...)
		return response.Lacks(canaries...)
	}

	upstream.taken() // the connection's test
	echoed := clean(s.Run("shop.read", `{"path":"200"}`)).Want(200, "data.status", "succeeded", `data.output.body.\[secret\]`, "in a key", "data.output.body.raw", "[secret]")
	for form := range secretForms() {
		echoed.Mentions("data.output.body."+form, "[secret]")
	}
	got := upstream.only(t)
	user, password, _ := got.BasicAuth()
	equal(t, user+password+got.URL.Query().Get("api_key"), "ana"+secret+secret)

	for path, want := range map[string]string{"200": "succeeded", "400": "failed", "dropped": "unknown", "garbled": "unknown"} {
		input := rig.Object{"path": path}
		// With a key the whole output is stored, and then replayed.
		for range 2 {
			clean(s.With("Idempotency-Key", path).Run("shop.write", input)).Want(200, "data.status", want)
		}
		clean(s.Post(projectRoute("api-tool", "write"), rig.Object{"inputs": input})).Want(200, "success", want == "succeeded")
		s.CLI("run", "shop.write", "path="+path).Lacks(canaries...)
	}

	upstream.taken()
	clean(s.Post(projectRoute("api-tool", "note"), `{"inputs":{"text":"{shop_key}"}}`)).Want(200, "output.body.raw", "[secret]")
	equal(t, rig.JSON(upstream.only(t).body).Text("text"), secret)

	clean(s.Run("chat.list_users", nil)).Want(200, "data.status", "failed")
	s.Get("/api/v1/connectors/instances").Want(200).Lacks(canaries...)
	s.Get("/api/v1/executions").Want(200).Lacks(canaries...)

	clean(s.Run("shop.unreached", `{"path":"200"}`)).Want(200, "data.status", "failed", "data.error.code", "CONNECTION_FAILED")
	s.NoLeak(canaries...)
	s.Stop()
	s.NoLeak(canaries...)
}
