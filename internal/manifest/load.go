package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/errand-run/errand/internal/textfile"
	"github.com/errand-run/errand/internal/tool"
)

// FileName is the manifest's name in a project's folder.
const FileName = "errand.yaml"

// Options choose what Load compiles.
type Options struct {
	// Environment is the alias whose overrides apply. The default is main.
	Environment string
}

// Loaded is a folder, read.
type Loaded struct {
	Project *Project
	// Files are the paths that were read or looked for.
	Files []string
	// Notes name the secrets whose environment variable is not set, and the timeouts that are cut.
	Notes []string

	document document
}

// Load compiles dir's errand.yaml. The error joins every problem found, each with its
// file and line. Loaded is never nil: after an error it has Files, and no Project.
func Load(dir string, options Options) (*Loaded, error) {
	loaded := &Loaded{Files: ownFiles(dir)}
	dotenv, envErr := ReadEnv(dir)
	var err error
	if loaded.document, err = readDocument(dir); err != nil {
		return loaded, errors.Join(err, envErr)
	}
	c := &compiler{report: newReport(loaded.document), dir: dir, dotenv: dotenv, loaded: loaded}
	c.file = decode(c.report)
	project := c.project(options.Environment)
	slices.Sort(loaded.Files)
	loaded.Files = slices.Compact(loaded.Files)
	if err := errors.Join(c.err(), envErr); err != nil {
		return loaded, err
	}
	loaded.Project = project
	return loaded, nil
}

func ownFiles(dir string) []string {
	return []string{filepath.Join(dir, FileName), filepath.Join(dir, ".env")}
}

func readDocument(dir string) (document, error) {
	path := filepath.Join(dir, FileName)
	text, err := textfile.Read(path, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(filepath.Join(dir, "errand.yml")); err == nil {
			return document{}, fmt.Errorf("%s does not exist; rename errand.yml to %s", path, FileName)
		}
		return document{}, fmt.Errorf("%s does not exist; name the project's folder, or run `errand init` to start one", path)
	} else if err != nil {
		return document{}, err
	}
	return parse(path, text)
}

// ProjectName is the project that dir's errand.yaml names, however wrong its other keys are.
// Without the file, the error is fs.ErrNotExist.
func ProjectName(dir string) (string, error) {
	if _, err := os.Stat(filepath.Join(dir, FileName)); err != nil {
		return "", err
	}
	parsed, err := readDocument(dir)
	if err != nil {
		return "", err
	}
	name := decode(newReport(parsed)).Project
	if err := CheckName(name); err != nil {
		return "", problem{parsed.path, parsed.lineOf("project"), "project", err.Error()}
	}
	return name, nil
}

// Explain gives each field of a server's refusal its file and line. Any other error comes back as it is.
func (l *Loaded) Explain(err error) error {
	if coded, ok := errors.AsType[*tool.Error](err); !ok || len(coded.Details) == 0 {
		return err
	}
	r := newReport(l.document)
	r.addError("", err)
	return r.err()
}
