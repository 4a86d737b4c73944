package production

import (
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/errand-run/errand/e2e/rig"
)

func TestSIGTERMFinishesTheCallsUnderWay(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil, "--stop-delay", "6s")
	waiting := w.Run("shop.gated", nil).Want(202).Text("data.id")
	watched := make(chan *rig.Response, 1)
	go func() { watched <- w.Get(execution(waiting) + "?wait=60") }()
	answer := w.hold(w.Client, "under-way")

	process, err := os.FindProcess(w.PID())
	rig.Must(t, err)
	rig.Must(t, process.Signal(syscall.SIGTERM))
	awaitReadiness(t, w.Client, http.StatusServiceUnavailable)
	works(w.Client, "shop.get", nil)
	(<-watched).Want(200, "data.status", "pending_approval")
	rig.Eventually(t, "the port to close", func() bool {
		_, err := w.Try(http.MethodGet, "/healthz", nil)
		return err != nil
	})
	w.service.release()
	id := (<-answer).Want(200, "data.status", "succeeded").Text("data.id")
	w.AwaitExit()

	w.Start()
	w.Get(execution(id)).Want(200, "data.status", "succeeded")
	w.Get(v1+"/stats").Want(200, `data.tools.#(tool=="books.hold").calls`, 1)
}

func TestNoCallerOrServiceTakesEverySlot(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil, "--max-calls", "4")
	noisy, _ := w.agent("noisy")
	quiet, _ := w.agent("quiet")
	held := []<-chan *rig.Response{w.hold(noisy, "first"), w.hold(noisy, "second")}
	if noisy.Run("shop.get", nil).Want(503).Mentions("error.message", "caller").Header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	other, _ := w.agent("other")
	held = append(held, w.hold(other, "third"))
	quiet.Run("books.list", nil).Want(503).Mentions("error.message", "service")
	works(quiet, "shop.get", nil)
	w.service.release()
	for _, answer := range held {
		(<-answer).Want(200, "data.status", "succeeded")
	}
	works(noisy, "books.list", nil)
	w.Get(v1+"/executions").Want(200, "data.#", 5)
}

// awaitHangUp sends the start of a request, and returns what the server says before it closes the connection.
func awaitHangUp(t *testing.T, s *rig.Server, sent string, within time.Duration) string {
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	rig.Must(t, err)
	defer conn.Close()
	io.WriteString(conn, sent)
	s.Get("/readyz").Want(200)
	rig.Must(t, conn.SetDeadline(time.Now().Add(within)))
	answer, err := io.ReadAll(conn)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("the server still waits after %q", sent)
	}
	return string(answer)
}

func TestAClientThatNeverEndsItsHeadersIsDropped(t *testing.T) {
	t.Parallel()
	awaitHangUp(t, rig.Serve(t, rig.Options{}), "GET /healthz HTTP/1.1\r\nHost: errand\r\n", 50*time.Second)
}
