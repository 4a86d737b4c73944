package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/execute"
	"github.com/errand-run/errand/internal/keyring"
	"github.com/errand-run/errand/internal/server"
	"github.com/errand-run/errand/internal/store"
)

func newRestoreCommand() *cobra.Command {
	var options server.Options
	cmd := &cobra.Command{Use: "restore FILE", Short: "Make a new data folder from a backup", Args: cobra.MatchAll(cobra.ExactArgs(1), nothingEmpty)}
	cmd.Flags().StringVar(&options.DataDir, "data", "", "the data `folder` to make; it must be new or empty (default "+serveData+")")
	bindEnvironment(cmd)
	keyFile := cmd.Flags().String("key-file", "", "a `file` with the master key, which is copied into the folder (default $"+masterKeyVariable+", which is not)")
	jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := completeStore(&options); err != nil {
			return refused(err)
		}
		r := restoration{file: args[0], dir: options.DataDir, keys: options.MasterKey, keyFile: *keyFile}
		if err := r.check(cmd.Context()); err != nil {
			return refused(err)
		}
		if err := r.restore(cmd.Context()); err != nil {
			return err
		}
		return showLocal(cmd, r.report, "Restored %d rows from %s to %s, and compared each. Calls that may have run since: %d waiting are now expired, and %d running are now unknown.",
			r.report.Rows, when(r.report.TakenAt), r.dir, r.report.Expired, r.report.Unknown)
	}
	return cmd
}

type restoration struct {
	file, dir, keys, keyFile string

	backup store.Backup
	report backupReport
}

// check writes nothing.
func (r *restoration) check(ctx context.Context) (err error) {
	if r.backup, err = store.ReadBackup(ctx, r.file); err != nil {
		return err
	}
	r.report = reportOf(r.backup)
	if r.keyFile != "" {
		content, err := os.ReadFile(r.keyFile)
		if err != nil {
			return fmt.Errorf("--key-file: %w", err)
		}
		r.keys = strings.TrimSpace(strings.TrimPrefix(string(content), "\uFEFF"))
	}
	remedy := fmt.Sprintf("the backup needs the master key whose id is %s; give it with --key-file or in %s", r.backup.KeyIDs, masterKeyVariable)
	if r.keys == "" {
		return errors.New(remedy)
	}
	ring, err := keyring.Parse(r.keys)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(r.report.KeyIDs, func(id string) bool { return !ring.Holds(id) }) {
		return errors.New("wrong master key: " + remedy)
	}
	entries, err := os.ReadDir(r.dir)
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() != "lost+found" }) {
		return fmt.Errorf("%s is not empty, and restore never overwrites; name a new folder with --data", r.dir)
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// restore works in a folder inside the new one, which may be a mount. The database appears there only when it is ready.
func (r *restoration) restore(ctx context.Context) error {
	staging := filepath.Join(r.dir, "restoring")
	if err := cmp.Or(os.MkdirAll(r.dir, 0o700), os.Mkdir(staging, 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	if err := r.backup.Unpack(ctx, r.file, staging); err != nil {
		return err
	}
	if err := r.bringUpToDate(ctx, staging); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(staging, store.FileName+"-wal")); err == nil {
		return fmt.Errorf("the database could not be written in full; check that %s has room", r.dir)
	}
	if r.keyFile != "" {
		if err := keyring.SaveIn(r.dir, r.keys); err != nil {
			return err
		}
	}
	for _, name := range []string{server.OwnerTokenFile, store.FileName} {
		if err := os.Rename(filepath.Join(staging, name), filepath.Join(r.dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func (r *restoration) bringUpToDate(ctx context.Context, dir string) (err error) {
	db, err := store.Open(ctx, store.Options{Dir: dir, MasterKey: r.keys})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if _, err := db.OpenEverySealedValue(ctx); err != nil {
		return err
	}
	if err := db.EndIncompleteFiles(ctx); err != nil {
		return err
	}
	if r.report.Expired, r.report.Unknown, err = execute.EndRestored(ctx, db); err != nil {
		return err
	}
	return access.New(db, access.Options{OwnerTokenFile: filepath.Join(dir, server.OwnerTokenFile)}).RenewOwnerToken(ctx)
}
