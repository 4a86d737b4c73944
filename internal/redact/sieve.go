package redact

// sieve tells quickly that compressed data holds no secret. However a secret is spelled, it is a run of the bytes
// of its forms, of escapes, of line breaks and of UTF-16's zeros, and undoing those never makes it longer.
type sieve struct {
	// belongs is 1 for each such byte.
	belongs [256]uint8
	// shortest is a length that every form has.
	shortest int
}

func (m *Masker) newSieve() *sieve {
	s := &sieve{shortest: m.finder.stride + gramSize - 1}
	for c, inAlphabet := range m.alphabet {
		if inAlphabet || c == '\r' || c == '\n' || c == 0 {
			s.belongs[c] = 1
		}
	}
	return s
}

// catches reports whether text has a run that is long enough. Like the finder, it looks at one gram of each such run.
func (s *sieve) catches(text []byte) bool {
	for at := 0; at+gramSize <= len(text); at += s.shortest - gramSize + 1 {
		gram := text[at : at+gramSize]
		if s.belongs[gram[0]]&s.belongs[gram[1]]&s.belongs[gram[2]]&s.belongs[gram[3]] == 0 {
			continue
		}
		start, end := at, at+gramSize
		for start > 0 && s.belongs[text[start-1]] == 1 {
			start--
		}
		for end < len(text) && end-start < s.shortest && s.belongs[text[end]] == 1 {
			end++
		}
		if end-start >= s.shortest {
			return true
		}
	}
	return false
}
