package rig

import (
	"cmp"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Options describe a server to start.
type Options struct {
	// Files are written to the server's folder.
	Files Files
	// Env holds NAME=value entries, for the server and for the client commands run against it.
	Env []string
	// Args are further flags. No private address is allowed unless they say so: see AllowLoopback.
	Args []string
	// Token is the owner's, for a node that joins a database and so writes no owner-token.
	Token string
	// Binary is a build of errand to serve with, in place of the usual one.
	Binary string
}

// AllowLoopback is the Args of a server that calls the test's own listeners.
func AllowLoopback(more ...string) []string {
	return append([]string{"--allow-private", "127.0.0.1"}, more...)
}

// Server is a running errand. Its Client is the owner.
type Server struct {
	Client
	// Options are read again by each Start.
	Options      Options
	Dir, DataDir string

	mode    string
	logFile string
	process *exec.Cmd
	exited  chan struct{}
}

// Dev starts `errand dev` and waits until the folder is applied.
func Dev(t testing.TB, options Options) *Server {
	t.Helper()
	s := New(t, "dev", options)
	s.Start()
	return s
}

// Serve starts `errand serve` and waits until it is ready. It applies nothing.
func Serve(t testing.TB, options Options) *Server {
	t.Helper()
	s := New(t, "serve", options)
	s.Start()
	return s
}

// New prepares a "dev" or "serve" server without starting it.
func New(t testing.TB, mode string, options Options) *Server {
	t.Helper()
	s := &Server{Options: options, Dir: Folder(t, options.Files), mode: mode, logFile: filepath.Join(t.TempDir(), "log")}
	s.DataDir = filepath.Join(s.Dir, ".errand")
	if mode == "serve" {
		s.DataDir = filepath.Join(t.TempDir(), "data")
	}
	s.Client = Client{t: t, header: http.Header{}, dir: s.Dir, http: &http.Client{
		Transport:     &http.Transport{MaxIdleConnsPerHost: 128},
		Timeout:       Patience,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	t.Cleanup(func() {
		s.Kill()
		if _, report, raced := strings.Cut(s.Logs(), "WARNING: DATA RACE"); raced {
			t.Errorf("the server has a data race:%s", clip(report))
		}
		if logs := s.Logs(); t.Failed() {
			t.Logf("the server's log ends:\n%s", logs[max(0, len(logs)-4000):])
		}
	})
	return s
}

// Start launches the server and waits until it is ready.
func (s *Server) Start() {
	s.t.Helper()
	s.Launch()
	s.await("/readyz", func() bool {
		response, err := s.Try(http.MethodGet, "/readyz", nil)
		return err == nil && response.Status == http.StatusOK
	})
	if s.Token = s.Options.Token; s.Token == "" {
		token, err := os.ReadFile(filepath.Join(s.DataDir, "owner-token"))
		Must(s.t, err)
		s.Token = strings.TrimSpace(string(token))
	}
}

// Spawn starts the process and waits for nothing. It is to listen on a free port the first time, then on that one again.
func (s *Server) Spawn() {
	s.t.Helper()
	address := "127.0.0.1:0"
	if s.URL != "" {
		_, address, _ = strings.Cut(s.URL, "://")
	}
	args := []string{s.mode, "--listen", address}
	if s.mode == "serve" {
		args = append(args, "--data", s.DataDir)
	}
	log, err := os.OpenFile(s.logFile, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	Must(s.t, err)
	defer log.Close()

	process, exited := Command{Args: slices.Concat(args, s.Options.Args), Dir: s.Dir, Env: s.Options.Env}.Prepare(s.t), make(chan struct{})
	process.Path = cmp.Or(s.Options.Binary, process.Path)
	process.Stdout, process.Stderr = log, log
	process.Cancel = nil // the test's own cleanups may still need the server
	Must(s.t, process.Start())
	s.process, s.exited, s.env = process, exited, s.Options.Env
	go func() {
		_ = process.Wait()
		close(exited)
	}()
}

// Running reports whether the process has yet to end.
func (s *Server) Running() bool {
	select {
	case <-s.exited:
		return false
	default:
		return s.process != nil
	}
}

// Launch starts the process and waits only until it listens.
func (s *Server) Launch() {
	s.t.Helper()
	earlier := len(s.Logs())
	s.Spawn()
	listening := regexp.MustCompile(`Errand is listening on (https?://[^\s"]+)[\s"]`)
	s.await("the server to listen", func() bool {
		match := listening.FindStringSubmatch(s.Logs()[earlier:])
		if match != nil && s.URL == "" {
			s.URL = match[1]
		}
		return match != nil
	})
}

func (s *Server) await(what string, condition func() bool) {
	s.t.Helper()
	Eventually(s.t, what, func() bool {
		select {
		case <-s.exited:
			if !condition() {
				s.t.Fatalf("waiting for %s, but the server ended with %s", what, s.process.ProcessState)
			}
			return true
		default:
			return condition()
		}
	})
}

// PID is the id of the server's process.
func (s *Server) PID() int { return s.process.Process.Pid }

// Stop sends SIGTERM and requires a clean exit.
func (s *Server) Stop() {
	s.t.Helper()
	s.http.CloseIdleConnections()
	Must(s.t, s.process.Process.Signal(syscall.SIGTERM))
	s.AwaitExit()
}

// AwaitExit requires a clean exit of a server that was told to stop.
func (s *Server) AwaitExit() {
	s.t.Helper()
	select {
	case <-s.exited:
	case <-time.After(Patience):
		s.t.Fatal("the server did not stop")
	}
	if !s.process.ProcessState.Success() {
		s.t.Fatalf("the server stopped with %s", s.process.ProcessState)
	}
}

// Kill sends SIGKILL, if the server still runs, and waits for its end.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Process.Kill()
		<-s.exited
		s.http.CloseIdleConnections()
	}
}

// Restart stops the server, unless it has ended, and starts it on the same data and URL.
func (s *Server) Restart() {
	s.t.Helper()
	if s.Running() {
		s.Stop()
	}
	s.Start()
}

// Write saves files in the server's folder.
func (s *Server) Write(files Files) {
	s.t.Helper()
	Write(s.t, s.Dir, files)
}

// Logs is all that the server has printed, over every start.
func (s *Server) Logs() string {
	logs, _ := os.ReadFile(s.logFile) // missing before the first start
	return string(logs)
}

// AwaitLog waits until the server has printed the text.
func (s *Server) AwaitLog(text string) {
	s.t.Helper()
	s.await("the log to say "+text, func() bool { return strings.Contains(s.Logs(), text) })
}

// NoLeak ends the test if a canary is in the log or in any file of the data folder.
func (s *Server) NoLeak(canaries ...string) {
	s.t.Helper()
	lacks(s.t, "the log", s.Logs(), canaries)
	Must(s.t, filepath.WalkDir(s.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		lacks(s.t, path, string(content), canaries)
		return err
	}))
}
