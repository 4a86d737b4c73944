package redact

import (
	"bytes"
	"hash/maphash"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/budget"
)

// JSON masks the strings and names of valid JSON, and any number that equals a secret.
// It returns value itself if that holds no secret.
func (m *Masker) JSON(value jsontext.Value) jsontext.Value {
	masked, _ := m.JSONWithin(value, nil) // only a lease can fail it
	return masked
}

// JSONWithin is JSON that accounts for its buffers, and fails if there is no room for them.
func (m *Masker) JSONWithin(value jsontext.Value, memory *budget.Lease) (jsontext.Value, error) {
	if m == nil {
		return value, nil
	}
	s := m.newSearch(len(value), memory)
	defer s.close()
	// One layer more than for text: JSON's own escaping.
	r := jsonRewriter{search: s, value: value, suspects: s.find(value, maxLayers+1, false)}
	if r.suspect, r.more = r.suspects.after(0); r.more {
		const quotedMask = len(Mask) + 2
		if size := r.suspects.maskedBytes(quotedMask); s.grow(size) {
			r.out = make([]byte, 0, size)
			if r.run() != nil {
				r.out = jsontext.Value(`"` + Mask + `"`)
			}
			value = r.out
		}
	}
	if s.err != nil {
		return nil, s.err
	}
	return value, nil
}

type jsonRewriter struct {
	*search
	value jsontext.Value
	// suspects are the places at which a secret was seen. If more is set, suspect is the next of them.
	suspects *marks
	suspect  span
	more     bool
	// out is value up to done, masked.
	out  []byte
	done int
	// names counts, for the open object at each depth, the masked names by their hash, since they must stay distinct.
	names []map[uint64]uint32
}

var nameSeed = maphash.MakeSeed()

func (r *jsonRewriter) run() error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(r.value),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for r.more && r.err == nil && (decoder.InputOffset() == 0 || decoder.StackDepth() > 0) {
		if kind := decoder.PeekKind(); kind != '"' && kind != '0' {
			if _, err := decoder.ReadToken(); err != nil {
				return err
			}
			if kind == '{' {
				r.forgetNames(decoder.StackDepth())
			}
			continue
		}
		leaf, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		end := int(decoder.InputOffset())
		at := span{end - len(leaf), end}
		start := len(r.out) + at.start - r.done
		if !r.mask(at) {
			continue
		}
		if parent, position := decoder.StackIndex(decoder.StackDepth()); parent == '{' && position%2 == 1 {
			r.number(r.out[start:], decoder.StackDepth())
		}
		r.out = append(r.out, '"')
	}
	r.out = append(r.out, r.value[r.done:]...)
	return nil
}

// forgetNames starts an object at that depth.
func (r *jsonRewriter) forgetNames(depth int) {
	const fewNames = 8 // clearing a map takes as long as it once was large
	for len(r.names) <= depth {
		r.names = append(r.names, nil)
	}
	if len(r.names[depth]) > fewNames {
		r.names[depth] = nil
	}
	clear(r.names[depth])
}

// number tells a masked name from the same one earlier in its object.
func (r *jsonRewriter) number(name []byte, depth int) {
	const entryBytes = 32
	counts, hash := &r.names[depth], maphash.Bytes(nameSeed, name)
	if *counts == nil {
		*counts = map[uint64]uint32{}
	}
	(*counts)[hash]++
	if count := (*counts)[hash]; count > 1 {
		r.out = strconv.AppendUint(append(r.out, " #"...), uint64(count), 10)
	} else if len(*counts)%1024 == 0 {
		r.grow(1024 * entryBytes)
	}
}

// mask writes a string or number that holds a secret, up to its closing quote. It reports whether it held one.
func (r *jsonRewriter) mask(at span) bool {
	for r.more && r.suspect.end <= at.start {
		r.suspect, r.more = r.suspects.after(r.suspect.end)
	}
	if !r.more || r.suspect.start >= at.end {
		return false
	}
	leaf := r.value[at.start:at.end]
	open := func() { r.out, r.done = append(append(r.out, r.value[r.done:at.start]...), '"'), at.end }
	// A secret that is itself JSON comes back as structure, with no string that holds all of it.
	insideSecret := r.suspect.start < at.start && r.suspect.end > at.end
	if insideSecret || leaf.Kind() == '0' && slices.Contains(r.masker.secrets, string(leaf)) {
		open()
		r.out = append(r.out, Mask...)
		return true
	}
	if leaf.Kind() == '0' {
		return false
	}
	text := r.textOf(leaf)
	secrets := r.find(text, maxLayers, false)
	if !secrets.any() {
		return false
	}
	open()
	done := 0
	for next, found := secrets.after(0); found; next, found = secrets.after(done) {
		r.out, done = append(appendEscaped(r.out, text[done:next.start]), Mask...), next.end
	}
	r.out = appendEscaped(r.out, text[done:])
	return true
}

func (r *jsonRewriter) textOf(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text := r.textBuffer(maxLayers) // the search of the whole value is done with it
	if r.err != nil {
		return nil
	}
	*text, _ = jsontext.AppendUnquote(*text, quoted) // invalid UTF-8 is replaced
	return *text
}

// appendEscaped appends text as it stands inside a JSON string. A character that was cut in two is replaced.
func appendEscaped(out, text []byte) []byte {
	start := len(out)
	out, _ = jsontext.AppendQuote(out, text)
	return append(out[:start], out[start+1:len(out)-1]...)
}
