// Package service holds the benchmark's own servers: the upstream that every contender calls, and the bare forwarder.
// Each runs in a process of its own, so that its CPU time counts apart.
package service

import (
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	// Key is the bearer token that the upstream demands.
	Key = "bench-upstream-key-7f3a9c1e5b8d4026"
	// Marker ends every document, so a reply that holds it is whole.
	Marker = "BENCH_OK"
	// SlowReply is how long /slow takes.
	SlowReply = 5 * time.Second
)

// Status is what the upstream tells about itself at /status.
type Status struct {
	TLSAddr     string `json:"tlsAddr"`
	Certificate string `json:"certificate"`
	// Connections counts those ever accepted, and Waiting the calls now held in /slow.
	Connections int64 `json:"connections"`
	Waiting     int64 `json:"waiting"`
}

type upstream struct {
	documents            sync.Map
	connections, waiting atomic.Int64
}

// Upstream serves HTTP at addr, and HTTPS with HTTP/2 on a free port.
func Upstream(addr string) error {
	u, mux := new(upstream), http.NewServeMux()
	for pattern, handler := range map[string]http.HandlerFunc{
		"GET /documents/{bytes}": u.document, "GET /slow": u.slow, "GET /echo": echo, "POST /notes": u.accept, "/slack/": u.accept, "POST /mcp": serveMCP,
		"GET /file": giveFile, "PUT /file": takeFile,
		"POST /broken": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer "+Key {
				http.Error(w, "wrong key", http.StatusUnauthorized)
				return
			}
			handler(w, r)
		})
	}
	secure := httptest.NewUnstartedServer(mux)
	secure.EnableHTTP2 = true
	secure.StartTLS()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
	mux.HandleFunc("/status", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.MarshalWrite(w, Status{secure.Listener.Addr().String(), string(certificate), u.connections.Load(), u.waiting.Load()})
	})
	plain := &http.Server{Addr: addr, Handler: mux, ConnState: func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			u.connections.Add(1)
		}
	}}
	return plain.ListenAndServe()
}

func (u *upstream) document(w http.ResponseWriter, r *http.Request) {
	size, _ := strconv.Atoi(r.PathValue("bytes"))
	u.send(w, size)
}

func (u *upstream) accept(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	u.send(w, 1<<10)
}

func (u *upstream) slow(w http.ResponseWriter, _ *http.Request) {
	u.waiting.Add(1)
	time.Sleep(SlowReply)
	u.waiting.Add(-1)
	u.send(w, 1<<10)
}

func echo(w http.ResponseWriter, r *http.Request) {
	reply(w, fmt.Appendf(nil, `{"authorization":%q}`, r.Header.Get("Authorization")))
}

func (u *upstream) send(w http.ResponseWriter, size int) {
	made, found := u.documents.Load(size)
	if !found {
		made, _ = u.documents.LoadOrStore(size, newDocument(size))
	}
	body, _ := made.([]byte)
	reply(w, body)
}

func reply(w http.ResponseWriter, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_, _ = w.Write(body)
}

// newDocument is a list of records, as services send them, of exactly size bytes. Slack's list of channels has the same shape.
func newDocument(size int) []byte {
	const end = `","marker":"` + Marker + `"}`
	document := []byte(`{"ok":true,"channels":[`)
	for n := 1; ; n++ {
		record := fmt.Sprintf(`{"id":%d,"name":"item-%d","owner":"user%d@example.com","active":%t,"score":%d.5,"tags":["red","green"]},`, n, n, n, n%2 == 0, n)
		if n > 1 && len(document)+len(record)+len(`],"note":"`)+len(end) > size {
			break
		}
		document = append(document, record...)
	}
	document = append(document[:len(document)-1], `],"note":"`...)
	for len(document)+len(end) < size {
		document = append(document, '.')
	}
	return append(document, end...)
}
