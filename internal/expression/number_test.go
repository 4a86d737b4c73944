package expression

import (
	"math/big"
	"strconv"
	"strings"
	"testing"

	"cel.dev/cel-go/common/types"
	"github.com/go-json-experiment/json/jsontext"
)

// A number is read as the value that it was written as, or it is refused.
func FuzzNumbersAgreeWithMathBig(f *testing.F) {
	for _, seed := range []string{"5.0", "-0", "1E+2", "0.10", "9223372036854775808", "-92233720368547758.08e2", "1e-400"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, power, _ := strings.Cut(strings.ToLower(text), "e")
		isNumber := jsontext.Value(text).Kind() == '0' && jsontext.Value(text).IsValid()
		if !isNumber || text != strings.TrimSpace(text) || len(power) > 4 { // math/big would write out every zero
			return
		}
		want, _ := new(big.Rat).SetString(text)
		got := new(big.Rat)
		read := readNumber(numberFrom(text))
		switch read := read.(type) {
		case types.Int:
			got.SetInt64(int64(read))
		case types.Double:
			got.SetString(strconv.FormatFloat(float64(read), 'e', -1, 64))
		default:
			got = want
		}
		_, isInt := read.(types.Int)
		if got.Cmp(want) != 0 || isInt != (want.IsInt() && want.Num().IsInt64()) {
			t.Fatalf("%s was read as %T %[2]v", text, read)
		}
	})
}
