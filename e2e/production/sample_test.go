package production

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

var writeSample = flag.Bool("write-sample", false, "make testdata/format-N anew for this checkout's format")

// newestSample is the sample data folder of this checkout's format.
func newestSample(t *testing.T) string {
	migrations, err := os.ReadDir(filepath.Join(rig.Root(), "internal/store/migrations"))
	rig.Must(t, err)
	return fmt.Sprint("testdata/format-", len(migrations))
}

func copyOfSample(t *testing.T, sample string) string {
	dir := t.TempDir()
	rig.Must(t, os.CopyFS(dir, os.DirFS(sample)))
	return dir
}

// TestSamples opens a data folder of each format. It checks only what does not expire.
func TestSamples(t *testing.T) {
	if *writeSample {
		w := newWorld(t, nil)
		w.fill()
		w.Stop()
		w.execute("VACUUM")
		for _, name := range []string{"errand.db", "master-key", "owner-token"} {
			rig.Write(t, newestSample(t), rig.Files{name: read(t, w.file(name))})
		}
	}
	t.Parallel()
	t.Log("until a format is released, a change to it needs: go test ./e2e/production -run TestSamples -write-sample")
	dump(t, filepath.Join(newestSample(t), "errand.db"))
	samples, err := filepath.Glob("testdata/format-*")
	rig.Must(t, err)
	for _, sample := range samples {
		// With no private address allowed, nothing goes to the ports that the sample names.
		s := rig.New(t, "serve", rig.Options{Args: []string{"--retention", "36500d"}})
		s.DataDir = copyOfSample(t, sample)
		s.Start()
		s.Post(v1+"/checks", nil).Want(200, "data.#.ok", "[true,true,true]")
		works(s.Client, "shop.total", `{"price":21}`).Want(200, "data.output.outputVars.total", 42, "data.output.outputVars.keyLength", len(shopKey))
		s.Get(v1+"/tools").Want(200).Mentions("data.#.name", "shop.gated", "chat.list_channels", "remote.ping", "books.hold", "mine.list_channels")
		s.Get(v1+"/executions?tool=shop.post").Want(200, "data.0.status", "succeeded", "data.0.caller", "assistant", "data.0.input.id", "kept")
		s.Get(v1+"/connectors/slack").Want(200).Mentions("data.settings", "/slack")
		s.Get(instances+"/mine/consents").Want(200, "data.#", 1)
		s.Get(v1+"/notifiers").Want(200, "data.#", 1)
		s.Get(v1+"/guests").Want(200).Mentions("data", "visitor")
		s.Get(v1+"/audit").Want(200).Mentions("data", "token.create")
		s.Get(v1+"/stats?since=2024-01-01T00:00:00Z").Want(200).Mentions("data.tools", "shop.post")
		s.Post(v1+"/keys/master/rotate", nil).Want(200)
		s.Stop()
	}
}
