package globals

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"hash"

	"github.com/errand-run/errand/internal/runner/function/engine"
)

// hashNamed is given only names that js/crypto.js has checked.
func hashNamed(name string) func() hash.Hash {
	switch name {
	case "SHA-1":
		return sha1.New
	case "SHA-384":
		return sha512.New384
	case "SHA-512":
		return sha512.New
	}
	return sha256.New
}

func digest(args engine.Args) (engine.Value, error) {
	sum := hashNamed(args.Text(0))()
	sum.Write(args.Bytes(1))
	return engine.Binary(sum.Sum(nil)), nil
}

func signHMAC(args engine.Args) (engine.Value, error) {
	sum := hmac.New(hashNamed(args.Text(0)), args.Bytes(1))
	sum.Write(args.Bytes(2))
	return engine.Binary(sum.Sum(nil)), nil
}
