package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
)

// SetReady has /readyz answer 200, until the server is asked to stop.
func (s *Server) SetReady() { s.ready.Store(true) }

func (s *Server) mountHealth(mux *http.ServeMux) {
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		ready := s.ready.Load() && !s.stopping.Load()
		if ready {
			if err := errors.Join(s.store.Fresh(r.Context()), s.store.Writable()); err != nil {
				ready = false
				s.Log.Warn("not ready", "error", err)
			}
		}
		if !ready {
			http.Error(w, "not ready", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		if err := s.mayScrape(r); err != nil {
			fault, status := s.Fault(w, r, err)
			http.Error(w, fault.Message, status)
			return
		}
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		s.Observer.WriteMetrics(w)
	})
	s.Observer.Gauge("errand_calls_running", s.Executions.Running)
	s.Observer.Gauge("errand_function_workers", s.functions.Workers)
	s.Observer.Gauge("errand_memory_budget_free_bytes", func() int { return int(s.Budget.Free()) })
}

// mayScrape admits the operator, and the metrics token, which opens nothing else and works while the database is down.
func (s *Server) mayScrape(r *http.Request) error {
	given, wanted := sha256.Sum256([]byte(r.Header.Get("Authorization"))), sha256.Sum256([]byte("Bearer "+s.options.MetricsToken))
	if s.options.MetricsToken != "" && subtle.ConstantTimeCompare(given[:], wanted[:]) == 1 {
		return nil
	}
	caller, err := s.Authenticate(r)
	if err != nil {
		return err
	}
	return s.Access.MustOperate(caller, "read its metrics")
}
