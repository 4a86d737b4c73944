package tool

import (
	"unicode/utf8"
)

// Cut returns at most the first size bytes of text, and no part of a character.
func Cut[Text ~string | ~[]byte](text Text, size int) Text {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}

// Shorten is Cut that ends in an ellipsis if it took anything off.
func Shorten(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return Cut(text, size) + "…"
}
