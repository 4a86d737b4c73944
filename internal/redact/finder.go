package redact

import (
	"encoding/binary"
	"slices"
)

const (
	gramSize   = 4
	maxStride  = 32
	filterBits = 16
)

// finder searches for many needles at once. It looks at one 4-byte gram every
// stride bytes, which no needle can slip between, so its cost barely grows with their number.
type finder struct {
	stride int
	filter [1 << filterBits / 64]uint64
	byGram map[uint32][]candidate
}

type candidate struct {
	needle string
	offset int
}

func newFinder(needles []string) *finder {
	needles = slices.DeleteFunc(needles, func(needle string) bool { return len(needle) < gramSize })
	slices.Sort(needles)
	needles = slices.Compact(needles)
	f := &finder{stride: maxStride, byGram: map[uint32][]candidate{}}
	for _, needle := range needles {
		f.stride = min(f.stride, len(needle)-gramSize+1)
	}
	for _, needle := range needles {
		for offset := range f.stride {
			gram := binary.LittleEndian.Uint32([]byte(needle[offset : offset+gramSize]))
			f.filter[slot(gram)/64] |= 1 << (slot(gram) % 64)
			f.byGram[gram] = append(f.byGram[gram], candidate{needle, offset})
		}
	}
	return f
}

func slot(gram uint32) uint32 { return gram * 2654435761 >> (32 - filterBits) }

// find marks each needle in text, or only the first.
func (f *finder) find(text []byte, found *marks, firstOnly bool) {
	for at := 0; at+gramSize <= len(text); at += f.stride {
		gram := binary.LittleEndian.Uint32(text[at:])
		if f.filter[slot(gram)/64]&(1<<(slot(gram)%64)) == 0 {
			continue
		}
		for _, c := range f.byGram[gram] {
			start, end := at-c.offset, at-c.offset+len(c.needle)
			if start < 0 || end > len(text) || string(text[start:end]) != c.needle {
				continue
			}
			if found.add(span{start, end}); firstOnly {
				return
			}
		}
	}
}
