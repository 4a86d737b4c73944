package schema

import (
	"bytes"
	"cmp"
	stdjson "encoding/json"
	"hash/maphash"
	"math/big"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/errand-run/errand/internal/rawjson"
)

func (c *checker) checkString(s *node, value rawjson.Value, r *report) bool {
	if s.MinLength == nil && s.MaxLength == nil && s.Pattern == nil {
		return true
	}
	ok, text := true, c.text(value)
	length := utf8.RuneCount(text)
	if s.MinLength != nil && length < *s.MinLength {
		ok = r != nil && c.fault(r, &kind.MinLength{Got: length, Want: *s.MinLength})
	}
	if s.MaxLength != nil && length > *s.MaxLength {
		return r != nil && c.fault(r, &kind.MaxLength{Got: length, Want: *s.MaxLength})
	}
	if s.Pattern != nil && !c.matches(s.Pattern, text) {
		ok = r != nil && c.fault(r, &kind.Pattern{Want: s.Pattern.String()})
	}
	return ok
}

func (c *checker) text(value rawjson.Value) []byte {
	c.spend(len(value.Raw()) / bytesPerStep)
	return value.Text()
}

func (c *checker) checkNumber(s *node, value rawjson.Value, r *report) bool {
	if cmp.Or(s.Minimum, s.Maximum, s.ExclusiveMinimum, s.ExclusiveMaximum, s.MultipleOf) == nil {
		return true
	}
	if !c.comparable(value) {
		return false
	}
	var broken jsonschema.ErrorKind
	switch number := value.Raw(); {
	case s.Minimum != nil && c.compare(number, s.Minimum) < 0:
		broken = &kind.Minimum{Want: s.Minimum}
	case s.Maximum != nil && c.compare(number, s.Maximum) > 0:
		broken = &kind.Maximum{Want: s.Maximum}
	case s.ExclusiveMinimum != nil && c.compare(number, s.ExclusiveMinimum) <= 0:
		broken = &kind.ExclusiveMinimum{Want: s.ExclusiveMinimum}
	case s.ExclusiveMaximum != nil && c.compare(number, s.ExclusiveMaximum) >= 0:
		broken = &kind.ExclusiveMaximum{Want: s.ExclusiveMaximum}
	case s.MultipleOf != nil && !new(big.Rat).Quo(c.exactly(number), s.MultipleOf).IsInt():
		broken = &kind.MultipleOf{Want: s.MultipleOf}
	default:
		return true
	}
	return r != nil && c.fault(r, broken)
}

// comparable ends the check at a number that is too long to compare.
func (c *checker) comparable(number rawjson.Value) bool {
	if isExtreme(number.Raw()) {
		c.giveUp(c.field(), extremeNumber)
	}
	return c.stopped == nil
}

func (c *checker) compare(number []byte, bound *big.Rat) int {
	// Rounding keeps order, so only a tie needs the exact numbers.
	if whole := bound.Num(); bound.IsInt() && whole.IsInt64() {
		rounded, _ := strconv.ParseFloat(string(number), 64) // one out of range is infinite, which keeps order too
		if order := cmp.Compare(rounded, float64(whole.Int64())); order != 0 {
			return order
		}
		if small, err := strconv.ParseInt(string(number), 10, 64); err == nil {
			return cmp.Compare(small, whole.Int64())
		}
	}
	return c.exactly(number).Cmp(bound)
}

func (c *checker) exactly(number []byte) *big.Rat {
	exact, _ := new(big.Rat).SetString(string(number)) // comparable has seen that it can be read
	c.spend(16 + (exact.Num().BitLen()+exact.Denom().BitLen())/16)
	return exact
}

// scientific is a number as digits without leading or trailing zeros, times a power of ten. Equal numbers
// are equal in it.
func scientific(digits, number []byte) (_ []byte, exponent int) {
	if at := bytes.IndexAny(number, "eE"); at >= 0 {
		exponent, _ = strconv.Atoi(string(number[at+1:])) // comparable has seen that it is short
		number = number[:at]
	}
	whole, fraction, _ := bytes.Cut(bytes.TrimPrefix(number, []byte("-")), []byte("."))
	digits = bytes.TrimLeft(append(append(digits, whole...), fraction...), "0")
	significant := bytes.TrimRight(digits, "0")
	if len(significant) == 0 {
		return nil, 0
	}
	exponent += len(digits) - len(significant) - len(fraction)
	if number[0] == '-' {
		significant = append(significant, '-')
	}
	return significant, exponent
}

func isInteger(number []byte) bool {
	_, exponent := scientific(make([]byte, 0, 32), number)
	return exponent >= 0
}

func (c *checker) among(value rawjson.Value, allowed []any) bool {
	if value.Kind() != '"' {
		return slices.ContainsFunc(allowed, func(one any) bool { return c.equal(value, one) })
	}
	text := c.text(value)
	return c.spend(len(allowed)/8) && slices.ContainsFunc(allowed, func(one any) bool {
		wanted, isText := one.(string)
		return isText && wanted == string(text)
	})
}

// equal compares a value with one that decode gave.
func (c *checker) equal(value rawjson.Value, wanted any) bool {
	if !c.spend(1) {
		return false
	}
	switch wanted := wanted.(type) {
	case string:
		return value.Kind() == '"' && string(c.text(value)) == wanted
	case stdjson.Number:
		if value.Kind() != '0' || !c.comparable(value) {
			return false
		}
		digits, exponent := scientific(make([]byte, 0, 32), value.Raw())
		wantedDigits, wantedExponent := scientific(make([]byte, 0, 32), []byte(wanted))
		return exponent == wantedExponent && bytes.Equal(digits, wantedDigits)
	case bool:
		return string(value.Raw()) == strconv.FormatBool(wanted)
	case []any:
		item := value.Parts()
		for value.Kind() == '[' && c.next(&item) {
			if item.Index >= len(wanted) || !c.equal(item.Value, wanted[item.Index]) {
				return false
			}
		}
		return value.Kind() == '[' && item.Index+1 == len(wanted)
	case map[string]any:
		member := value.Parts()
		for value.Kind() == '{' && c.next(&member) {
			if inner, given := wanted[string(member.Name.Text())]; !given || !c.equal(member.Value, inner) {
				return false
			}
		}
		return value.Kind() == '{' && member.Index+1 == len(wanted)
	}
	return value.Kind() == 'n'
}

var hashSeed = maphash.MakeSeed()

// hash is the same for equal values, however they are written.
func (c *checker) hash(value rawjson.Value) uint64 {
	mixed := func(a, b uint64) uint64 { return maphash.Comparable(hashSeed, [2]uint64{a, b}) }
	var content uint64
	switch value.Kind() {
	case '"':
		content = maphash.Bytes(hashSeed, c.text(value))
	case '0':
		if c.comparable(value) {
			digits, exponent := scientific(make([]byte, 0, 32), value.Raw())
			content = mixed(maphash.Bytes(hashSeed, digits), uint64(exponent))
		}
	case '[':
		for item := value.Parts(); c.next(&item); {
			content = mixed(content, c.hash(item.Value))
		}
	case '{':
		for member := value.Parts(); c.next(&member); {
			content += mixed(c.hash(member.Name), c.hash(member.Value))
		}
	}
	return mixed(uint64(value.Kind()), content)
}
