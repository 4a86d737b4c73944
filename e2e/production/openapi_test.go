package production

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/errand-run/errand/e2e/rig"
)

// shell runs a script in a folder, and returns what it printed.
func shell(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func TestTheOpenAPIDocument(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	document := w.As("").Get(v1 + "/openapi.json").Want(200)
	w.As("").Get(v1+"/errand.schema.json").Want(200, "required", `["project"]`)

	w.Write(rig.Files{"openapi.json": document.Body, "package.json": `{"type":"module"}`, "client.ts": read(t, "testdata/client.ts")})
	rig.Must(t, os.Symlink(filepath.Join(rig.Root(), "e2e/node_modules"), filepath.Join(w.Dir, "node_modules")))
	printed := shell(t, w.Dir, `node_modules/.bin/openapi-typescript openapi.json -o errand.d.ts
		node_modules/.bin/tsc --strict --skipLibCheck --types node --lib es2024 --target es2024 --module nodenext client.ts
		node client.js`, "ERRAND_URL="+w.URL, "ERRAND_TOKEN="+w.Token)
	if want := `[{"outputVars":{"total":42,"keyLength":15},"path":null,"traces":[]},"pending_approval","succeeded",true,"VALIDATION_ERROR"]`; !strings.Contains(printed, want) {
		t.Errorf("the generated client printed %s, want %s", printed, want)
	}

	w.fill()
	kept := works(keyed(w.Client, "own"), "shop.get", nil).Text("data.id")
	things := strings.NewReplacer("executions/{id}", "executions/"+kept, "instances/{id}", "instances/mine", "tools/{name}", "tools/shop.total", "connectors/{name}", "connectors/slack", "groups/{name}", "groups/finance", "people/{id}", "people/owner@localhost",
		"{project}", "shop", "{environment}", "main", "function/{id}", "function/total", "api-tool/{id}", "api-tool/get", "integration/{id}", "integration/slack", "mcp-tool/{id}", "mcp-tool/remote.ping",
		"/schema", "/schema?projectID=shop&environmentAlias=main")
	compiler := jsonschema.NewCompiler()
	rig.Must(t, compiler.AddResource("urn:api", decoded(t, document.Body)))
	for path, operations := range document.Get("paths").Map() {
		if !operations.Get("get.responses.200.content.application/json").Exists() {
			continue
		}
		answer := w.Get(things.Replace(path))
		schema, err := compiler.Compile("urn:api#/paths/" + strings.ReplaceAll(path, "/", "~1") + "/get/responses/200/content/application~1json/schema")
		rig.Must(t, err)
		if err := schema.Validate(decoded(t, answer.Want(200).Body)); err != nil {
			t.Errorf("GET %s: %v", path, err)
		}
	}
}

func decoded(t *testing.T, text string) any {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	rig.Must(t, err)
	return value
}
