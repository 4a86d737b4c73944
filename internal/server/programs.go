package server

import (
	"context"
	"os"
	"path/filepath"

	"github.com/errand-run/errand/internal/runner/localserver"
)

// newPrograms makes the pool of local MCP servers, and tells it which paths are Errand's own.
func newPrograms(o *Options) *localserver.Pool {
	private := []string{o.DataDir, o.TLSKey, "/etc/errand"}
	if config, err := os.UserConfigDir(); err == nil {
		private = append(private, filepath.Join(config, "errand"))
	}
	executable, _ := os.Executable() // without it, there is no file to protect
	return localserver.NewPool(localserver.Options{
		Dir:     filepath.Join(o.DataDir, "local"),
		Private: private,
		Fixed:   []string{o.ConnectorsDir, executable},
		Max:     o.MaxLocalServers,
	})
}

func (s *Server) pruneLocalFolders(ctx context.Context) error {
	return s.programs.Prune(ctx, s.store.HasConnection, s.store.HasEnvironment)
}
