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
