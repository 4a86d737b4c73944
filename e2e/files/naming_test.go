package files

import (
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestAFilesIDAloneIsNeverReadAsBase64(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	id, sum := upload(w.Client, "terms.txt", "the terms"), digest(strings.NewReader("the terms"))
	works(w.Client, "shop.form", rig.Object{"first": rig.Object{"base64": id}, "second": id}).
		Want(200, "data.output.body.parts.1.sha256", sum, "data.output.body.parts.2.sha256", sum)
	w.agent("other").Run("shop.form", rig.Object{"first": rig.Object{"text": "a"}, "second": id}).
		Want(400).Mentions("error.message", "names no file")
}

func TestAnApproverReadsOnlyAFilesTrueSizeAndHash(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	id, sum := upload(w.Client, "terms.txt", "the terms"), digest(strings.NewReader("the terms"))
	ask := func(size int, hash string) *rig.Response {
		return w.Run("shop.gated", rig.Object{"document": rig.Object{"file": id, "size": size, "sha256": hash}})
	}
	ask(1, sum).Want(400).Mentions("error.message", "size")
	ask(9, "00").Want(400).Mentions("error.message", "sha256")
	ask(9, sum).Want(202)
	w.CLI("approvals").Want(0, "SHA-256:")
}

func TestAnUploadRepeatedWithItsKeyIsTheSameCall(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	run := func(content string) *rig.Output {
		w.Write(rig.Files{"terms.txt": content})
		return w.CLI("run", "shop.put", "--file", "document=terms.txt", "--idempotency-key", "once", "--json")
	}
	if first, again := run("a").Want(0).Text("id"), run("a").Want(0).Text("id"); first != again {
		t.Errorf("the repeat was %s, want %s", again, first)
	}
	w.Get(v1+"/files").Want(200, "data.#", 1)
	run("b").Want(2, "different call")
}
