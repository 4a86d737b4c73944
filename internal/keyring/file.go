package keyring

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"
)

// FileName is the master key's file in the data folder.
const FileName = "master-key"

// FromFolder reads the data folder's key file. With create, it makes one if there is none.
func FromFolder(dir string, create bool) (*Keyring, error) {
	ring := &Keyring{file: filepath.Join(dir, FileName)}
	list, err := os.ReadFile(ring.file)
	switch {
	case errors.Is(err, fs.ErrNotExist) && create:
		return ring, ring.save(Generate())
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("the master key is missing: set ERRAND_MASTER_KEY, or put it back in %s", ring.file)
	case err != nil:
		return nil, err
	}
	if err := ring.set(strings.TrimPrefix(string(list), "\uFEFF")); err != nil {
		return nil, fmt.Errorf("%s: %w", ring.file, err)
	}
	return ring, nil
}

// SaveIn writes a list of keys as a data folder's key file.
func SaveIn(dir, list string) error { return (&Keyring{file: filepath.Join(dir, FileName)}).save(list) }

// InFile reports whether the keys live in a file, where AddKey and DropOldKeys can change them.
func (r *Keyring) InFile() bool { return r.file != "" }

// AddKey puts a new key first. It is on disk before it seals anything.
func (r *Keyring) AddKey() error {
	list := Generate()
	for _, old := range *r.keys.Load() {
		list += "," + old.text
	}
	return r.save(list)
}

// DropOldKeys keeps only the first key.
func (r *Keyring) DropOldKeys() error { return r.save((*r.keys.Load())[0].text) }

func (r *Keyring) save(list string) error {
	// A new file gets mode 0600 and is synced before it replaces the old one.
	if err := atomic.WriteFile(r.file, strings.NewReader(list+"\n")); err != nil {
		return err
	}
	SyncFolder(filepath.Dir(r.file))
	return r.set(list)
}

// SyncFolder makes the names in a folder outlast a crash.
func SyncFolder(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync() // Windows cannot sync a folder, and needs no such step
		_ = dir.Close()
	}
}
