package files

import (
	"net/http"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestAskingForFilesGivesOneOfAnySize(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	empty := asFile(w.Client, "shop.fetch", rig.Object{"size": 0}).Want(200, "data.output.body.size", 0)
	w.Get(v1 + "/files/" + empty.Text("data.output.body.file")).Want(200)

	asFile(w.Client, "shop.fetch", rig.Object{"what": "json", "size": 2}).Want(200, "data.output.body.text", "xx")
	asFile(w.Client, "shop.fetch", rig.Object{"what": "json", "size": 16 * mib}).
		Want(200, "data.output.body.size", 16*mib+len(`{"text":""}`), "data.output.body.contentType", "application/json")
}

func TestADownloadEndsWithItsConsent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	const mine = v1 + "/connectors/instances/mine"
	service := w.Get(v1 + "/connectors/instances/drive").Want(200).Text("data.settings.baseUrl")
	w.Do(http.MethodPut, v1+"/connectors/google_drive", rig.Object{"settings": rig.Object{"baseUrl": service}}).Want(200)
	id := w.Post(v1+"/connectors/instances", `{"name":"mine","connector":"google_drive","credentials":{"token":"own-token"}}`).
		Want(201).Text("data.id")
	agent := w.agent("helper")
	consent := w.Post(mine+"/consents", `{"automation":"helper","tool":"*","effect":"read"}`).Want(201).Text("data.id")
	file := asFile(agent, id+".download_file", rig.Object{"fileId": "100"}).Want(200).Text("data.output.file")
	agent.Get(v1 + "/files/" + file).Want(200)

	w.Do(http.MethodDelete, mine+"/consents/"+consent, nil).Want(200)
	agent.Get(v1 + "/files/" + file).Want(404)
	agent.Get(v1+"/files").Want(200, "data.#", 0)
	agent.Run("shop.put", rig.Object{"document": ref(file)}).Want(400)
}
