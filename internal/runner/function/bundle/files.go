package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/errand-run/errand/internal/textfile"
)

// locate gives the project's real folder, as esbuild sees it, and the function's file.
func locate(dir, file string) (root, entry string, err error) {
	if root, err = filepath.Abs(dir); err != nil {
		return "", "", err
	}
	if resolved, err := filepath.EvalSymlinks(root); err == nil {
		root = resolved
	}
	if entry = filepath.FromSlash(file); !filepath.IsAbs(entry) {
		entry = filepath.Join(root, entry)
	}
	info, err := os.Stat(entry)
	switch loader := loaderFor(entry); {
	case errors.Is(err, fs.ErrNotExist):
		return root, entry, errors.New("there is no such file; its path counts from the folder of errand.yaml")
	case err != nil:
		return root, entry, err
	case !info.Mode().IsRegular() || loader != api.LoaderJS && loader != api.LoaderTS:
		return root, entry, errors.New("a function is a .js or .ts file")
	}
	return root, entry, nil
}

func loaderFor(path string) api.Loader {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".js", ".mjs", ".cjs":
		return api.LoaderJS
	case ".ts", ".mts", ".cts":
		return api.LoaderTS
	case ".json":
		return api.LoaderJSON
	case ".txt":
		return api.LoaderText
	}
	return api.LoaderNone
}

// ownFiles reads the files outside node_modules, so that how an editor saved them makes no difference.
type ownFiles struct {
	mu    sync.Mutex
	paths []string
	// assignments is set between a first build and a second.
	assignments assignments
}

func (o *ownFiles) plugin() api.Plugin {
	return api.Plugin{Name: "errand", Setup: func(build api.PluginBuild) {
		build.OnLoad(api.OnLoadOptions{Filter: ".", Namespace: "file"}, o.load)
		build.OnResolve(api.OnResolveOptions{Filter: `^(https?:)?//`}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
			return api.OnResolveResult{}, fmt.Errorf("%q cannot be imported from the web; install the package with npm and import it by name", args.Path)
		})
	}}
}

func (o *ownFiles) load(args api.OnLoadArgs) (api.OnLoadResult, error) {
	loader := loaderFor(args.Path)
	installed := strings.Contains(filepath.ToSlash(args.Path), "/node_modules/")
	if loader == api.LoaderNone || installed && o.assignments[args.Path] == nil {
		return api.OnLoadResult{}, nil
	}
	if !installed {
		o.mu.Lock()
		o.paths = append(o.paths, args.Path)
		o.mu.Unlock()
	}
	text, err := readSource(args.Path)
	if err != nil {
		return api.OnLoadResult{}, err
	}
	text = o.assignments.rewrite(args.Path, text)
	return api.OnLoadResult{Contents: &text, Loader: loader}, nil
}

func readSource(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("%s cannot be read: %w", filepath.Base(path), errors.Unwrap(err))
	}
	defer file.Close()
	// With CRLF, a file may be twice as long as its text.
	text, err := textfile.Decode(filepath.Base(path), file, 2*MaxBytes)
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	if errors.Is(err, textfile.ErrTooLarge) || len(text) > MaxBytes {
		return "", fmt.Errorf("%s is larger than the limit of 1 MiB for a function's source", filepath.Base(path))
	}
	return string(text), err
}

// list names the files under dir as the caller wrote it, which may be a link to root.
func (o *ownFiles) list(dir, root string) []string {
	given, _ := filepath.Abs(dir) // locate has done this without error
	for i, path := range o.paths {
		if inside, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(inside) {
			o.paths[i] = filepath.Join(given, inside)
		}
	}
	slices.Sort(o.paths)
	return slices.Compact(o.paths)
}

// explain words one of esbuild's errors for the author of a function.
func explain(message api.Message, entry string) *Error {
	fault := &Error{File: entry, Message: message.Text}
	if at := message.Location; at != nil {
		fault.File, fault.Line = at.File, at.Line
		fault.Column = utf8.RuneCountInString(at.LineText[:min(at.Column, len(at.LineText))]) + 1
	}
	module, unresolved := strings.CutPrefix(message.Text, "Could not resolve ")
	builtIn := slices.ContainsFunc(message.Notes, func(note api.Note) bool { return strings.Contains(note.Text, "built into node") })
	switch {
	case !unresolved:
	case builtIn || strings.HasPrefix(module, `"node:`):
		fault.Message = module + " is a Node built-in module, which functions do not have; use globals such as fetch, crypto.subtle, URL and TextEncoder, or a pure-JavaScript package"
	case strings.HasPrefix(module, `".`):
		fault.Message = "there is no file " + module + " to import"
	default:
		fault.Message = "the package " + module + " is not in node_modules; install it with npm in the project's folder"
	}
	return fault
}
