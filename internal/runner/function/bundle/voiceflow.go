package bundle

import (
	"regexp"
	"strings"
	"unicode/utf16"
)

// CheckStandardFetch refuses code that plainly expects Voiceflow's fetch: it reads .json or .text of what fetch
// gave, and calls no method that reads a body. What this misses is stopped when it runs.
func (b *Bundle) CheckStandardFetch() error {
	callsMethod := regexp.MustCompile(`\.(json|text|arrayBuffer|blob|bytes|formData)(\?\.)?(\(|\.(bind|call|apply)\()`)
	if !strings.Contains(b.Code, "fetch(") || callsMethod.MatchString(b.Code) {
		return nil
	}
	replies := map[string]bool{}
	for _, match := range regexp.MustCompile(`([\w$]+)=await fetch\(`).FindAllStringSubmatch(b.Code, -1) {
		replies[match[1]] = true
	}
	// The bundle has no comments, and a name after these signs is seldom inside a string.
	reads := regexp.MustCompile(`(?:[=(:!]|await |return )([\w$]+)\??\.(json|text)\b`)
	for _, match := range reads.FindAllStringSubmatchIndex(b.Code, -1) {
		reply, property := b.Code[match[2]:match[3]], b.Code[match[4]:match[5]]
		if !replies[reply] {
			continue
		}
		if at, found := b.placeOf(match[2]); found {
			return &Error{File: at.file, Line: at.line, Column: at.column, Message: "the reply's ." + property +
				" is used as a value, as on Voiceflow; set fetch: voiceflow in errand.yaml, or call ." + property + "()"}
		}
	}
	return nil
}

// placeOf finds the source of a byte of the bundle.
func (b *Bundle) placeOf(offset int) (place, bool) {
	before := b.Code[:offset]
	lastLine := before[strings.LastIndexByte(before, '\n')+1:]
	return NewLocator(b.Map).find(strings.Count(before, "\n")+1, len(utf16.Encode([]rune(lastLine)))+1)
}
