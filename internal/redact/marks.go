package redact

import (
	"math/bits"
	"slices"
)

type span struct{ start, end int }

// marks are the places of secrets in a text. They take a bit for each byte, however many there are.
// Spans that overlap become one, and spans that only touch stay two.
type marks struct {
	// joined has bit i set if bytes i and i+1 are in one span. It is empty until there is a span.
	joined    []uint64
	textBytes int
}

func (m *marks) reset(textBytes int) { m.joined, m.textBytes = m.joined[:0], textBytes }

func (m *marks) any() bool { return len(m.joined) > 0 }

func (m *marks) add(found span) {
	if words := m.textBytes/64 + 1; !m.any() {
		m.joined = slices.Grow(m.joined, words)[:words]
		clear(m.joined)
	}
	for at := found.start; at < found.end-1; {
		count := min(64-at%64, found.end-1-at)
		m.joined[at/64] |= (1<<count - 1) << (at % 64)
		at += count
	}
}

// after is the first span that starts at from or later. from is 0, or the end of a span.
func (m *marks) after(from int) (next span, found bool) {
	start := m.seek(from, 0)
	return span{start, m.seek(start, ^uint64(0)) + 1}, start < 64*len(m.joined)
}

// seek finds the first bit from at on that differs from those of skipped.
func (m *marks) seek(at int, skipped uint64) int {
	for ; at/64 < len(m.joined); at += 64 - at%64 {
		if word := (m.joined[at/64] ^ skipped) >> (at % 64); word != 0 {
			return at + bits.TrailingZeros64(word)
		}
	}
	return at
}

// maskedBytes is the size of the text if each span is replaced by so many bytes.
func (m *marks) maskedBytes(each int) int {
	size := m.textBytes
	for next, found := m.after(0); found; next, found = m.after(next.end) {
		size += each - (next.end - next.start)
	}
	return size
}
