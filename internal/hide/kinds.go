package hide

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"
)

func finderOf(kind string) finder {
	switch kind {
	case "card":
		return findCards
	case "iban":
		return findIBANs
	case "email":
		return findEmails
	}
	return nil
}

func patternFinder(pattern *regexp.Regexp) finder {
	const mostMatches = 10_000 // each takes memory, so the rest of such a text is hidden whole
	return func(text []byte, found *places) {
		matches := pattern.FindAllIndex(text, mostMatches)
		for _, match := range matches {
			found.add(match[0], match[1])
		}
		if len(matches) == mostMatches {
			found.add(matches[mostMatches-1][1], len(text))
		}
	}
}

func isDigit(b byte) bool        { return b-'0' < 10 }
func isLetter(b byte) bool       { return (b|0x20)-'a' < 26 }
func isAlphanumeric(b byte) bool { return isDigit(b) || isLetter(b) }

// gapAt is the length of what may stand between two groups of a number, or 0.
func gapAt(text []byte, at int) int {
	for _, gap := range [...]string{" ", "-", "\u00a0", "\u202f", "\u2013", "%20", "+", "&nbsp;"} {
		if len(text)-at >= len(gap) && string(text[at:at+len(gap)]) == gap {
			return len(gap)
		}
	}
	return 0
}

// findCards finds 13 to 19 digits with a valid check digit, in one run or in groups of at least four.
func findCards(text []byte, found *places) {
	for at := 0; at < len(text); at++ {
		if !isDigit(text[at]) {
			continue
		}
		// Times in milliseconds start with 1, and a fraction's digits are no number of their own.
		isFraction := at >= 2 && text[at-1] == '.' && isDigit(text[at-2])
		if text[at] >= '2' && !isFraction {
			findCardFrom(text, at, found)
		}
		if bytes.HasPrefix(text[max(at-1, 0):], []byte("%20")) {
			at++
			continue
		}
		for at < len(text) && isDigit(text[at]) {
			at++
		}
	}
}

func findCardFrom(text []byte, start int, found *places) {
	const fewest, most, group = 13, 19, 4
	digits := make([]byte, 0, most+1)
	for at := start; ; at += gapAt(text, at) {
		groupStart := at
		for ; at < len(text) && isDigit(text[at]) && len(digits) <= most; at++ {
			digits = append(digits, text[at]-'0')
		}
		if at == groupStart || len(digits) > most {
			return
		}
		if len(digits) >= fewest && hasCheckDigit(digits) {
			found.add(start, at)
		}
		if at-groupStart < group {
			return
		}
	}
}

// hasCheckDigit is Luhn's test.
func hasCheckDigit(digits []byte) bool {
	sum := 0
	for i, digit := range digits {
		if (len(digits)-i)%2 == 0 {
			digit = digit*2%10 + digit*2/10
		}
		sum += int(digit)
	}
	return sum%10 == 0
}

// ibanCountries keeps the ids that pass the checksum by chance, one in 97, from being hidden.
const ibanCountries = "AD AE AL AO AT AZ BA BE BF BG BH BI BJ BR BY CF CG CH CI CM CR CV CY CZ DE DJ DK DO DZ EE " +
	"EG ES FI FK FO FR GA GB GE GI GL GQ GR GT GW HN HR HU IE IL IQ IR IS IT JO KM KW KZ LB LC " +
	"LI LT LU LV LY MA MC MD ME MG MK ML MN MR MT MU MZ NE NI NL NO OM PK PL PS PT QA RO RS RU " +
	"SA SC SD SE SI SK SM SN SO ST SV TD TG TL TN TR UA VA VG XK YE"

func findIBANs(text []byte, found *places) {
	const shortest, longest, head = 15, 34, 4
	for start := 0; start+shortest <= len(text); start++ {
		if !isDigit(text[start+2]) || !isDigit(text[start+3]) || !isLetter(text[start]) || !isLetter(text[start+1]) {
			continue
		}
		country := []byte{text[start] &^ 0x20, text[start+1] &^ 0x20}
		if !strings.Contains(ibanCountries, string(country)) {
			continue
		}
		remainder, length := 0, head
		for at := start + head; length < longest; {
			if at += gapAt(text, at); at == len(text) || !isAlphanumeric(text[at]) {
				break
			}
			remainder, length, at = modulo97(remainder, text[at:at+1]), length+1, at+1
			atEnd := at == len(text) || !isAlphanumeric(text[at])
			if atEnd && length >= shortest && modulo97(remainder, text[start:start+head]) == 1 {
				found.add(start, at)
			}
		}
	}
}

func modulo97(remainder int, characters []byte) int {
	for _, b := range characters {
		if isDigit(b) {
			remainder = (remainder*10 + int(b-'0')) % 97
		} else {
			remainder = (remainder*100 + int((b|0x20)-'a') + 10) % 97
		}
	}
	return remainder
}

// findEmails also finds an address in a URL, where its @ is %40.
func findEmails(text []byte, found *places) {
	for _, sign := range [...][]byte{[]byte("@"), []byte("%40")} {
		for from := 0; ; {
			next := bytes.Index(text[from:], sign)
			if next < 0 {
				break
			}
			at := from + next
			start, end := at, endOfDomain(text, at+len(sign))
			for start > from && inLocalPart(text[start-1]) {
				start--
			}
			for start < at && strings.IndexByte("'.", text[start]) >= 0 {
				start++
			}
			if from = at + len(sign); start < at && end > from {
				found.add(start, end)
			}
		}
	}
}

func inLocalPart(b byte) bool {
	return isAlphanumeric(b) || b >= utf8.RuneSelf || strings.IndexByte("._%+-'", b) >= 0
}

// endOfDomain is start unless a name with a dot stands there, whose last part is no number.
func endOfDomain(text []byte, start int) (end int) {
	end = start
	lastDot := -1
	for at := start; at < len(text); at++ {
		switch b := text[at]; {
		case b == '.':
			lastDot = at
		case !isAlphanumeric(b) && b != '-' && b < utf8.RuneSelf:
			return end
		case lastDot > start && !isDigit(text[lastDot+1]):
			end = at + 1
		}
	}
	return end
}
