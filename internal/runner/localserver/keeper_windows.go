package localserver

import (
	"errors"
	"os"
	"os/exec"
)

// IsLauncher is false on Windows, where a program is started directly.
func IsLauncher() bool { return false }

// RunLauncher is never called on Windows.
func RunLauncher() {}

func startKept(cmd *exec.Cmd, next *launch) (stop func(), err error) {
	if next.Access != nil {
		return nil, errors.New("Windows cannot confine the program. To run it with all of Errand's rights, write confine: false in its connector file")
	}
	cmd.Path, cmd.Args, cmd.Dir = next.Program, next.Args, next.Dir
	cmd.Env = append(next.Env, "SYSTEMROOT="+os.Getenv("SYSTEMROOT"))
	return func() { _ = cmd.Process.Kill() }, cmd.Start()
}
