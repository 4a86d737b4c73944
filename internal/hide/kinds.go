package hide

import (
	"bytes"
	"regexp"
	"slices"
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

// separators may stand between two groups of a number, also as a URL, HTML or JSON writes them.
var separators = [...]string{
	" ", "-", "\u00a0", "\u2009", "\u202f", "\u2010", "\u2011", "\u2013", "%20", "+", "&nbsp;", "&#160;", `\u00a0`,
}

// gap is what stands between two groups of a number.
type gap struct {
	bytes int
	// isDot and isWide mark the gaps that also stand in decimals, and between columns of figures.
	isDot, isWide bool
}

// gapAt finds one dot, or up to three separators.
func gapAt(text []byte, at int) (found gap) {
	const widest = 3
	if at == len(text) || isAlphanumeric(text[at]) {
		return found
	}
	if text[at] == '.' {
		return gap{bytes: 1, isDot: true}
	}
	for count := range widest {
		rest := text[at+found.bytes:]
		i := slices.IndexFunc(separators[:], func(separator string) bool {
			return len(rest) >= len(separator) && string(rest[:len(separator)]) == separator
		})
		if i < 0 {
			break
		}
		found.bytes += len(separators[i])
		found.isWide = count > 0
	}
	return found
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

// findCardFrom takes dots and wide gaps only between groups as cards print them, and dots only in every gap.
func findCardFrom(text []byte, start int, found *places) {
	const fewest, most, shortestGroup, longestGroup = 13, 19, 4, 6
	digits := make([]byte, 0, most+1)
	asPrinted, isLoose, isDotted := true, false, false
	for at := start; ; {
		groupStart := at
		for ; at < len(text) && isDigit(text[at]) && len(digits) <= most; at++ {
			digits = append(digits, text[at]-'0')
		}
		group, isFirst := at-groupStart, groupStart == start
		asPrinted = asPrinted && (group == shortestGroup || !isFirst && group <= longestGroup)
		if group == 0 || len(digits) > most || isLoose && !asPrinted {
			return
		}
		if len(digits) >= fewest && hasCheckDigit(digits) {
			found.add(start, at)
		}
		if group < shortestGroup {
			return
		}
		next := gapAt(text, at)
		if !isFirst && next.isDot != isDotted {
			return
		}
		isDotted, isLoose = next.isDot, isLoose || next.isDot || next.isWide
		at += next.bytes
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

// ibanCountries gives each country's length. It keeps most ids that pass the checksum by chance, one in 97, from
// being hidden.
const ibanCountries = "" +
	"AD24 AE23 AL28 AO25 AT20 AZ28 BA20 BE16 BF28 BG22 BH22 BI27 BJ28 BR29 BY28 CF27 CG27 CH21 CI28 CM27 CR22 CV25 " +
	"CY28 CZ24 DE22 DJ27 DK18 DO28 DZ26 EE20 EG29 ES24 FI18 FK18 FO18 FR27 GA27 GB22 GE22 GI23 GL18 GQ27 GR27 GT28 " +
	"GW25 HN28 HR21 HU28 IE22 IL23 IQ23 IR26 IS26 IT27 JO30 KM27 KW30 KZ20 LB28 LC32 LI21 LT20 LU20 LV21 LY25 MA28 " +
	"MC27 MD24 ME22 MG27 MK19 ML28 MN20 MR27 MT31 MU30 MZ25 NE28 NI28 NL18 NO15 OM23 PK24 PL28 PS29 PT25 QA29 RO24 " +
	"RS22 RU33 SA24 SC31 SD18 SE24 SI19 SK24 SM27 SN28 SO23 ST25 SV28 TD27 TG28 TL23 TN24 TR26 UA29 VA22 VG24 XK20 " +
	"YE30 "

// ibanLength is 0 for letters that name no such country.
func ibanLength(first, second byte) int {
	at := strings.Index(ibanCountries, string([]byte{first &^ 0x20, second &^ 0x20}))
	if at < 0 {
		return 0
	}
	return int(ibanCountries[at+2]-'0')*10 + int(ibanCountries[at+3]-'0')
}

func findIBANs(text []byte, found *places) {
	const shortest, longest, head = 15, 34, 4
	for start := 0; start+shortest <= len(text); start++ {
		if !isDigit(text[start+2]) || !isDigit(text[start+3]) || !isLetter(text[start]) || !isLetter(text[start+1]) {
			continue
		}
		countrysLength := ibanLength(text[start], text[start+1])
		if countrysLength == 0 {
			continue
		}
		remainder, length, hasLowerCase := 0, head, false
		for at := start + head; length < longest; {
			at += gapAt(text, at).bytes
			if at == len(text) || !isAlphanumeric(text[at]) {
				break
			}
			hasLowerCase = hasLowerCase || text[at] >= 'a'
			remainder, length, at = modulo97(remainder, text[at:at+1]), length+1, at+1
			// Text may follow without a gap. Lower case would then be more likely a hash or base64.
			mayEnd := at == len(text) || !isAlphanumeric(text[at]) || length == countrysLength && !hasLowerCase
			if mayEnd && length >= shortest && modulo97(remainder, text[start:start+head]) == 1 {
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
