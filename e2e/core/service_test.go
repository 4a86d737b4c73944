package core

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/errand-run/errand/e2e/rig"
)

// service stands behind the tools and counts what reaches it. A path is /BEHAVIOUR/ID.
type service struct {
	URL string

	mu       sync.Mutex
	bodies   map[string][]string
	lastAuth map[string]string
	released chan struct{}
	release  func()
}

func startService(t testing.TB) *service {
	s := &service{bodies: map[string][]string{}, lastAuth: map[string]string{}, released: make(chan struct{})}
	s.release = sync.OnceFunc(func() { close(s.released) })
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	t.Cleanup(s.release)
	s.URL = server.URL
	return s
}

func (s *service) received(id string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bodies[id]
}

func (s *service) authorization(id string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastAuth[id]
}

func (s *service) wantCount(t testing.TB, id string, want int) {
	t.Helper()
	if got := len(s.received(id)); got != want {
		t.Fatalf("the service got %s %d times, want %d", id, got, want)
	}
}

func (s *service) await(t testing.TB, id string) {
	t.Helper()
	rig.Eventually(t, id+" to reach the service", func() bool { return len(s.received(id)) > 0 })
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	behaviour, id, _ := strings.Cut(r.URL.Path[1:], "/")
	s.mu.Lock()
	s.bodies[id] = append(s.bodies[id], string(body))
	s.lastAuth[id] = r.Header.Get("Authorization")
	count := len(s.bodies[id])
	s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	behaviour, argument, _ := strings.Cut(behaviour, "-")
	number, _ := strconv.Atoi(argument)
	switch behaviour {
	case "slack":
		serveSlack(w, r, id, string(body))
		return
	case "status":
		w.WriteHeader(number)
	case "flaky":
		if count <= 2 {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(number)
		}
	case "busy":
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	case "stall":
		select {
		case <-s.released:
		case <-r.Context().Done():
		}
	case "drop":
		if count <= max(number, 1) {
			panic(http.ErrAbortHandler)
		}
	case "text":
		fmt.Fprintf(w, `"%s"`, strings.Repeat("é", number))
		return
	case "attachment":
		w.Header().Set("Content-Disposition", "attachment")
	case "rows":
		rows := make([]rig.Object, number)
		for i := range rows {
			rows[i] = rig.Object{"n": i, "text": strings.Repeat("x", 100)}
		}
		json.MarshalWrite(w, rig.Object{"rows": rows, "ok": true}, json.Deterministic(true))
		return
	}
	json.MarshalWrite(w, rig.Object{"body": string(body), "auth": r.Header.Get("Authorization"), "query": r.URL.RawQuery, "big": 9007199254740993})
}

// serveSlack takes the account from the token: xoxb-ACCOUNT-anything.
func serveSlack(w http.ResponseWriter, r *http.Request, method, body string) {
	parts := strings.Split(r.Header.Get("Authorization"), "-")
	switch {
	case len(parts) < 3:
		io.WriteString(w, `{"ok":false,"error":"invalid_auth"}`)
	case method == "auth.test":
		fmt.Fprintf(w, `{"ok":true,"user":%q,"team":"test"}`, parts[1])
	case strings.Contains(body, "CMISSING"):
		io.WriteString(w, `{"ok":false,"error":"channel_not_found"}`)
	default:
		fmt.Fprintf(w, `{"ok":true,"channels":[],"account":%q,"sent":%q}`, parts[1], body)
	}
}
