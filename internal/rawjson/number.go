package rawjson

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// mostZeros bounds what writing out an exponent may add, so that a short number cannot become a huge text.
const mostZeros = 30

// PlainNumber writes a JSON number without its exponent, so that 0.25e4 reads 2500 to a person, and to a program
// that stops at the "e". One that would need too many zeros gets a single digit before its point instead.
// A number without an exponent is returned as it is, and so is any other value.
func PlainNumber(value jsontext.Value) jsontext.Value {
	if value.Kind() != '0' || !bytes.ContainsAny(value, "eE") {
		return value
	}
	mantissa, power, _ := strings.Cut(strings.ToLower(string(bytes.TrimSpace(value))), "e")
	unsigned := strings.TrimPrefix(mantissa, "-")
	sign := mantissa[:len(mantissa)-len(unsigned)]
	whole, fraction, _ := strings.Cut(unsigned, ".")
	significant := strings.TrimLeft(whole+fraction, "0")
	if significant == "" {
		return jsontext.Value("0")
	}
	exponent, err := strconv.ParseInt(power, 10, 32)
	if err != nil {
		return value
	}
	point := int(exponent) + len(significant) - len(fraction)
	return jsontext.Value(sign + withPoint(strings.TrimRight(significant, "0"), point))
}

// withPoint puts the decimal point after so many digits.
func withPoint(digits string, point int) string {
	switch {
	case point < -mostZeros || point > len(digits)+mostZeros:
		return withPoint(digits, 1) + "e" + strconv.Itoa(point-1)
	case point <= 0:
		return "0." + strings.Repeat("0", -point) + digits
	case point < len(digits):
		return digits[:point] + "." + digits[point:]
	}
	return digits + strings.Repeat("0", point-len(digits))
}

// PlainNumbers applies PlainNumber to each number in a value, and changes nothing else.
func PlainNumbers(value jsontext.Value) jsontext.Value {
	var out jsontext.Value
	done := 0
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true))
	for kind := decoder.PeekKind(); kind != 0; kind = decoder.PeekKind() {
		var number jsontext.Value
		var err error
		if kind == '0' {
			number, err = decoder.ReadValue()
		} else {
			_, err = decoder.ReadToken()
		}
		if err != nil {
			return value
		}
		if bytes.ContainsAny(number, "eE") {
			end := int(decoder.InputOffset())
			out = append(append(out, value[done:end-len(number)]...), PlainNumber(number)...)
			done = end
		}
	}
	if out == nil {
		return value
	}
	return append(out, value[done:]...)
}
