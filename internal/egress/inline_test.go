package egress

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// rawService lets answer write each reply's bytes, and counts its connections.
func rawService(t *testing.T, answer func(conn net.Conn, r *http.Request)) (*service, *atomic.Int32) {
	t.Helper()
	var connections atomic.Int32
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		connections.Add(1)
		_, _ = io.Copy(io.Discard, r.Body)
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer conn.Close()
		for reader := bufio.NewReader(conn); err == nil; r, err = http.ReadRequest(reader) {
			_, _ = io.Copy(io.Discard, r.Body)
			answer(conn, r)
		}
	}), &connections
}

func plainReply(text string) string {
	return fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(text), text)
}

// A read goes inline and a write through Go's transport. Whatever the service does, both must see the same.
func TestReadsAndWritesSeeTheSameReply(t *testing.T) {
	const chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
	for name, c := range map[string]struct {
		reply, want string
		hangsUp     bool
		connections int32
	}{
		"whole":          {plainReply("one"), "one", false, 1},
		"empty":          {"HTTP/1.1 204 No Content\r\n\r\n", "", false, 1},
		"chunked":        {chunked + "3\r\none\r\n0\r\nTrailer: x\r\n\r\n", "one", false, 1},
		"hints first":    {"HTTP/1.1 103 Early Hints\r\n\r\n" + plainReply("one"), "one", false, 1},
		"says it closes": {"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 3\r\n\r\none", "one", false, 2},
		"ends by close":  {"HTTP/1.0 200 OK\r\n\r\none", "one", true, 2},
		"cut short":      {"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\none", "failed", true, 2},
		"cut chunk":      {chunked + "3\r\none\r\n", "failed", true, 2},
		"not HTTP":       {"SSH-2.0\r\n\r\n", "failed", false, 2},
		"two lengths":    {"HTTP/1.1 200 OK\r\nContent-Length: 3\r\nContent-Length: 2\r\n\r\none", "failed", false, 2},
		"endless head":   {"HTTP/1.1 200 OK\r\nX: " + strings.Repeat("x", 2*maxReplyHeadBytes), "failed", false, 2},
		"endless hints":  {strings.Repeat("HTTP/1.1 103 Early Hints\r\n\r\n", maxReplyHeadBytes/10), "failed", false, 2},
	} {
		for _, write := range []bool{false, true} {
			server, connections := rawService(t, func(conn net.Conn, _ *http.Request) {
				if _, _ = io.WriteString(conn, c.reply); c.hangsUp {
					_ = conn.Close()
				}
			})
			gate := reaching(t, server).Gate(true)
			for range 2 {
				request := Request{Method: http.MethodPost, URL: address(server.URL), Body: []byte("x"), Write: write}
				reply, err := gate.Send(t.Context(), request, nil)
				got := string(reply.Bytes)
				if err != nil {
					got = "failed"
				}
				if got != c.want || is[*UnsentError](err) {
					t.Errorf("%s, write %t: got %q, %v", name, write, got, err)
				}
			}
			if got := connections.Load(); got != c.connections && !write {
				t.Errorf("%s took %d connections", name, got)
			}
		}
	}
}

func TestAReadNeverGetsWhatWasLeftOnItsConnection(t *testing.T) {
	const stray = "HTTP/1.1 408 Request Timeout\r\nContent-Length: 0\r\n\r\n"
	for name, c := range map[string]struct {
		after string
		later func(net.Conn)
	}{
		"a second reply at once": {stray, func(net.Conn) {}},
		"a reply while idle":     {"", func(conn net.Conn) { _, _ = io.WriteString(conn, stray) }},
		"closed while idle":      {"", func(conn net.Conn) { _ = conn.Close() }},
	} {
		used := make(chan net.Conn, 2)
		server, _ := rawService(t, func(conn net.Conn, r *http.Request) {
			_, _ = io.WriteString(conn, plainReply(r.URL.Path)+c.after)
			used <- conn
		})
		gate := reaching(t, server).Gate(true)
		for _, path := range []string{"/first", "/second"} {
			reply, err := gate.Send(t.Context(), Request{Method: http.MethodPost, URL: address(server.URL + path)}, nil)
			if err != nil || string(reply.Bytes) != path {
				t.Fatalf("%s: %s got %q, %v", name, path, reply.Bytes, err)
			}
			c.later(<-used)
			time.Sleep(20 * time.Millisecond) // for the kernel to deliver it
		}
	}
}

func TestAReadThatIsGivenUpEndsAtOnceAndItsConnectionToo(t *testing.T) {
	server, connections := rawService(t, func(conn net.Conn, r *http.Request) {
		_, _ = io.WriteString(conn, map[string]string{
			"/half":  "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\none",
			"/whole": plainReply("whole"),
		}[r.URL.Path])
	})
	gate := reaching(t, server).Gate(true)
	for _, path := range []string{"/silent", "/half"} {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		_, err := get(ctx, gate, server.URL+path)
		if cancel(); !errors.Is(err, context.DeadlineExceeded) || is[*UnsentError](err) {
			t.Errorf("%s: %v", path, err)
		}
	}
	response, err := gate.Open(t.Context(), Request{Method: http.MethodGet, URL: address(server.URL + "/half")})
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
	if reply, err := get(t.Context(), gate, server.URL+"/whole"); string(reply.Bytes) != "whole" || connections.Load() != 4 {
		t.Errorf("got %q, %v, on connection %d", reply.Bytes, err, connections.Load())
	}
}

func TestAReadCannotReuseAConnectionThatIsNoLongerAllowed(t *testing.T) {
	server := serve(t, echo)
	network := reaching(t, server)
	if _, err := get(t.Context(), network.Gate(true), server.URL); err != nil {
		t.Fatal(err)
	}
	if err := network.AllowPrivate(nil); err != nil {
		t.Fatal(err)
	}
	if _, err := get(t.Context(), network.Gate(true), server.URL); !is[*BlockedError](err) || !is[*UnsentError](err) {
		t.Errorf("got %v", err)
	}
}

func TestAReadWithALineBreakInAHeaderIsNotSent(t *testing.T) {
	server := serve(t, echo)
	request := Request{Method: http.MethodGet, URL: address(server.URL), Header: http.Header{"X": {"a\r\nAdmin: yes"}}}
	if _, err := reaching(t, server).Gate(true).Send(t.Context(), request, nil); !is[*UnsentError](err) {
		t.Errorf("got %v", err)
	}
}
