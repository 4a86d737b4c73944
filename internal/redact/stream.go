package redact

import (
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
)

const (
	// windowBytes is how much of a stream is masked at a time.
	windowBytes = 256 << 10
	// lookBehind keeps enough text before a window to tell a line of base64, or the rest of an escape.
	lookBehind = 128
)

// Reader masks a stream of any length, in memory that does not grow with it.
func (m *Masker) Reader(source io.Reader) io.Reader {
	if m == nil {
		return source
	}
	// A stream is not decoded, so a secret that is not ASCII must be recognised as UTF-16 spells it.
	var wide []string
	longest := 0
	for _, secret := range m.secrets {
		longest = max(longest, len(secret))
		for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
			encoded, _ := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(secret) // bad bytes are replaced
			wide = append(wide, encoded)
		}
	}
	// Hex doubles a secret, and two layers of escapes make each of those bytes 18 at most. UTF-16 doubles that.
	const mostGrowth = 72
	masker := m.With(wide...)
	return &stream{masker: masker, sieve: masker.newSieve(), source: source, overlap: longest*mostGrowth + lookBehind}
}

type stream struct {
	masker *Masker
	sieve  *sieve
	source io.Reader
	// overlap is the end of a window that is searched again with the next, so that no secret is cut in two.
	overlap int
	// window holds text of which the first done bytes have been given out.
	window []byte
	done   int
	masked bytes.Buffer
	err    error
}

func (s *stream) Read(into []byte) (int, error) {
	for s.masked.Len() == 0 {
		if s.err != nil {
			return 0, s.err
		}
		s.fill()
		if s.err == nil {
			s.mask(len(s.window) - s.overlap)
		} else if errors.Is(s.err, io.EOF) {
			s.mask(len(s.window))
		}
	}
	return s.masked.Read(into)
}

func (s *stream) fill() {
	if s.window == nil {
		s.window = make([]byte, 0, lookBehind+max(windowBytes, s.overlap)+s.overlap)
	}
	dropped := max(s.done-lookBehind, 0)
	s.window, s.done = s.window[:copy(s.window, s.window[dropped:])], s.done-dropped
	for len(s.window) < cap(s.window) && s.err == nil {
		var n int
		n, s.err = s.source.Read(s.window[len(s.window):cap(s.window)])
		s.window = s.window[:len(s.window)+n]
	}
}

// mask gives out the window up to end, or to the end of a secret that begins before that.
func (s *stream) mask(end int) {
	if s.sieve.catches(s.window) {
		s.maskSecretsBefore(end)
	}
	if s.done < end {
		s.masked.Write(s.window[s.done:end])
		s.done = end
	}
}

func (s *stream) maskSecretsBefore(end int) {
	// In bytes that are not text every escape turns up by chance, and each layer would be one more pass.
	layers := maxLayers
	if bytes.IndexByte(s.window, 0) >= 0 {
		layers = 1
	}
	search := s.masker.newSearch(len(s.window), nil)
	defer search.close()
	secrets := search.findInBytes(s.window, layers)
	for next, found := secrets.after(0); found && next.start < end; next, found = secrets.after(next.end) {
		if next.end > s.done {
			s.masked.Write(s.window[s.done:max(next.start, s.done)])
			s.masked.Write(appendMask(s.masked.AvailableBuffer(), s.window[max(next.start, s.done):next.end]))
			s.done = next.end
		}
	}
}
