package files

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/e2e/rig"
)

func TestAFileIsItsCallersAloneAndSealed(t *testing.T) {
	onBothStores(t, func(t *testing.T, w *world) {
		agent, other := w.agent("agent"), w.agent("other")
		const page = "<script>content-canary</script>"
		stored := agent.With("Content-Type", "text/html").Post(v1+"/files?name=a/b/name-canary.html", page).Want(201,
			"data.name", "name-canary.html", "data.contentType", "text/html", "data.size", len(page),
			"data.sha256", digest(strings.NewReader(page)))
		id := stored.Text("data.id")
		w.Post(v1+"/keys/master/rotate", nil).Want(200)
		w.Restart()
		w.NoLeak("content-canary", "name-canary")
		got := agent.Get(v1 + "/files/" + id).Want(200)
		if got.Body != page || !strings.HasPrefix(got.Header.Get("Content-Disposition"), "attachment") ||
			!strings.Contains(got.Header.Get("Content-Security-Policy"), "sandbox") {
			t.Fatalf("got %q with %v", got.Body, got.Header)
		}
		for _, stranger := range []rig.Client{other, w.Client} {
			stranger.Get(v1 + "/files/" + id).Want(404)
			stranger.Get(v1+"/files").Want(200, "data.#", 0)
			stranger.Run("shop.put", rig.Object{"document": ref(id)}).Want(400).Mentions("error.message", "no file")
		}
		// Around the size of one piece.
		for _, size := range []int64{0, mib/2 - 1, mib / 2, mib/2 + 1} {
			body := text(content(size))
			if agent.Get(v1+"/files/"+upload(agent, "edge", body)).Want(200).Body != body {
				t.Errorf("a file of %d bytes came back changed", size)
			}
		}
		agent.Do(http.MethodDelete, v1+"/files/"+id, nil).Want(200)
		agent.Get(v1 + "/files/" + id).Want(404)
	})
}

func TestToolsTakeStoredFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	const size = mib + 7
	id, sum := upload(w.Client, "scan.pdf", text(content(size))), digest(content(size))

	works(w.Client, "shop.put", rig.Object{"document": ref(id)}).Want(200,
		"data.output.body.sha256", sum, "data.output.body.type", "application/pdf", "data.output.body.length", size)
	works(w.Client, "shop.form", rig.Object{"first": ref(id), "second": ref(id)}).Want(200,
		"data.output.body.parts.#.name", `["","scan.pdf","renamed.bin"]`,
		"data.output.body.parts.1.sha256", sum, "data.output.body.parts.2.sha256", sum)
	works(w.Client, "api.attach", rig.Object{"scan": ref(id)}).Want(200, "data.output.parts.0.sha256", sum)
	works(w.Client, "api.replace", rig.Object{"body": ref(id)}).Want(200, "data.output.sha256", sum)
	works(w.Client, "drive.upload_file", rig.Object{"name": "a.pdf", "file": id}).Want(200,
		"data.output.parts.1.sha256", sum, "data.output.parts.1.type", "application/pdf")
	works(w.Client, "grid.send_email", rig.Object{
		"from": "a@example.test", "to": "b@example.test", "subject": "Scan", "body": "Here",
		"attachments": []rig.Object{{"filename": "scan.pdf", "file": id}},
	}).Want(200, "data.output.messageId", sum+" application/pdf")
	works(w.Client, "one.upload_file", rig.Object{"name": "a.pdf", "file": id}).Want(200, "data.output.id", sum)
	works(w.Client, "outlook.create_draft", rig.Object{"subject": "Scan", "body": "Here", "attachments": []any{ref(id)}}).
		Want(200, "data.output.id", sum+" scan.pdf")
	w.Run("shop.put", rig.Object{"document": rig.Object{"file": id, "text": "too"}}).Want(400).Mentions("error", "once")

	w.Write(rig.Files{"errand.yaml": `{project: shop, apiTools: {bad: {method: POST, url: "https://a.example",
  json: {document: "{document}"}, inputs: {document: {type: file}}}}}`})
	w.CLI("apply").Want(2, "is a file")
}

func TestALargeFileGoesFromDriveToAMail(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	const size = 17 * mib
	sum := digest(content(size))
	fetched := works(w.Client, "drive.download_file", rig.Object{"fileId": fmt.Sprint(size)}).Want(200,
		"data.output.filename", "report.pdf", "data.output.size", size, "data.output.sha256", sum)
	whole := jsontext.Value(fetched.Text("data.output"))
	letter := rig.Object{"to": "ana@example.test", "subject": "Report", "body": "Here", "attachments": []any{whole}}
	works(w.Client, "mail.send_email", letter).Want(200, "data.output.path", "/upload/gmail/v1/users/me/messages/send",
		"data.output.about", "{}", "data.output.parts.1.name", "report.pdf", "data.output.parts.1.sha256", sum)
	letter["attachments"] = []any{whole, whole}
	w.Run("mail.send_email", letter).Want(400).Mentions("error.message", "25 MiB")

	attached := works(w.Client, "mail.get_attachment", rig.Object{"messageId": "1", "attachmentId": fmt.Sprint(size)})
	id := attached.Want(200, "data.output.sha256", sum).Text("data.output.file")
	works(w.Client, "drive.upload_file", rig.Object{"name": "copy.pdf", "folderId": "F1", "file": id}).Want(200,
		"data.output.about", `{"name":"copy.pdf","parents":["F1"]}`, "data.output.sha256", sum)
	works(w.Client, "mail.get_attachment", rig.Object{"messageId": "1", "attachmentId": "4"}).Want(200,
		"data.output.size", 4, "data.output.base64", base64.StdEncoding.EncodeToString([]byte(text(content(4)))))
}

func TestWhichRepliesBecomeFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	of := func(what string, size int) rig.Object { return rig.Object{"what": what, "size": size} }
	works(w.Client, "shop.fetch", of("bytes", 9)).Want(200, "data.output.body.file", rig.Absent{})
	asFile(w.Client, "shop.fetch", of("bytes", 9)).Want(200, "data.output.status", 200,
		"data.output.body.sha256", digest(content(9)), "data.output.body.contentType", "application/pdf")
	asFile(w.Client, "shop.fetch", of("json", 1)).Want(200, "data.output.body.text", "x")
	w.Run("shop.fetch", of("json", 17*mib)).Want(200, "data.error.code", "TOO_LARGE")
	compatible := "/v1/stable/api-tool/fetch/execute?projectID=shop&environmentAlias=main"
	w.Post(compatible, fmt.Sprintf(`{"inputs":{"what":"bytes","size":"%d"}}`, 17*mib)).
		Want(200, "success", false).Mentions("error", "16 MiB")

	const rows = 40_000
	masked := asFile(w.Client, "shop.fetch", of("text", rows)).Want(200).Text("data.output.body.file")
	if w.Get(v1+"/files/"+masked).Want(200).Body != strings.Repeat("row,Bearer [secret]\n", rows) {
		t.Error("the key was not masked in every row")
	}
	before := w.Get(v1 + "/files").Text("data.#")
	asFile(w.Client, "shop.fetch", of("broken", mib)).Want(200, "data.status", "failed", "data.error.code", "NO_ANSWER")
	w.Get(v1+"/files").Want(200, "data.#", before)

	byModel := func(input rig.Object) *rig.Response {
		return w.With("Accept", "application/json, text/event-stream").Post("/mcp", rig.Object{
			"jsonrpc": "2.0", "id": 1, "method": "tools/call",
			"params": rig.Object{"name": "shop.fetch", "arguments": input},
		}).Want(200)
	}
	for _, input := range []rig.Object{of("bytes", 9), of("bytes", mib), of("image", 4*mib)} {
		if answer := byModel(input).Mentions("result.content", "fil_", "stored for 24 hours"); len(answer.Body) > 2000 {
			t.Errorf("%v cost the model %d bytes", input, len(answer.Body))
		}
	}
	byModel(of("image", 90_000)).Mentions("result.content.#.type", "image").Lacks("fil_")
	byModel(of("text", 3)).Mentions("result.content", "row,").Lacks("fil_")

	waiting := w.Post(v1+"/executions", `{"tool":"shop.gated_fetch","files":true}`).Want(202).Text("data.id")
	w.Post(v1+"/executions/"+waiting+"/approve", nil).Want(200, "data.output.body.size", 1000)
}

func TestAnApprovalShowsAndKeepsItsFiles(t *testing.T) {
	onBothStores(t, func(t *testing.T, w *world) {
		agent := w.agent("agent")
		named, spare := upload(agent, "terms.html", "<h1>Terms</h1>"), upload(agent, "spare.txt", "spare")
		asked := agent.Run("shop.gated", rig.Object{"document": ref(named)}).Want(202)
		call := v1 + "/executions/" + asked.Text("data.id")
		w.Get(call).Want(200, "data.approval.files.0.name", "terms.html", "data.approval.files.0.size", 14)
		w.CLI("logs", path.Base(call)).Want(0, "terms.html (text/html")
		w.Get(v1 + "/files/" + named).Want(200)
		w.Get(v1 + "/files/" + spare).Want(404)
		w.agent("other").Get(v1 + "/files/" + named).Want(404)
		agent.Do(http.MethodDelete, v1+"/files/"+named, nil).Want(409)

		link := w.Post(call+"/approval-link", nil).Want(201).Text("data.url")
		outsider := w.Visitor()
		outsider.Open(link).Shows(200, "terms.html", "14 bytes", path.Base(link)+"/files/"+named)
		got := outsider.Open(link+"/files/"+named).Shows(200, "<h1>Terms</h1>")
		if got.Header.Get("Content-Type") != "application/octet-stream" {
			t.Errorf("the file came as %s", got.Header.Get("Content-Type"))
		}
		outsider.Open(link + "/files/" + spare).Shows(404)

		db := w.OpenStore()
		_, err := db.ExecContext(t.Context(), "UPDATE files SET expires_at = 1")
		rig.Must(t, err)
		remain := func(files int) {
			rig.Eventually(t, fmt.Sprint("the pieces of ", files, " files to remain"), func() bool {
				var count int
				rig.Must(t, db.QueryRowContext(t.Context(), "SELECT count(*) FROM file_pieces").Scan(&count))
				return count == files
			})
		}
		agent.Get(v1 + "/files/" + spare).Want(404)
		remain(1)
		w.Post(call+"/approve", nil).Want(200, "data.output.body.sha256", digest(strings.NewReader("<h1>Terms</h1>")))
		agent.Get(v1 + "/files/" + named).Want(404)
		outsider.Open(link + "/files/" + named).Shows(404)
		remain(0)
	}, "--retention", "1s")
}

func TestEachCallerHasAQuota(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil, "--file-quota", "2")
	agent, body := w.agent("agent"), text(content(3*mib/2))
	first := upload(agent, "first", body)
	agent.Post(v1+"/files", body).Want(413).Mentions("error.message", "--file-quota")
	asFile(agent, "shop.fetch", rig.Object{"size": mib}).
		Want(200, "data.status", "failed", "data.error.code", "TOO_LARGE")
	agent.Get(v1+"/files").Want(200, "data.#", 1)
	upload(w.Client, "another's", body)
	agent.Do(http.MethodDelete, v1+"/files/"+first, nil).Want(200)
	upload(agent, "second", body)
}

func TestFilesAtTheCommandLine(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	body := text(content(mib))
	w.Write(rig.Files{"scan.pdf": body})
	w.CLI("run", "shop.put", "--file", "document=scan.pdf").Want(0, digest(content(mib)))
	w.CLI("run", "drive.upload_file", "name=a.pdf", "--file", "file=scan.pdf").Want(0, digest(content(mib)))
	w.CLI("run", "shop.put", "--file", "document=missing.pdf").Want(2, "missing.pdf")

	id := w.CLI("run", "shop.fetch", "size="+fmt.Sprint(mib), "--files").Want(0).Text("body.file")
	w.CLI("file", "download", id, "scan.pdf").Want(2, "exists already")
	w.CLI("file", "download", id, "saved.pdf").Want(0)
	saved, err := os.ReadFile(filepath.Join(w.Dir, "saved.pdf"))
	if rig.Must(t, err); string(saved) != body {
		t.Error("the saved file differs")
	}
	uploaded := strings.TrimSpace(w.CLI("file", "upload", "saved.pdf").Want(0).Stdout)
	w.CLI("file", "list").Want(0, uploaded, "saved.pdf", "report.pdf")
	w.CLI("file", "delete", uploaded).Want(0)
	w.CLI("file", "download", uploaded, "-").Want(2, "File not found")
}

func TestAFileIsNoWayRoundARuleThatHides(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	w.Do(http.MethodPut, v1+"/rules", `{"hide":[{"tools":["shop.fetch"],"kinds":["card"]}]}`).Want(200)
	asFile(w.Client, "shop.fetch", rig.Object{"what": "text", "size": 1}).
		Want(200, "data.output.body", "row,Bearer [secret]\n")
	asFile(w.Client, "shop.fetch", rig.Object{"size": 17 * mib}).Want(200, "data.error.code", "TOO_LARGE")
	w.Get(v1+"/files").Want(200, "data.#", 0)
}
