// Package invisible finds the characters that could deceive a person who reads a text, so that they can be shown.
package invisible

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// IsHidden reports whether the character that starts at text[i] could move, reorder or hide in what a person is shown.
// One that only shapes its neighbours, as in an emoji or a Persian word, does not.
func IsHidden(text string, i int) bool {
	r, size := utf8.DecodeRuneInString(text[i:])
	if r >= ' ' && r <= '~' {
		return false
	}
	isInvisible := unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp,
		unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
	return isInvisible && !shapes(text[:i], r, text[i+size:])
}

const (
	nonJoiner  = '\u200c'
	joiner     = '\u200d'
	textStyle  = '\ufe0e'
	emojiStyle = '\ufe0f'
	keycap     = '\u20e3'
	firstTag   = '\U000e0020'
	lastTag    = '\U000e007f'
)

// shapes reports whether an invisible character has its ordinary job between these texts. A run of them never has.
func shapes(before string, r rune, after string) bool {
	previous, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	switch {
	case r == textStyle || r == emojiStyle:
		return isEmoji(previous) || next == keycap && strings.ContainsRune("0123456789#*", previous)
	case r == joiner && (isEmoji(previous) || previous == emojiStyle):
		return isEmoji(next)
	case r == joiner || r == nonJoiner:
		return unicode.In(previous, unicode.L, unicode.M) && (joins(previous) || joins(next) && isMark(previous))
	case r >= firstTag && r <= lastTag:
		return inFlag(before, string(r), after)
	}
	return false
}

func isMark(r rune) bool {
	return unicode.Is(unicode.Mn, r) && !unicode.Is(unicode.Variation_Selector, r)
}

func isEmoji(r rune) bool {
	isSkinTone := r >= 0x1f3fb && r <= 0x1f3ff
	return r != utf8.RuneError && unicode.Is(unicode.So, r) || isSkinTone || strings.ContainsRune("‼⁉ℹ↔⤴⤵◻◼◽◾〰〽", r)
}

// joins reports whether the character is of a script whose spelling uses the joiner and the non-joiner.
func joins(r rune) bool {
	return unicode.In(r, unicode.Arabic, unicode.Syriac, unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi,
		unicode.Gujarati, unicode.Oriya, unicode.Tamil, unicode.Telugu, unicode.Kannada, unicode.Malayalam,
		unicode.Sinhala, unicode.Myanmar, unicode.Khmer)
}

// taggedFlags are England's, Scotland's and Wales's. Any other run of tags can spell hidden text.
var taggedFlags = [...]string{
	"🏴\U000e0067\U000e0062\U000e0065\U000e006e\U000e0067\U000e007f",
	"🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
	"🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f",
}

func inFlag(before, tag, after string) bool {
	for _, flag := range taggedFlags {
		for i := range flag {
			rest, isHere := strings.CutPrefix(flag[i:], tag)
			if isHere && strings.HasSuffix(before, flag[:i]) && strings.HasPrefix(after, rest) {
				return true
			}
		}
	}
	return false
}

// Escape writes a character as a JSON escape.
func Escape(r rune) string {
	if high, low := utf16.EncodeRune(r); high != unicode.ReplacementChar {
		return fmt.Sprintf(`\u%04x\u%04x`, high, low)
	}
	return fmt.Sprintf(`\u%04x`, r)
}
