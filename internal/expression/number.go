package expression

import (
	"errors"
	"math"
	"reflect"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// ErrInexact reports the use of a number that would change if it were read.
var ErrInexact = errors.New("a number has more digits than an integer or a double holds")

// writtenNumber is a JSON number that would not be printed again as it is written, such as 1.50 or 1e5.
// It travels as text until an operation reads it; see rewrite.
type writtenNumber string

func numberFrom(text string) ref.Val {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil && text != "-0" {
		return types.Int(whole)
	}
	return writtenNumber(text)
}

// read gives an Int for every whole number that fits, so that 5, 5.0 and 5e0 behave alike.
func (n writtenNumber) read() ref.Val {
	written, ok := parseDecimal(string(n))
	if !ok {
		return types.WrapErr(ErrInexact)
	}
	if whole, ok := written.asInt(); ok {
		return types.Int(whole)
	}
	double, err := strconv.ParseFloat(string(n), 64)
	if err != nil {
		return types.WrapErr(ErrInexact)
	}
	if printed, _ := parseDecimal(strconv.FormatFloat(double, 'e', -1, 64)); printed != written {
		return types.WrapErr(ErrInexact)
	}
	return types.Double(double)
}

func (n writtenNumber) ConvertToNative(to reflect.Type) (any, error) {
	return n.read().ConvertToNative(to)
}
func (n writtenNumber) ConvertToType(to ref.Type) ref.Val { return n.read().ConvertToType(to) }
func (n writtenNumber) Equal(other ref.Val) ref.Val       { return n.read().Equal(readNumber(other)) }
func (n writtenNumber) Type() ref.Type                    { return types.NewOpaqueType("number") }
func (n writtenNumber) Value() any                        { return string(n) }

// decimal is digits × 10^exponent. The digits neither start nor end with 0, so equal numbers are equal structs.
type decimal struct {
	negative bool
	digits   string
	exponent int
}

// parseDecimal reads a valid JSON number. It fails only if the exponent is out of all range.
func parseDecimal(text string) (decimal, bool) {
	text, negative := strings.CutPrefix(strings.ToLower(text), "-")
	mantissa, power, hasPower := strings.Cut(text, "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	padded := strings.TrimLeft(whole+fraction, "0")
	digits := strings.TrimRight(padded, "0")
	if digits == "" {
		return decimal{}, true
	}
	exponent := len(padded) - len(digits) - len(fraction)
	if hasPower {
		stated, err := strconv.ParseInt(power, 10, 30)
		if err != nil {
			return decimal{}, false
		}
		exponent += int(stated)
	}
	return decimal{negative, digits, exponent}, true
}

// SameNumber reports whether two JSON numbers have exactly one value, as 5 and 5.0 do.
func SameNumber(a, b string) bool {
	first, isFirstInRange := parseDecimal(a)
	second, isSecondInRange := parseDecimal(b)
	return isFirstInRange && isSecondInRange && first == second
}

func (d decimal) asInt() (int64, bool) {
	const longestInt = 19
	if d.exponent < 0 || len(d.digits)+d.exponent > longestInt {
		return 0, false
	}
	text := "0" + d.digits + strings.Repeat("0", d.exponent)
	if d.negative {
		text = "-" + text
	}
	whole, err := strconv.ParseInt(text, 10, 64)
	return whole, err == nil
}

// readNumber reads a written number, and leaves any other value as it is.
func readNumber(value ref.Val) ref.Val {
	if number, ok := value.(writtenNumber); ok {
		return number.read()
	}
	return value
}

// widen makes an Int a Double where the other operand is one, since JSON has only one kind of number.
func widen(value, other ref.Val) ref.Val {
	whole, isInt := value.(types.Int)
	if _, isDouble := other.(types.Double); !isInt || !isDouble {
		return value
	}
	if double := float64(whole); double < math.MaxInt64 && types.Int(double) == whole {
		return types.Double(double)
	}
	return types.WrapErr(ErrInexact)
}
