package access

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/time/rate"

	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

const (
	minPasswordLength = 8
	maxPasswordBytes  = 1024
	// OWASP's first choice for Argon2id. A hash is stored in the PHC form, which names them.
	argonKiB, argonPasses = 19 << 10, 2
	argonCost             = "m=%d,t=%d,p=1"
)

func (s *Service) argon(ctx context.Context, password string, r recipe) (string, error) {
	select {
	case s.hashing <- struct{}{}:
		defer func() { <-s.hashing }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	// Keyboards compose the same accented letter in different ways.
	key := argon2.IDKey([]byte(norm.NFKC.String(password)), r.salt, r.passes, r.kib, 1, 32)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf("$argon2id$v=19$"+argonCost+"$%s$%s", r.kib, r.passes, encode(r.salt), encode(key)), nil
}

// hashPassword uses the salt that the address's accounts share, so that one hash can be compared with them all.
func (s *Service) hashPassword(ctx context.Context, email, password string) (string, error) {
	if utf8.RuneCountInString(password) < minPasswordLength || len(password) > maxPasswordBytes {
		return "", tool.InvalidField("password", "must have at least %d characters and at most %d bytes",
			minPasswordLength, maxPasswordBytes)
	}
	accounts, err := s.store.Accounts(ctx, email)
	if err != nil {
		return "", err
	}
	recipe := recipe{[]byte(rand.Text()[:16]), argonKiB, argonPasses}
	if i := slices.IndexFunc(accounts, func(account store.Person) bool { return account.PasswordHash != "" }); i >= 0 {
		recipe = recipeOf(accounts[i].PasswordHash)
	}
	return s.argon(ctx, password, recipe)
}

// recipe is how a hash was made.
type recipe struct {
	salt        []byte
	kib, passes uint32
}

// recipeOf gives the usual cost for an empty hash. A damaged one simply matches nothing.
func recipeOf(hash string) recipe {
	r := recipe{make([]byte, 16), argonKiB, argonPasses}
	if parts := strings.Split(hash, "$"); len(parts) == 6 {
		_, _ = fmt.Sscanf(parts[3], argonCost, &r.kib, &r.passes)
		r.salt, _ = base64.RawStdEncoding.DecodeString(parts[4])
	}
	return r
}

// accountWith finds the account whose password this is. It takes as long without any account as with one,
// so that its time does not tell who has one.
func (s *Service) accountWith(ctx context.Context, password string, accounts []store.Person) (store.Person, error) {
	computed := map[string]string{} // by salt; accounts that were made at the same moment may not share theirs
	for _, account := range accounts {
		if account.PasswordHash == "" {
			continue
		}
		recipe := recipeOf(account.PasswordHash)
		hash, known := computed[string(recipe.salt)]
		if !known {
			var err error
			if hash, err = s.argon(ctx, tool.Cut(password, maxPasswordBytes+1), recipe); err != nil {
				return store.Person{}, err
			}
			computed[string(recipe.salt)] = hash
		}
		if subtle.ConstantTimeCompare([]byte(hash), []byte(account.PasswordHash)) == 1 {
			return account, nil
		}
	}
	if len(computed) == 0 {
		_, _ = s.argon(ctx, tool.Cut(password, maxPasswordBytes+1), recipeOf("")) // only its time matters
	}
	return store.Person{}, errWrongPassword
}

// passwordTries limits guesses. The limit for an account is wider than for one network address,
// so that one stranger cannot lock its owner out.
type passwordTries struct{ byAddress, byPair, byAccount *buckets }

func newPasswordTries() passwordTries {
	const perSecond = 1.0 / 30
	return passwordTries{newBuckets(perSecond, 50), newBuckets(perSecond, 5), newBuckets(perSecond, 20)}
}

// count counts an attempt at a password, and returns how to take it back if the password was right.
func (p passwordTries) count(email, address string) (forgive func(), err error) {
	email = tool.Cut(email, 320)
	now := time.Now()
	var taken []*rate.Reservation
	forgive = func() {
		for _, reservation := range taken {
			reservation.CancelAt(now)
		}
	}
	// The network address comes first, so that one that is refused adds no further buckets.
	for _, limit := range []struct {
		*buckets
		key string
	}{{p.byAddress, address}, {p.byPair, address + " " + email}, {p.byAccount, email}} {
		reservation := limit.of(limit.key).ReserveN(now, 1)
		taken = append(taken, reservation)
		if wait := reservation.DelayFrom(now); wait > 0 {
			forgive()
			refusal := tool.Errorf(tool.CodeRateLimited, "Too many wrong passwords. Try again in %.0f seconds.", wait.Seconds()+0.5)
			refusal.RetryAfter = wait
			return nil, refusal
		}
	}
	return forgive, nil
}
