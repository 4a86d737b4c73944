package invisible

import (
	"testing"
)

func TestOnlyCharactersThatCanHideSomethingAreHidden(t *testing.T) {
	for text, want := range map[string]int{
		"❤\ufe0f 1\ufe0f\u20e3 ‼\ufe0f":             0,
		"👩🏽\u200d💻 🏳\ufe0f\u200d🌈":                  0,
		"می\u200cخواهم کتاب\u200cها":                0,
		"क्\u200dष ශ්\u200dරී":                      0,
		taggedFlags[1]:                              0,
		taggedFlags[1] + "\U000e0041":               1,
		"🏴\U000e0067\U000e006f\U000e007f":           3,
		"pay\u200cpal pay\u200dpal a\ufe0f 1\ufe0f": 4,
		"❤\ufe0f\ufe0f\ufe0e":                       2,
		"می\u200c\u200c\u200dخ":                     2,
		"👩\u200dx 😀\U000e0100":                      2,
		"\u202eمی\u200b":                            2,
	} {
		hidden := 0
		for i := range text {
			if IsHidden(text, i) {
				hidden++
			}
		}
		if hidden != want {
			t.Errorf("%+q has %d hidden characters, want %d", text, hidden, want)
		}
	}
}
