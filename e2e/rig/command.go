package rig

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Command is one run of the binary. It inherits no ERRAND_* or proxy variable.
type Command struct {
	Args  []string
	Dir   string   // default: an empty folder
	Env   []string // NAME=value
	Stdin string
	// Home holds the user's configuration. Default: an empty folder.
	Home string
}

// Output is what a command left behind. Its JSON is stdout.
type Output struct {
	JSON
	Code           int
	Stdout, Stderr string

	t    testing.TB
	args []string
}

// Run runs the command to its end.
func (c Command) Run(t testing.TB) *Output {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := c.Prepare(t)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.Stdin), &stdout, &stderr
	Must(t, cmd.Start())
	deadline, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	defer context.AfterFunc(deadline, func() { _ = cmd.Process.Kill() })()
	if err := cmd.Wait(); !errors.As(err, new(*exec.ExitError)) {
		Must(t, err)
	}
	return &Output{JSON(stdout.String()), cmd.ProcessState.ExitCode(), stdout.String(), stderr.String(), t, c.Args}
}

// Prepare returns the process unstarted, for a test that needs its pipes. It is killed when the test ends.
func (c Command) Prepare(t testing.TB) *exec.Cmd {
	t.Helper()
	if c.Home == "" {
		c.Home = t.TempDir()
	}
	if c.Dir == "" {
		c.Dir = c.Home
	}
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return strings.HasPrefix(name, "ERRAND_") || strings.HasSuffix(name, "_PROXY")
	})
	cmd := exec.CommandContext(t.Context(), Binary(t), c.Args...)
	cmd.Dir = c.Dir
	cmd.Env = slices.Concat(inherited, []string{"HOME=" + c.Home, "XDG_CONFIG_HOME=" + c.Home, "AppData=" + c.Home}, c.Env)
	return cmd
}

// Want ends the test unless the exit code is this one and each text is in stdout or stderr.
func (o *Output) Want(code int, texts ...string) *Output {
	o.t.Helper()
	missing := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return strings.Contains(o.Stdout+o.Stderr, text) })
	if o.Code != code || len(missing) > 0 {
		o.t.Fatalf("errand %q: exit code %d, want %d; missing %q\nstdout: %s\nstderr: %s", o.args, o.Code, code, missing, clip(o.Stdout), clip(o.Stderr))
	}
	return o
}

// Lacks ends the test if any of the texts is in stdout or stderr.
func (o *Output) Lacks(texts ...string) *Output {
	o.t.Helper()
	lacks(o.t, "the output", o.Stdout+o.Stderr, texts)
	return o
}
