package mcp_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

const modelsManifest = `project: shop
secrets:
  key: {env: KEY}
apiTools:
  echo: &echo
    method: POST
    url: "%[1]s/echo"
    json: {limit: "{limit}", filter: "{filter}"}
    inputs: {limit: {type: number, default: 20}, filter: {type: json, default: 0}}
  gated:
    <<: *echo
    requiresApproval: true
    autoApprove: [{limit: [5], filter: any}]
  get: {url: "%[1]s/{path}", headers: {X-Key: "{key}"}, inputs: [path], secrets: {key: key}}
connections:
  far: {connector: mcp, settings: {url: %[2]q}}
`

const (
	eitherInput = `"inputSchema":{"anyOf":[
		{"type":"object","properties":{"id":{"type":"integer"},"tags":{"type":["array","null"],"items":{"enum":["a"]}}},"required":["id"]},
		{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]}]}`
	filterInput = `"inputSchema":{"type":"object","properties":{"where":{"$ref":"#/$defs/F"},"ten":{"maxItems":10,"items":{"type":"string"}}},
		"$defs":{"F":{"anyOf":[
		{"properties":{"op":{"const":"and"},"of":{"items":{"$ref":"#/$defs/F"}}}},
		{"properties":{"op":{"const":"or"},"of":{"items":{"$ref":"#/$defs/F"}}}},
		{"properties":{"op":{"const":"not"},"of":{"items":{"$ref":"#/$defs/F"}}}}]}}}`
	readOnly = `"annotations":{"readOnlyHint":true},`
)

func TestWhatModelsSendAndTake(t *testing.T) {
	t.Parallel()
	picture := "\x89PNG\r\n\x1a\n" + strings.Repeat("pixels", 15_000)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/echo":
			io.Copy(w, r.Body)
		case "/key":
			fmt.Fprintf(w, `{"plain":%q,"hex":"%[1]x"}`, r.Header.Get("X-Key"))
		case "/picture":
			w.Header().Set("Content-Type", "application/octet-stream")
			io.WriteString(w, picture)
		case "/mislabelled":
			w.Header().Set("Content-Type", "image/png")
			io.WriteString(w, "no picture")
		}
	}))
	t.Cleanup(service.Close)
	essay := strings.Repeat("It says much. ", 200)
	var inputs []string
	for i := range 20 {
		inputs = append(inputs, fmt.Sprintf(`"p%d":{"type":"string","description":%q}`, i, essay))
	}
	wordy := fmt.Sprintf(`"description":%q,"inputSchema":{"type":"object","properties":{%s}}`, essay, strings.Join(inputs, ","))
	far := startRemote(t, remoteTool{"wordy", wordy, echoed},
		remoteTool{"either", readOnly + eitherInput, echoed}, remoteTool{"filter", readOnly + filterInput, echoed},
		remoteTool{"garbled", aRead, "{\"content\":[{\"type\":\"text\",\"text\":\"caf\xe9\"}]}"})
	s := rig.Dev(t, rig.Options{Args: rig.AllowLoopback(), Env: []string{"KEY=canary-key \t"}, Files: rig.Files{
		"errand.yaml": fmt.Sprintf(modelsManifest, service.URL, far.URL),
	}})
	model := newAgent(s, "model", "shop.*", "far.*")
	run := func(name string, test func(*testing.T, agent)) {
		t.Run(name, func(t *testing.T) { test(t, agent{Client: model.In(t)}) })
	}

	run("arguments are read as they were meant", func(_ *testing.T, a agent) {
		a.call("shop_echo", `{"limit":"5","filter":"{\"id\":7}"}`).Mentions(firstText, `"body":{"limit":5,"filter":{"id":7}}`)
		a.call("shop_echo", `{"limit":null}`).Mentions(firstText, `"limit":20`)
		a.call("shop_echo", `{"limit":"five"}`).Want(200, status, "refused").Mentions(firstText, "limit: must be a number")
		a.call("run_tool", `{"name":"far_either","input":"{\"id\":\"7\",\"tags\":\"[\\\"A\\\"]\"}"}`).
			Want(200, "result.structuredContent", `{"id":7,"tags":["a"]}`)
		a.call("far_either", `"{\"name\":\"x\"}"`).Want(200, "result.structuredContent", `{"name":"x"}`)
		a.call("search_tools", `{"query":"echo","limit":"1"}`).Mentions(firstText, "shop_echo")
	})

	run("other routes read less", func(_ *testing.T, a agent) {
		a.Run("shop.echo", rig.Object{"limit": nil}).Want(200, "data.output.body.limit", 20)
		a.Run("shop.echo", rig.Object{"limit": "5"}).Want(400)
		a.Run("shop.echo", rig.Object{"filter": "[1]"}).Want(200, "data.output.body", `{"limit":20,"filter":"[1]"}`)
		a.Post("/api/v1/connectors/instances/far/tools/filter/execute", `{"input":{"ten":[null]}}`).Want(400)
	})

	run("the reading comes before approval and the key", func(t *testing.T, a agent) {
		a.call("shop_gated", `{"limit":"5"}`).Want(200, status, "succeeded")
		id := a.call("shop_gated", `{"limit":"6"}`).Want(200, status, "pending_approval").Text(executionID)
		a.call("shop_gated", `{"limit":6}`).Want(200, executionID, id)
		s.In(t).Get("/api/v1/executions/"+id).Want(200, "data.input", `{"limit":6,"filter":0}`)
		s.In(t).Post("/api/v1/executions/"+id+"/approve", "{}").Want(200)
		a.call("get_execution", `{"id":"`+id+`"}`).Mentions(firstText, `"limit":6,`)

		keyed := agent{Client: a.With("Idempotency-Key", "k")}
		id = keyed.call("shop_echo", `{"limit":"5"}`).Want(200, status, "succeeded").Text(executionID)
		for _, same := range []string{`{"limit":"5"}`, `{"limit":5}`, `{"limit":" 5"}`} {
			keyed.call("shop_echo", same).Want(200, status, "succeeded", executionID, id, isError, rig.Absent{})
		}
		keyed.call("shop_echo", `{"limit":"6"}`).Mentions(firstText, "IDEMPOTENCY_CONFLICT")
	})

	run("a listed schema is portable, and the original is checked", func(_ *testing.T, a agent) {
		const either = `result.tools.#(name=="far_either").inputSchema`
		a.ask("tools/list", "{}").Want(200, either+".anyOf", rig.Absent{}, either+".description", "Give one of these: id; name.",
			either+".properties.tags.type", "array", either+".properties.tags.items.type", "string").Lacks("$ref")
		a.call("far_either", `{}`).Want(200, status, "refused").Mentions(firstText, "id: is required", "name: is required")
	})

	run("deep and long inputs are judged", func(_ *testing.T, a agent) {
		a.call("far_filter", `{"where":`+strings.Repeat(`{"op":"not","of":[`, 30)+strings.Repeat("]}", 30)+"}").Want(200, status, "succeeded")
		a.call("far_filter", `{"ten":[`+strings.Repeat("0,", 500_000)+"0]}").Mentions(firstText, "ten: must have at most 10 items")
	})

	run("a long description is short unless asked for whole", func(t *testing.T, a agent) {
		brief := a.call("describe_tool", `{"name":"far_wordy"}`).Mentions("result.content.1.text", "whole: true").Text(firstText)
		if len(brief) > 8<<10 || len(rig.JSON(brief).Strings("inputSchema.properties.@keys")) != 20 {
			t.Errorf("in %d bytes it is %.500s", len(brief), brief)
		}
		a.call("describe_tool", `{"name":"far_wordy","whole":true}`).Want(200, "result.content.#", 1).Mentions(firstText, essay)
		if found := a.call("search_tools", `{"query":"wordy"}`).Mentions(firstText, "far_wordy").Text(firstText); len(found) > 400 {
			t.Errorf("one match is %s", found)
		}
	})

	run("an image is an image", func(_ *testing.T, a agent) {
		shown := a.call("shop_get", `{"path":"picture"}`).Want(200, "result.content.#", 2, "result.content.1.type", "image",
			"result.content.1.mimeType", "image/png", "result.content.1.data", base64.StdEncoding.EncodeToString([]byte(picture)))
		shown.Mentions(firstText, `"status":200`, "given as an image")
		a.call("shop_get", `{"path":"mislabelled"}`).Want(200, status, "succeeded").Lacks(`"type":"image"`)
	})

	run("a result that is not UTF-8 says so", func(_ *testing.T, a agent) {
		a.call("far_garbled", `{}`).Want(200, isError, true).Mentions(firstText, "BAD_REPLY")
	})

	run("a secret is masked as it was sent", func(_ *testing.T, a agent) {
		a.call("shop_get", `{"path":"key"}`).Mentions(firstText, `{"plain":"[secret]","hex":"[secret]"}`)
	})
}
