package files

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestAnOperationThatTakesBase64GetsTheFileAndNotItsID(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	body := text(content(2 * mib))
	id := upload(w.Client, "scan", body)
	const shape = `{"name":%q,"scan":%q,"folder":{"folders":[{"files":{"a":%q,"b":"aGk="}}]}}`
	standard := base64.StdEncoding.EncodeToString([]byte(body))
	forURLs := base64.URLEncoding.EncodeToString([]byte(body))
	w.Run("api.encode", fmt.Sprintf(shape, id, id, id)).
		Want(200, "data.output.sha256", digest(strings.NewReader(fmt.Sprintf(shape, id, standard, forURLs))))

	w.agent("other").Run("api.encode", rig.Object{"scan": id}).Want(400).Mentions("error.message", "scan", "no file")
	large := upload(w.Client, "large", text(content(12*mib)))
	w.Run("api.encode", fmt.Sprintf(shape, "", large, large)).Want(400).Mentions("error.message", "22 MiB")
}

func TestAFilesIDIsNeverSentAsItsContent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	const table = "name\r\ncaf\xe9\r\n"
	id := upload(w.Client, "table.csv", table)
	sum := func(body string) string { return digest(strings.NewReader(body)) }
	encoded := base64.StdEncoding.EncodeToString([]byte(table))

	w.Run("api.plain", rig.Object{"body": id}).Want(200, "data.output.sha256", sum(encoded))
	w.Run("api.table", rig.Object{"upload": ref(id)}).
		Want(200, "data.output.sha256", sum(table), "data.output.type", "text/csv")
	w.Run("api.table", rig.Object{"body": "a,b"}).Want(200, "data.output.sha256", sum("a,b"))
	w.Run("api.table", rig.Object{"body": id}).Want(400).Mentions("error.message", "upload")

	const shape = `{"pair":[%q,%q],"named":{"a.pdf":%[2]q}}`
	w.Run("api.odd", fmt.Sprintf(shape, id, id)).Want(200, "data.output.sha256", sum(fmt.Sprintf(shape, id, encoded)))
	for _, field := range []string{"raw", "prose"} {
		w.Run("api.odd", rig.Object{field: id}).Want(400).Mentions("error.message", field, "content itself")
	}
	w.Run("api.replace", rig.Object{"body": id}).Want(200, "data.output.sha256", sum(table))
	w.Run("api.attach", rig.Object{"scan": id}).Want(200, "data.output.parts.0.sha256", sum(table))
	w.Run("api.odd", rig.Object{"huge": rig.Object{"scan": id}}).Want(400).Mentions("error.message", "huge", "too large")
	works(w.Client, "api.odd", rig.Object{"huge": rig.Object{"scan": encoded, "note": "fil_ is a prefix"}})
}

func TestSendGridTakesAFileInEveryForm(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	send := func(attachment rig.Object) *rig.Response {
		return w.Run("grid.send_email", rig.Object{
			"from": "a@example.test", "to": "b@example.test", "subject": "Scan", "body": "Here",
			"attachments": []rig.Object{attachment},
		})
	}
	id, sum := upload(w.Client, "a.pdf", "hi"), digest(strings.NewReader("hi"))
	for _, attachment := range []rig.Object{
		{"filename": "a.pdf", "content": id},
		{"filename": "a.pdf", "content": "aGk=", "type": "application/pdf"},
		{"filename": "a.pdf", "text": "hi", "contentType": "application/pdf"},
		{"file": id},
		{"file": id, "filename": "a.pdf", "contentType": "application/pdf", "size": 2, "sha256": sum},
	} {
		send(attachment).Want(200, "data.output.messageId", sum+" application/pdf")
	}
	send(rig.Object{"text": "hi"}).Want(400).Mentions("error.message", "filename")
	send(rig.Object{"filename": "a", "base64": "aGk=", "content": "aG8="}).Want(400).Mentions("error.message", "both")
}

func TestADownloadedJSONFileKeepsItsLayout(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	for _, id := range []string{"settings-json", "settings-ld+json"} {
		works(w.Client, "drive.download_file", rig.Object{"fileId": id}).Want(200, "data.output.text", settings)
	}
}
