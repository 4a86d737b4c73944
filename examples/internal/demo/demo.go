// Package demo serves an example's project from a temporary folder, and shows each command and request that it makes.
package demo

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"
)

// Demo is one run of an example.
type Demo struct {
	// Dir is the project's folder. URL is the server's, once Serve has returned.
	Dir, URL string

	ctx      context.Context
	binary   string
	cleanups []func()
}

// failure carries an error from Check to Main.
type failure struct{ error }

// Check ends the example if there is an error, so that its steps read as a script.
func Check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// Main plays an example and cleans up. At a terminal the server stays until it is interrupted.
func Main(play func(*Demo)) {
	binary := flag.String("errand", "errand", "the errand binary")
	stay := flag.Bool("stay", term.IsTerminal(int(os.Stdout.Fd())), "keep serving until interrupted")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	d := &Demo{ctx: ctx, binary: *binary}
	defer func() {
		stop()
		for _, cleanup := range slices.Backward(d.cleanups) {
			cleanup()
		}
		switch ended := recover().(type) {
		case nil:
		case failure:
			fmt.Fprintln(os.Stderr, "The example failed:", ended)
			os.Exit(1)
		default:
			panic(ended)
		}
	}()
	var err error
	d.Dir, err = os.MkdirTemp("", "errand-example-")
	Check(err)
	d.cleanups = append(d.cleanups, func() { _ = os.RemoveAll(d.Dir) })

	play(d)
	if !*stay {
		fmt.Println("\nThe server stops now. Pass --stay to keep it running.")
		return
	}
	fmt.Printf("\nStill serving %s; edits there go live as you save. Ctrl-C stops the server and removes the folder.\n", d.Dir)
	<-ctx.Done()
}

// Write puts a file in the project's folder.
func (d *Demo) Write(name, content string) {
	Check(os.WriteFile(filepath.Join(d.Dir, name), []byte(content), 0o600))
}

// Serve starts errand dev with the flags, and returns once it has applied the folder.
func (d *Demo) Serve(flags ...string) {
	server := d.command(slices.Concat([]string{"dev", "--listen", "127.0.0.1:0", "--log-level", "warn"}, flags))
	Check(server.Start())
	d.cleanups = append(d.cleanups, func() { _ = server.Wait() })
	for deadline := time.Now().Add(time.Minute); d.ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		written, _ := os.ReadFile(filepath.Join(d.Dir, ".errand", "url")) // missing until the server listens
		d.URL = strings.TrimSpace(string(written))
		if response, err := http.Get(d.URL + "/readyz"); err == nil {
			response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return
			}
		}
	}
	Check(errors.New("the server did not become ready"))
}

// OwnerTokenFile is where the server keeps the owner's token.
func (d *Demo) OwnerTokenFile() string { return filepath.Join(d.Dir, ".errand", "owner-token") }

func (d *Demo) command(args []string) *exec.Cmd {
	shown := slices.Clone(args)
	for i, arg := range args {
		if strings.ContainsAny(arg, " *") {
			shown[i] = "'" + arg + "'"
		}
	}
	fmt.Println("\n$ errand", strings.Join(shown, " "))
	cmd := exec.CommandContext(d.ctx, d.binary, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = d.Dir, os.Stdout, os.Stderr
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "ERRAND_") })
	return cmd
}

// asOwner names the server, so that no saved login can take the command to another.
func (d *Demo) asOwner(args []string) *exec.Cmd {
	cmd := d.command(args)
	cmd.Env = append(cmd.Env, "ERRAND_URL="+d.URL, "ERRAND_TOKEN="+d.Owner().Token)
	return cmd
}

// Owner is the person who owns the server.
func (d *Demo) Owner() Client {
	token, err := os.ReadFile(d.OwnerTokenFile())
	Check(err)
	return Client{Name: "owner", Token: strings.TrimSpace(string(token)), demo: d}
}

// Errand runs a command as the server's owner.
func (d *Demo) Errand(args ...string) { Check(d.asOwner(args).Run()) }

// Automation makes a token with the flags of errand token create, and returns its holder.
func (d *Demo) Automation(name string, rights ...string) Client {
	cmd := d.asOwner(slices.Concat([]string{"token", "create", name}, rights))
	cmd.Stdout = nil
	token, err := cmd.Output()
	Check(err)
	return Client{Name: name, Token: strings.TrimSpace(string(token)), demo: d}
}
