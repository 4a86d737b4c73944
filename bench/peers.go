package main

import (
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"github.com/errand-run/errand/bench/service"
	"github.com/errand-run/errand/internal/testserver"
)

// contender is a server and the call that it is measured on.
type contender struct {
	*server
	call call
	// steps, if set, is measured in place of call, by that many connections at once.
	steps       operation
	connections int
}

// entrant starts a server for a task.
type entrant func(*lab, task) (contender, error)

// peerBinary finds a program in the package that npm chose for this platform.
func (l *lab) peerBinary(pattern string) (string, error) {
	found, _ := filepath.Glob(filepath.Join(l.peers, pattern))
	if len(found) == 0 {
		return "", fmt.Errorf("%s holds no %s; scripts/bench installs the peers", l.peers, pattern)
	}
	return filepath.Abs(found[0])
}

const toolboxBinary = "@toolbox-sdk/server-linux-*/bin/toolbox"

func (l *lab) startToolbox() (*server, error) {
	binary, err := l.peerBinary(toolboxBinary)
	if err != nil {
		return nil, err
	}
	database, err := url.Parse(l.databaseURL)
	if err != nil {
		return nil, err
	}
	return l.start("Toolbox", func(addr string) testserver.Command {
		return testserver.Command{
			Path: binary, Dir: l.dir,
			Args: []string{
				"--config", "toolbox.yaml", "--address", "127.0.0.1", "--port", testserver.Port(addr),
				"--enable-api", "--disable-version-check", "--disable-reload", "--log-level", "ERROR",
			},
			Env: []string{
				"HOME=" + l.dir, "UPSTREAM=" + l.upstream.addr, "UPSTREAM_KEY=" + service.Key, "DATABASE_PORT=" + database.Port(),
				"DATABASE_NAME=" + path.Base(database.Path), "DATABASE_USER=" + database.User.Username(), "DATABASE_PASSWORD=" + testserver.WriterPassword,
			},
		}
	})
}

// shortName is the tool's name at a peer, which has no projects.
func (t task) shortName() string { return t.tool[strings.Index(t.tool, ".")+1:] }

func toolboxCall(toolbox *server, t task) call {
	return t.at(toolbox.url("/api/tool/"+t.shortName()+"/invoke"), t.input)
}

func toolbox(l *lab, t task) (contender, error) {
	started, err := l.startToolbox()
	if err != nil {
		return contender{}, err
	}
	return contender{server: started, call: toolboxCall(started, t)}, nil
}

func toolboxMCP(l *lab, t task) (contender, error) {
	started, err := l.startToolbox()
	if err != nil {
		return contender{}, err
	}
	return contender{server: started, call: t.overMCP(started.url("/mcp"), t.shortName())}, nil
}

// workerd is "warm" if it keeps one isolate, or "fresh" if it makes one for each call.
func workerd(isolate string) entrant {
	return func(l *lab, t task) (contender, error) {
		binary, err := l.peerBinary("@cloudflare/workerd-linux-*/bin/workerd")
		if err != nil {
			return contender{}, err
		}
		started, err := l.start("workerd, "+isolate, func(addr string) testserver.Command {
			return testserver.Command{Path: binary, Dir: l.dir, Args: []string{"serve", "--experimental", "--socket-addr", "http=" + addr, "workerd.capnp"}}
		})
		if err != nil {
			return contender{}, err
		}
		return contender{server: started, call: t.at(started.url("/"+isolate), t.input)}, nil
	}
}

// bare is the forwarder, on one of its routes.
func bare(route string) entrant {
	return func(l *lab, t task) (contender, error) {
		started, err := l.start("bare forwarder", func(addr string) testserver.Command {
			return testserver.Command{Path: l.self, Args: []string{"serve-forwarder", addr, l.upstream.addr, l.databaseURL}}
		})
		if err != nil {
			return contender{}, err
		}
		if route == "/mcp" {
			return contender{server: started, call: t.overMCP(started.url(route), t.shortName())}, nil
		}
		return contender{server: started, call: t.at(started.url(route), t.input)}, nil
	}
}
