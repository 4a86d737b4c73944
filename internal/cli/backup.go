package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/server"
	"github.com/errand-run/errand/internal/store"
)

// backupReport is what backup, restore and move print under --json.
type backupReport struct {
	TakenAt time.Time `json:"takenAt,omitzero"`
	Rows    int       `json:"rows"`
	KeyIDs  []string  `json:"keyIds"`
	Expired int       `json:"expired,omitzero"`
	Unknown int       `json:"unknown,omitzero"`
	// DamagedFiles are the ids of stored files that the backup could not take whole.
	DamagedFiles []string `json:"damagedFiles,omitempty"`
}

func reportOf(backup store.Backup) backupReport {
	return backupReport{TakenAt: backup.TakenAt.UTC(), Rows: backup.Rows, KeyIDs: strings.Split(backup.KeyIDs, ",")}
}

func newBackupCommand() *cobra.Command {
	var options server.Options
	cmd := &cobra.Command{Use: "backup FILE", Short: "On the server's machine, copy all its data to a new file while it runs", Args: cobra.MatchAll(cobra.ExactArgs(1), nothingEmpty)}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file := args[0]
		if err := findStore(&options); err != nil {
			return refused(err)
		}
		if _, err := os.Lstat(file); err == nil {
			return refused(fmt.Errorf("%s exists already; name a new file", file))
		}
		// Only a whole backup ever has the file's name.
		staging, err := os.MkdirTemp(filepath.Dir(file), ".errand-backup-")
		if err != nil {
			return refused(fmt.Errorf("cannot write %s: %w", file, errors.Unwrap(err)))
		}
		defer os.RemoveAll(staging)
		staged := filepath.Join(staging, store.FileName)
		backup, damaged, err := store.WriteBackup(cmd.Context(), options.Store(), staged)
		if err == nil {
			err = os.Rename(staged, file)
		}
		if err != nil {
			return err
		}
		report := reportOf(backup)
		report.DamagedFiles = damaged
		for _, id := range damaged {
			cmd.PrintErrf("The content of the stored file %s is missing or cut short, so a restore leaves it out. "+
				"Check the data folder's disk, and store the file again.\n", id)
		}
		return showLocal(cmd, report, "Copied %d rows to %s, and compared each. The backup holds no master key: "+
			"to restore it, keep the key whose id is %s.", backup.Rows, file, backup.KeyIDs)
	}
	storeFlags(cmd, &options, localData)
	bindEnvironment(cmd)
	jsonFlag(cmd)
	return cmd
}
