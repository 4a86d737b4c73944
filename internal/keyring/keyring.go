// Package keyring seals values with the master key, and opens them with any key of a rotation.
package keyring

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
)

// A sealed value is: format (1 byte), key id (4), nonce (12), AES-256-GCM ciphertext and tag.
const (
	format  = 1
	keySize = 32
	// HeaderSize covers the format and the key id.
	HeaderSize = 5
	// Overhead is how much longer a value is when sealed.
	Overhead = HeaderSize + 12 + 16
)

// Keyring is a list of master keys. The first seals and all open.
type Keyring struct {
	keys atomic.Pointer[[]key]
	file string // empty unless the keys live in a file
}

type key struct {
	header []byte
	text   string
	aead   cipher.AEAD
}

// Parse reads a comma-separated list of base64 keys.
func Parse(list string) (*Keyring, error) {
	ring := new(Keyring)
	return ring, ring.set(list)
}

// Generate makes a new key in the form that Parse reads.
func Generate() string {
	raw := make([]byte, keySize)
	_, _ = rand.Read(raw) // never fails
	return base64.StdEncoding.EncodeToString(raw)
}

func (r *Keyring) set(list string) error {
	var keys []key
	for text := range strings.SplitSeq(list, ",") {
		text = strings.TrimSpace(text)
		raw, err := base64.StdEncoding.DecodeString(text)
		if err != nil || len(raw) != keySize {
			return fmt.Errorf("master key %d is not 32 bytes in base64; make one with `openssl rand -base64 32`", len(keys)+1)
		}
		block, err := aes.NewCipher(raw)
		if err != nil {
			return err
		}
		aead, err := cipher.NewGCMWithRandomNonce(block)
		if err != nil {
			return err
		}
		sum := sha256.Sum256(raw)
		keys = append(keys, key{append([]byte{format}, sum[:HeaderSize-1]...), text, aead})
	}
	r.keys.Store(&keys)
	return nil
}

// Header is how every value sealed by the first key begins.
func (r *Keyring) Header() []byte { return (*r.keys.Load())[0].header }

// KeyID names the key that sealed a value. It reveals nothing of the key.
func KeyID(sealed []byte) string {
	if len(sealed) < HeaderSize {
		return ""
	}
	return hex.EncodeToString(sealed[1:HeaderSize])
}

// Holds reports whether the ring has the key with this id.
func (r *Keyring) Holds(id string) bool {
	return slices.ContainsFunc(*r.keys.Load(), func(k key) bool { return KeyID(k.header) == id })
}

// Seal encrypts plain so that it opens only at place, the identity of its row.
func (r *Keyring) Seal(place string, plain []byte) []byte { return r.AppendSealed(nil, place, plain) }

// AppendSealed is Seal onto the end of a buffer.
func (r *Keyring) AppendSealed(buffer []byte, place string, plain []byte) []byte {
	first := (*r.keys.Load())[0]
	buffer = slices.Grow(buffer, Overhead+len(plain))
	return first.aead.Seal(append(buffer, first.header...), nil, plain, []byte(place))
}

// MissingKeyError reports a value sealed by a key that the ring does not hold.
type MissingKeyError struct{ ID string }

func (e *MissingKeyError) Error() string {
	return fmt.Sprintf("wrong master key: the data is sealed with the key whose id is %s; put that key in ERRAND_MASTER_KEY or in the data folder's %s file", e.ID, FileName)
}

// Open decrypts what Seal made for the same place.
func (r *Keyring) Open(place string, sealed []byte) ([]byte, error) {
	return r.AppendOpened([]byte{}, place, sealed)
}

// AppendOpened is Open onto the end of a buffer.
func (r *Keyring) AppendOpened(buffer []byte, place string, sealed []byte) ([]byte, error) {
	if len(sealed) < HeaderSize || sealed[0] != format {
		return nil, errors.New("a sealed value is damaged, or was written by a newer release")
	}
	for _, candidate := range *r.keys.Load() {
		if bytes.HasPrefix(sealed, candidate.header) {
			plain, err := candidate.aead.Open(buffer, nil, sealed[HeaderSize:], []byte(place))
			if err != nil {
				return nil, fmt.Errorf("the sealed value of %s is damaged: %w", place, err)
			}
			return plain, nil
		}
	}
	return nil, &MissingKeyError{KeyID(sealed)}
}
