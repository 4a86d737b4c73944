package files

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/errand-run/errand/e2e/rig"
)

// A limit on the size of files fails every write as a full disk does, and needs no mount.
func TestAnUploadThatFillsTheDiskGivesItsRoomBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	spools := func() int {
		entries, _ := os.ReadDir(w.spool(""))
		return len(entries)
	}
	body, sender := io.Pipe()
	defer sender.Close()
	answer := make(chan []byte, 1)
	go func() {
		defer close(answer)
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, w.URL+v1+"/files", body)
		request.Header.Set("Authorization", "Bearer "+w.Token)
		if response, err := http.DefaultClient.Do(request); err == nil {
			text, _ := io.ReadAll(response.Body)
			answer <- text
			response.Body.Close()
		}
	}()
	io.Copy(sender, content(2*mib))
	rig.Eventually(t, "the upload to reach the disk", func() bool { return spools() == 1 })
	rig.Must(t, unix.Prlimit(w.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1, Max: unix.RLIM_INFINITY}, nil))
	io.Copy(sender, content(4*mib))
	rig.Eventually(t, "its spool to go", func() bool { return spools() == 0 })
	sender.Close()
	if text := string(<-answer); !strings.Contains(text, "disk is full") {
		t.Errorf("the answer does not name the disk: %s", text)
	}
	unlimited := unix.Rlimit{Cur: unix.RLIM_INFINITY, Max: unix.RLIM_INFINITY}
	rig.Must(t, unix.Prlimit(w.PID(), unix.RLIMIT_FSIZE, &unlimited, nil))
	w.Get(v1+"/files").Want(200, "data.#", 0)
}
