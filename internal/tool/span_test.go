package tool

import (
	"strconv"
	"strings"
	"testing"
)

func FuzzASpanIsAsLongAsWritten(f *testing.F) {
	for _, seed := range []string{"90s", "1h30m", "30d", "65535d", "200000d", "0d", "-1h", "1.5d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		length, err := ParseSpan(text)
		if err != nil {
			return
		}
		number, inDays := strings.CutSuffix(text, "d")
		if days, _ := strconv.ParseFloat(number, 64); length <= 0 || inDays && length.Hours() != 24*days {
			t.Fatalf("%q was read as %s", text, length)
		}
	})
}
