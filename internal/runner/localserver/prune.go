package localserver

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Exists reports whether something of that id is still stored.
type Exists func(ctx context.Context, id string) (bool, error)

// Prune ends the programs, and removes the folders, of the connections and environments that no longer exist.
func (p *Pool) Prune(ctx context.Context, hasConnection, hasEnvironment Exists) error {
	folders, err := os.ReadDir(p.options.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	problems := []error{err}
	for _, folder := range folders {
		connection := folder.Name()
		found, err := hasConnection(ctx, connection)
		if err != nil {
			return err
		}
		if found {
			problems = append(problems, p.pruneEnvironments(ctx, connection, hasEnvironment))
			continue
		}
		p.stop(func(owner Owner) bool { return owner.Connection == connection })
		problems = append(problems, os.RemoveAll(filepath.Join(p.options.Dir, connection)))
	}
	return errors.Join(problems...)
}

func (p *Pool) pruneEnvironments(ctx context.Context, connection string, hasEnvironment Exists) error {
	folders, err := os.ReadDir(filepath.Join(p.options.Dir, connection))
	problems := []error{err}
	for _, folder := range folders {
		environment := folder.Name()
		if environment == mainFolder {
			continue
		}
		found, err := hasEnvironment(ctx, environment)
		if err != nil {
			return err
		}
		if !found {
			p.stop(func(owner Owner) bool { return owner == Owner{connection, environment} })
			problems = append(problems, os.RemoveAll(filepath.Join(p.options.Dir, connection, environment)))
		}
	}
	return errors.Join(problems...)
}
