package search

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kljensen/snowball/english"
)

// words yields the lower-case words of text. A word with humps comes in its parts and then whole,
// so that GitHub is found by "github" as listUsers is by "users".
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for field := range strings.FieldsFuncSeq(text, isSeparator) {
			start := 0
			var previous rune
			for i, r := range field {
				if i > 0 && (unspaced(r) || unspaced(previous) || startsHump(previous, r, field[i+utf8.RuneLen(r):])) {
					if !yield(strings.ToLower(field[start:i])) {
						return
					}
					start = i
				}
				previous = r
			}
			if !yield(strings.ToLower(field[start:])) || start > 0 && !yield(strings.ToLower(field)) {
				return
			}
		}
	}
}

func isSeparator(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r)
}

// unspaced reports a script that is written without spaces; each of its characters counts as a word.
func unspaced(r rune) bool {
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// startsHump finds the U of listUsers and the S of HTTPServer, but not the D of userIDs.
func startsHump(previous, r rune, rest string) bool {
	if !unicode.IsUpper(r) {
		return false
	}
	next, size := utf8.DecodeRuneInString(rest)
	after, _ := utf8.DecodeRuneInString(rest[size:])
	return !unicode.IsUpper(previous) || unicode.IsLower(next) && (next != 's' || unicode.IsLower(after))
}

// stem gives the forms of an English word one form, which need not be a word.
func stem(word string) string { return english.Stem(word, true) }

// isFiller reports a word of a spoken request that says nothing about the tool.
func isFiller(word string) bool {
	switch word {
	case "a", "about", "an", "and", "any", "are", "as", "at", "be", "been", "by", "can", "could", "did", "do",
		"does", "for", "from", "had", "has", "have", "he", "her", "him", "his", "how", "i", "if", "in", "into",
		"is", "it", "its", "me", "my", "need", "of", "on", "or", "our", "please", "s", "she", "so", "some",
		"that", "the", "their", "them", "there", "these", "they", "this", "those", "to", "up", "us", "want",
		"was", "we", "were", "what", "when", "where", "which", "will", "with", "you", "your":
		return true
	}
	return false
}
