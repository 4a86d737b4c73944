package core

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/prometheus/procfs"

	"github.com/errand-run/errand/e2e/rig"
)

const greedyManifest = `
project: p
functions:
  waits: {file: waits.js, timeout: 18s}
  quick: {file: quick.js}
apiTools:
  read: &read {url: "SERVICE/{what}", inputs: [what], timeout: 18s}
  write: {<<: *read, method: POST}
  listed: {method: POST, url: SERVICE/small, json: {names: "{names}"}, inputs: [names]}
`

// unread sends a request and never reads the answer. It reports the status, once the first bytes have come.
func unread(t *testing.T, c rig.Client, method, path, body string, headers ...string) string {
	conn, err := net.Dial("tcp", strings.TrimPrefix(c.URL, "http://"))
	if err != nil {
		t.Error(err)
		return ""
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.(*net.TCPConn).SetReadBuffer(4 << 10)
	headers = append(headers, "Host: "+conn.RemoteAddr().String(), "Authorization: Bearer "+c.Token, "Content-Type: application/json")
	go fmt.Fprintf(conn, "%s %s HTTP/1.1\r\n%s\r\nContent-Length: %d\r\n\r\n%s", method, path, strings.Join(headers, "\r\n"), len(body), body)
	line := make([]byte, len("HTTP/1.1 200"))
	_, _ = io.ReadFull(conn, line) // a closed connection gives no status
	return string(line[len(line)-3:])
}

// memoryOf is what a server and its workers hold, with the pages that they share counted once.
func memoryOf(pid int) (total uint64) {
	pids := []string{fmt.Sprint(pid)}
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, thread := range threads {
		children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/children", pid, thread.Name()))
		pids = append(pids, strings.Fields(string(children))...)
	}
	for _, text := range pids {
		id, _ := strconv.Atoi(text)
		if process, err := procfs.NewProc(id); err == nil {
			status, _ := process.NewStatus()
			total += status.RssAnon
		}
	}
	return total
}

func TestOneCallerCannotStarveAnother(t *testing.T) {
	const memoryCap = 1 << 30
	zeros := append(append([]byte("["), bytes.Repeat([]byte("0,"), 15<<19)...), "0]"...)
	released := make(chan struct{})
	var largeWrites atomic.Int64
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/large":
			if r.Method == http.MethodPost {
				largeWrites.Add(1)
			}
			w.Write(zeros)
		case "/hang":
			<-released
		}
	}))
	t.Cleanup(service.Close)
	s := rig.Dev(t, rig.Options{
		Args: rig.AllowLoopback("--max-calls", "200", "--rate-limit", "100000"), Env: []string{"GOMEMLIMIT=1GiB"},
		Files: rig.Files{
			"errand.yaml": strings.ReplaceAll(greedyManifest, "SERVICE", service.URL),
			"quick.js":    `export default () => ({})`,
			"waits.js":    `export default async () => { globalThis.kept = new Uint8Array(20 << 20).fill(1); await fetch("` + service.URL + `/hang") }`,
		},
	})
	greedy, _ := automation(s.Client, "greedy", `"tools":["*"]`)
	modest, _ := automation(s.Client, "modest", `"tools":["*"]`)
	stored := keyed(greedy, "stored").Run("p.read", `{"what":"large"}`).Want(200).Text("data.id")
	numbers := `{"tool":"p.listed","input":{"names":[` + strings.Repeat("1,", 4<<20) + `1]}}`

	var hanging, answered sync.WaitGroup
	abuse := func(group *sync.WaitGroup, times int, method, path, body string, headers ...string) {
		for range times {
			group.Go(func() { unread(t, greedy, method, path, body, headers...) })
		}
	}
	abuse(&hanging, 30, "POST", v1+"/executions", `{"tool":"p.waits"}`)
	abuse(&hanging, 30, "POST", v1+"/executions", `{"tool":"p.read","input":{"what":"hang"}}`)
	abuse(&answered, 100, "GET", execution(stored), "")
	abuse(&answered, 20, "POST", v1+"/executions", `{"tool":"p.read","input":{"what":"large"}}`)
	abuse(&answered, 20, "POST", v1+"/executions", `{"tool":"p.write","input":{"what":"large"}}`)
	abuse(&answered, 4, "POST", v1+"/executions", numbers)
	abuse(&answered, 4, "POST", "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"p__read","arguments":{"what":"large"}}}`,
		"Accept: application/json, text/event-stream", "MCP-Protocol-Version: 2025-06-18")
	var done atomic.Bool
	go func() {
		answered.Wait()
		done.Store(true)
	}()

	var peak uint64
	for last := false; !last; {
		last = done.Load()
		modest.Run("p.read", `{"what":"small"}`).Want(200, "data.status", "succeeded")
		modest.Run("p.write", `{"what":"small"}`).Want(200, "data.status", "succeeded")
		modest.Run("p.quick", nil).Want(200, "data.status", "succeeded")
		peak = max(peak, memoryOf(s.PID()))
	}
	modest.Run("p.write", `{"what":"large"}`).Want(200, "data.status", "succeeded")
	close(released)
	hanging.Wait()
	if t.Logf("the server and its workers held at most %d MiB", peak>>20); peak > memoryCap {
		t.Error("that is past the cap")
	}
	// Each large write that reached the service had room for its answer.
	s.Get(v1+"/executions?tool=p.write&status=unknown").Want(200, "data.#", 0)
	if largeWrites.Load() == 0 {
		t.Error("no large write was sent")
	}
}

func TestOneGuestLeavesRoomForTheOthers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "--max-calls", "20")
	app := w.agent(`"tools":["shop.*"],"guests":true`)
	for _, name := range []string{"greedy", "modest"} {
		app.Post(v1+"/guests/"+name+"/tokens", nil).Want(201)
	}
	var calls sync.WaitGroup
	for range 10 {
		id := fresh("held")
		calls.Go(func() { app.With("Errand-User", "greedy").Run("shop.patient", rig.Object{"do": "stall", "id": id}) })
		w.service.await(t, id)
	}
	app.With("Errand-User", "greedy").Run("shop.patient", `{"id":"more"}`).Want(503).Mentions("error.message", "This caller")
	app.With("Errand-User", "modest").Run("shop.patient", `{"id":"other"}`).Want(200, "data.status", "succeeded")
	w.service.release()
	calls.Wait()
}
