package cli

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/apply"
	"github.com/errand-run/errand/internal/manifest"
	"github.com/errand-run/errand/internal/server"
)

func newDevCommand() *cobra.Command {
	var options server.Options
	var private *privateAddresses
	cmd := &cobra.Command{
		Use:   "dev [DIR]",
		Short: "Serve a project, and publish it again on each save",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := folderOf(args)
			if _, err := os.Stat(filepath.Join(dir, manifest.FileName)); err != nil {
				_, err = manifest.Load(dir, manifest.Options{}) // which names the remedy
				return refused(err)
			}
			if options.DataDir == "" {
				options.DataDir = filepath.Join(dir, ".errand")
				if err := makeIgnoredFolder(options.DataDir); err != nil {
					return err
				}
			}
			options.SQLiteDir, options.MasterKey = cmp.Or(options.SQLiteDir, dir), os.Getenv(masterKeyVariable)
			return runServer(cmd, options, slog.NewTextHandler, func(ctx context.Context, s *server.Server) error {
				cmd.PrintErrf("Errand is listening on %s\n", s.URL)
				return develop(ctx, cmd, s, dir, private)
			})
		},
	}
	serverFlags(cmd, &options, "DIR/.errand")
	bindEnvironment(cmd)
	private = followPrivateAddresses(cmd)
	return cmd
}

func makeIgnoredFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600)
}

// develop applies and publishes the folder after each save, until ctx ends.
func develop(ctx context.Context, cmd *cobra.Command, s *server.Server, dir string, private *privateAddresses) error {
	if err := s.Access.RenewOwnerToken(ctx); err != nil {
		return err
	}
	link, err := s.Access.EntranceLink(ctx)
	if err != nil {
		return err
	}
	cmd.PrintErrf("Open the console, once, at %s\n", link.URL)
	manifest.Watch(ctx, dir, s.Connections.Catalog.Paths, func(loaded *manifest.Loaded, err error) {
		if err == nil {
			err = private.reload(cmd, s, dir)
		}
		if err == nil {
			err = reloadConnectors(ctx, cmd, s)
		}
		if err == nil {
			err = loaded.Explain(publishLoaded(ctx, cmd, s, loaded))
		}
		if err == nil {
			s.SetReady()
		} else if ctx.Err() == nil {
			printError(cmd.ErrOrStderr(), err)
			cmd.PrintErrln("Nothing was changed, so the last good version, if there is one, is still served. Mend the file and save it.")
		}
	})
	return nil
}

func reloadConnectors(ctx context.Context, cmd *cobra.Command, s *server.Server) error {
	changed, err := s.Connections.ReloadCatalog(ctx)
	if changed && err == nil {
		cmd.PrintErrln("Read the connector files again.")
	}
	return err
}

func publishLoaded(ctx context.Context, cmd *cobra.Command, s *server.Server, loaded *manifest.Loaded) error {
	owner, err := s.Access.Owner(ctx)
	if err != nil {
		return err
	}
	report, err := s.Apply.Apply(ctx, owner, apply.Request{Project: loaded.Project, Publish: true, UpdateSecrets: true})
	if err != nil {
		return err
	}
	for _, note := range slices.Concat(loaded.Notes, remarks(report)) {
		cmd.PrintErrln(visible(note))
	}
	cmd.PrintErrf("Published %s, release %d.\n", report.Project, report.Release)
	return nil
}
