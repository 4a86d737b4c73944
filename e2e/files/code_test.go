package files

import (
	"net/http"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

// large is the size of a download that becomes a file by itself.
const large = 16*mib + 1

func TestAFunctionsDownloadIsItsCallersOnlyIfItIsReturned(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil, "--file-quota", "20")
	made := w.Post(v1+"/tokens", rig.Object{"automation": "narrow", "tools": []string{"shop.*relay"}}).Want(201)
	narrow := w.As(made.Text("data.token"))

	asked := narrow.Run("shop.relay", rig.Object{"size": large, "then": "shop.put"}).Want(202)
	narrow.Get(v1+"/files").Want(200, "data", "[]")
	w.Post(v1+"/executions/"+asked.Text("data.waitsFor")+"/approve", nil).Want(200)
	narrow.Get(v1+"/executions/"+asked.Text("data.id")+"?wait=60").
		Want(200, "data.output.outputVars.sent", digest(content(large)))

	// The quota has room for one, so each of these needs the one before to be gone.
	works(narrow, "shop.relay", rig.Object{"size": large})
	given := works(narrow, "shop.relay", rig.Object{"size": large, "give": true}).Text("data.output.outputVars.file")
	narrow.Do(http.MethodDelete, v1+"/files/"+given, nil).Want(200)

	w.Run("shop.hidden_relay", rig.Object{"size": large, "give": true}).Want(200, "data.status", "failed").Lacks("fil_")
}

func TestCodeKeepsItsFilesWhileItWaits(t *testing.T) {
	onBothStores(t, func(t *testing.T, w *world) {
		agent := w.agent("agent")
		named, spare := upload(agent, "terms.txt", "terms"), upload(agent, "spare.txt", "spare")
		code := `const {body} = await tools.call("shop.fetch");
			await tools.call("shop.gated_fetch");
			const sent = [];
			for (const document of [body, {file: '` + named + `'}]) sent.push(await tools.call("shop.put", {document}));
			return [body.filename, ...sent.map((reply) => reply.body.sha256)].join(" ");`
		params := rig.Object{"name": "run_code", "arguments": rig.Object{"code": code}}
		asked := agent.Post("/mcp?list=search",
			rig.Object{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).Want(200)
		call := v1 + "/executions/" + asked.Text("result.structuredContent.id")

		_, err := w.OpenStore().ExecContext(t.Context(), "UPDATE files SET expires_at = 1")
		rig.Must(t, err)
		agent.Get(v1 + "/files/" + spare).Want(404)
		agent.Do(http.MethodDelete, v1+"/files/"+named, nil).Want(409)
		w.Get(v1 + "/files/" + named).Want(404) // nobody is asked to approve that file

		w.Post(v1+"/executions/"+agent.Get(call).Text("data.waitsFor")+"/approve", nil).Want(200)
		agent.Get(call+"?wait=60").Want(200, "data.output",
			"report.pdf "+digest(content(1000))+" "+digest(strings.NewReader("terms")))
		agent.Get(v1 + "/files/" + named).Want(404)
	})
}
