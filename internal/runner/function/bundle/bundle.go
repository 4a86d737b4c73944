// Package bundle turns a function's file and all that it imports into one module, and
// turns positions in that module back into the files and lines that the author wrote.
package bundle

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-json-experiment/json"

	"github.com/errand-run/errand/internal/runner/function/engine"
	"github.com/errand-run/errand/internal/runner/function/wire"
)

// MaxBytes bounds each of a function's own files, and its bundle.
const MaxBytes = 1 << 20

// Bundle is a function ready to run.
type Bundle struct {
	Code string
	// Map is a source map without the sources' text.
	Map string
	// Files are the author's own files that were read, as absolute paths. They are known even if building failed.
	Files []string
}

// Error is a fault in a function's source. Line and Column count from 1, and are 0 where the fault has no place.
type Error struct {
	File         string
	Line, Column int
	Message      string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Message)
}

// Build bundles file, which is named relative to dir. Every error is an *Error.
func Build(dir, file string) (Bundle, error) {
	name := filepath.ToSlash(filepath.Clean(file))
	root, entry, err := locate(dir, file)
	if err != nil {
		return Bundle{Files: []string{entry}}, &Error{File: name, Message: err.Error()}
	}
	var sources ownFiles
	options := api.BuildOptions{
		AbsWorkingDir: root,
		EntryPoints:   []string{entry},
		Outfile:       wire.BundleName,
		Bundle:        true,
		Format:        api.FormatESModule,
		Target:        api.ES2024,
		// Packages then offer the builds that need neither Node nor a page.
		Platform:         api.PlatformBrowser,
		Conditions:       []string{"worker", "module"},
		Define:           map[string]string{"process.env.NODE_ENV": `"production"`},
		Charset:          api.CharsetUTF8,
		MinifyWhitespace: true,
		LineLimit:        2000,
		LegalComments:    api.LegalCommentsNone,
		Sourcemap:        api.SourceMapExternal,
		SourcesContent:   api.SourcesContentExclude,
		Metafile:         true,
		LogLevel:         api.LogLevelSilent,
		Plugins:          []api.Plugin{sources.plugin()},
	}
	result := api.Build(options)
	if sources.assignments = findAssignments(root, result.Errors); len(sources.assignments) > 0 {
		result = api.Build(options)
	}
	built := Bundle{Files: sources.list(dir, root)}
	if len(result.Errors) > 0 {
		return built, explain(result.Errors[0], name)
	}
	for _, output := range result.OutputFiles {
		if strings.HasSuffix(output.Path, ".js") {
			built.Code = string(output.Contents)
		} else if strings.HasSuffix(output.Path, ".js.map") {
			built.Map = string(output.Contents)
		}
	}
	if err := built.finish(result.Metafile); err != nil {
		return built, &Error{File: name, Message: err.Error()}
	}
	return built, built.checkSyntax(name)
}

type metafile struct {
	Inputs  map[string]struct{} `json:"inputs"`
	Outputs map[string]struct {
		Exports []string `json:"exports"`
	} `json:"outputs"`
}

func (b *Bundle) finish(report string) error {
	var meta metafile
	if err := json.Unmarshal([]byte(report), &meta); err != nil {
		return err
	}
	if !slices.Contains(meta.Outputs[wire.BundleName].Exports, "default") {
		return errors.New("the file has no default export; write export default async function main({inputVars}) { … }")
	}
	// The way to a node_modules outside the project tells of this machine, and differs on the next.
	for input := range meta.Inputs {
		if way, _, found := strings.Cut(input, "node_modules/"); found && strings.HasPrefix(way, "../") {
			b.Code = strings.ReplaceAll(b.Code, `"`+way+"node_modules/", `"node_modules/`)
			b.Map = strings.ReplaceAll(b.Map, `"`+way+"node_modules/", `"node_modules/`)
		}
	}
	if len(b.Code) > MaxBytes {
		return fmt.Errorf("with its imports the function has %d bytes, more than the limit of 1 MiB; import less", len(b.Code))
	}
	return nil
}

// checkSyntax asks the engine itself, since esbuild does not look inside regular expressions.
func (b *Bundle) checkSyntax(name string) (err error) {
	e, err := engine.Open()
	if err != nil {
		return &Error{File: name, Message: err.Error()}
	}
	defer e.Close()
	defer func() {
		if cause := recover(); cause != nil {
			err = &Error{File: name, Message: fmt.Sprintf("the function cannot be compiled: %v", cause)}
		}
	}()
	_, err = e.CompileModule(wire.BundleName, []byte(b.Code))
	thrown, failed := errors.AsType[*engine.Exception](err)
	if !failed {
		return nil
	}
	fault := &Error{File: name, Message: thrown.Message}
	if place, ok := NewLocator(b.Map).first(thrown.Stack); ok {
		fault.File, fault.Line, fault.Column = place.file, place.line, place.column
	}
	return fault
}
