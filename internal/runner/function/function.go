// Package function runs JavaScript and TypeScript functions.
//
// Compile bundles a function on the client. The server runs it in a pool of worker
// processes that hold no credentials and can reach nothing; a function's fetch is a
// message to the server, which sends it through the call's gate.
package function

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/runner/function/bundle"
	"github.com/errand-run/errand/internal/runner/function/pool"
	"github.com/errand-run/errand/internal/runner/function/worker"
)

// TypeDeclarations is the .d.ts file that describes a function to editors.
//
//go:embed errand.d.ts
var TypeDeclarations string

// Source names a function's file.
type Source struct {
	// Dir is the project's folder, and File the path from there.
	Dir, File string
	// Fetch is "standard", "voiceflow" or empty.
	Fetch string
}

// Compiled is a function ready to be applied.
type Compiled struct {
	// Spec goes in the tool's Definition.
	Spec jsontext.Value
	// Files are the absolute paths of the project's own files that were read. They come with an error too.
	Files []string
}

// SourceError is a fault in a function's source. Its File counts from the project's folder.
type SourceError = bundle.Error

const (
	fetchStandard  = "standard"
	fetchVoiceflow = "voiceflow"
	maxMapBytes    = 8 * bundle.MaxBytes
)

var errTooLarge = errors.New("the function's source is larger than the limit of 1 MiB")

type spec struct {
	Code  string `json:"code"`
	Map   string `json:"map,omitzero"`
	Fetch string `json:"fetch,omitzero"`
}

func (s *spec) validate() error {
	switch {
	case s.Fetch != "" && s.Fetch != fetchStandard && s.Fetch != fetchVoiceflow:
		return fmt.Errorf("fetch is %q; it must be standard or voiceflow", s.Fetch)
	case s.Code == "":
		return errors.New("the function has no code")
	case len(s.Code) > bundle.MaxBytes || len(s.Map) > maxMapBytes:
		return errTooLarge
	}
	return nil
}

// Compile bundles a function with all that it imports. Every error is a *SourceError.
func Compile(source Source) (Compiled, error) {
	built, err := bundle.Build(source.Dir, source.File)
	compiled := Compiled{Files: built.Files}
	if err == nil && source.Fetch == "" {
		err = built.CheckStandardFetch()
	}
	if err != nil {
		return compiled, err
	}
	described := spec{built.Code, built.Map, cmp.Or(source.Fetch, fetchStandard)}
	if err = described.validate(); err == nil {
		compiled.Spec, err = json.Marshal(&described)
	}
	if err != nil {
		return compiled, &SourceError{File: source.File, Message: err.Error()}
	}
	return compiled, nil
}

// IsWorker reports whether a Pool started this process. If so, main must call RunWorker and nothing else.
func IsWorker() bool { return len(os.Args) == 2 && os.Args[1] == pool.Argument }

// RunWorker serves calls until the server goes away, and then ends the process.
func RunWorker() { worker.Main() }
