package hide

import (
	"bytes"
	"net/url"
	"slices"
)

// places are the bytes of a text that are to be hidden, at a bit each.
type places struct {
	// bits is empty until there is a place.
	bits      []uint64
	textBytes int
}

func (p *places) add(start, end int) {
	if words := p.textBytes/64 + 1; len(p.bits) == 0 && start < end {
		p.bits = slices.Grow(p.bits, words)[:words]
		clear(p.bits)
	}
	for at := start; at < end; at++ {
		p.bits[at/64] |= 1 << (at % 64)
	}
}

func (p *places) has(at int) bool { return at >= 0 && p.bits[at/64]&(1<<(at%64)) != 0 }

// find reports whether the finders find anything in text.
func (p *places) find(finders []finder, text []byte) bool {
	p.bits, p.textBytes = p.bits[:0], len(text)
	for _, find := range finders {
		find(text, p)
	}
	return len(p.bits) > 0
}

// hiddenBytes is the size of the text with one Mark for each run of places.
func (p *places) hiddenBytes() (size int) {
	for at := range p.textBytes {
		if !p.has(at) {
			size++
		} else if !p.has(at - 1) {
			size += len(Mark)
		}
	}
	return size
}

func (p *places) appendHidden(out, text []byte) []byte {
	for at, b := range text {
		if !p.has(at) {
			out = append(out, b)
		} else if !p.has(at - 1) {
			out = append(out, Mark...)
		}
	}
	return out
}

// findLabelled finds what follows a field's name in text that is not whole JSON:
// "ssn": "…" in prose or in JSON that was cut, ssn: … to the end of the line, ssn=… and <ssn>…</ssn>.
func (h *Hider) findLabelled(text []byte, found *places) {
	for at := 0; at < len(text); at++ {
		start, end := at+1, at+1
		switch text[at] {
		case ':', '=':
			if quoted, isField := h.labelAt(text, at); isField {
				start, end = valueAfter(text, at, quoted)
			}
		case '<':
			start, end = h.elementAt(text, at)
		}
		found.add(start, end)
		at = h.lastLabelIn(text, start, end) - 1
	}
}

// lastLabelIn gives the sign of the last label inside a value, or else the value's end. A stray quote can make one
// value end in the middle of the next, whose rest must be hidden too.
func (h *Hider) lastLabelIn(text []byte, start, end int) int {
	for at := end - 1; at >= start; at-- {
		if text[at] != ':' && text[at] != '=' {
			continue
		}
		if _, isField := h.labelAt(text, at); isField {
			return at
		}
	}
	return end
}

// labelAt reports whether a field's name stands before the colon or equals sign at sign, and whether it is in quotes.
// A form or a URL's query encodes its names, as in user%5Bssn%5D= and birth+date=.
func (h *Hider) labelAt(text []byte, sign int) (quoted, isField bool) {
	if quoted, isField = h.endsInField(text[:sign]); isField || text[sign] != '=' {
		return quoted, isField
	}
	const longestEncoded = 240
	name := text[max(0, sign-longestEncoded):sign]
	name = name[bytes.LastIndexAny(name, "?&;= \t\r\n\"")+1:]
	if !bytes.ContainsAny(name, "%+") {
		return false, false
	}
	decoded, err := url.QueryUnescape(string(name))
	if err != nil {
		return false, false
	}
	_, isField = h.endsInField([]byte(decoded))
	return false, isField
}

// endsInField reports whether the last words of text are a field's name, and whether that is in quotes.
func (h *Hider) endsInField(text []byte) (quoted, isField bool) {
	const longest = 80
	text = text[max(0, len(text)-longest):]
	name := bytes.TrimRight(text, " *`\"'\\]")
	quoted = bytes.ContainsAny(text[len(name):], `"'`)
	inWords := func(b byte) bool { return inName(b) || b == ' ' || b == '.' || b == '[' || b == ']' }
	for start := len(name) - 1; start >= 0 && inWords(name[start]); start-- {
		startsWord := inName(name[start]) && (start == 0 || !inName(name[start-1]))
		if startsWord && h.isField(name[start:]) {
			return quoted, true
		}
	}
	return quoted, false
}

func inName(b byte) bool { return isAlphanumeric(b) || b == '_' || b == '-' || b >= 0x80 }

// valueAfter finds the value behind the colon or equals sign at sign. A value without an end lasts as long as the text.
func valueAfter(text []byte, sign int, quotedName bool) (start, end int) {
	rest := bytes.TrimLeft(text[sign+1:], " \t*")
	if quotedName {
		rest = bytes.TrimLeft(rest, " \t\r\n")
	}
	start = len(text) - len(rest)
	until := func(at int) int {
		if at < 0 {
			return len(text)
		}
		return start + at
	}
	switch {
	case len(rest) == 0:
		return start, start
	case rest[0] == '"' || rest[0] == '\'':
		return start + 1, closingQuote(text, start)
	case bytes.HasPrefix(rest, []byte(`\"`)):
		start, rest = start+2, rest[2:]
		return start, until(bytes.Index(rest, []byte(`\"`)))
	case rest[0] == '{' || rest[0] == '[':
		return start, closingBracket(text, start)
	case quotedName:
		return start, until(bytes.IndexAny(rest, ",}\r\n"))
	case text[sign] == '=':
		return start, until(bytes.IndexAny(rest, "&;\"\r\n"))
	}
	end = until(bytes.IndexAny(rest, "\r\n"))
	hasNextLine := bytes.HasPrefix(bytes.TrimPrefix(text[end:], []byte("\r")), []byte("\n"))
	if hasNextLine && len(bytes.Trim(text[start:end], "|>+- ")) == 0 {
		return blockUnder(text, sign, start, end)
	}
	return start, end
}

// blockUnder finds a value that stands under its label, as in YAML: the lines that are indented further, or that
// are items of a list. Without such lines it gives start and end as they are.
func blockUnder(text []byte, sign, start, end int) (int, int) {
	label := text[bytes.LastIndexAny(text[:sign], "\r\n")+1 : sign]
	labelIndent := len(label) - len(bytes.TrimLeft(label, " \t-"))
	at, inBlock := end, false
	for line := range bytes.Lines(text[end:]) {
		content := bytes.TrimLeft(line, " \t")
		indent := len(line) - len(content)
		if content = bytes.TrimRight(content, "\r\n"); len(content) > 0 {
			if indent < labelIndent || indent == labelIndent && !bytes.HasPrefix(content, []byte("- ")) {
				break
			}
			if !inBlock {
				start, inBlock = at+indent, true
			}
			end = at + indent + len(content)
		}
		at += len(line)
	}
	return start, end
}

func closingQuote(text []byte, opening int) int {
	for at := opening + 1; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case text[opening]:
			return at
		}
	}
	return len(text)
}

// closingBracket gives the place after it.
func closingBracket(text []byte, opening int) int {
	depth := 0
	for at := opening; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '"':
			at = closingQuote(text, at)
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
	return len(text)
}

// elementAt finds the content of the XML element that opens at at, if a field names it. Otherwise it finds nothing.
func (h *Hider) elementAt(text []byte, at int) (start, end int) {
	const longestTag = 1024
	end = at + 1
	for end < len(text) && (inName(text[end]) || text[end] == ':' || text[end] == '.') {
		end++
	}
	name := text[at+1 : end]
	if !h.isField(name[bytes.LastIndexByte(name, ':')+1:]) {
		return at + 1, at + 1
	}
	tagEnd := bytes.IndexAny(text[end:min(len(text), end+longestTag)], "<>")
	if tagEnd < 0 || text[end+tagEnd] != '>' || text[end+tagEnd-1] == '/' {
		return at + 1, at + 1
	}
	start = end + tagEnd + 1
	if length := bytes.Index(text[start:], []byte("</"+string(name)+">")); length >= 0 {
		return start, start + length
	}
	return start, len(text)
}
