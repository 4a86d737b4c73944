package rawjson

import (
	"math/big"
	"regexp"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestNumbersAreWrittenWithoutExponents(t *testing.T) {
	for given, want := range map[string]string{
		`500000e-2`: `5000`, `0.0000025E+12`: `2500000`, `-1.50e-7`: `-0.00000015`, `1234e-2`: `12.34`, `-0.0e9`: `0`,
		`900e-300`: `9e-298`, `0.0012e300`: `1.2e297`, `1e99999999999`: `1e99999999999`, `1.10`: `1.10`,
		`{"1e2": [1e2, "1e2", true, 1.0], "a": 2e0 }`: `{"1e2": [100, "1e2", true, 1.0], "a": 2 }`,
	} {
		if got := PlainNumbers(jsontext.Value(given)); string(got) != want {
			t.Errorf("%s became %s, want %s", given, got, want)
		}
	}
}

func FuzzAPlainNumberKeepsItsValue(f *testing.F) {
	for _, seed := range []string{`500000e-2`, `-0.00250E+3`, `10e40`, `123e-33`, `0e0`} {
		f.Add(seed)
	}
	shortNumber := regexp.MustCompile(`^[-0-9.]+([eE][-+]?[0-9]{1,3})?$`)
	f.Fuzz(func(t *testing.T, given string) {
		if !jsontext.Value(given).IsValid() {
			return
		}
		plain := PlainNumbers(jsontext.Value(given))
		if !plain.IsValid() {
			t.Fatalf("%s became %s, which is not JSON", given, plain)
		} else if !shortNumber.MatchString(given) {
			return
		}
		before, _ := new(big.Rat).SetString(given)
		after, _ := new(big.Rat).SetString(string(plain))
		if before.Cmp(after) != 0 {
			t.Fatalf("%s became %s", given, plain)
		}
	})
}
