package bundle

import (
	"bytes"
	"fmt"
	"strconv"
	"sync"

	"github.com/go-sourcemap/sourcemap"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/runner/function/wire"
)

const (
	marker = wire.BundleName + ":"
	// These bound the work and the growth that a script's own text can cause.
	maxPositions = 10_000
	maxFileName  = 300
)

// Locator maps positions in a bundle to its sources. It reads the source map when it first needs it.
type Locator struct {
	consumer func() *sourcemap.Consumer
}

// NewLocator accepts any text; one that is no source map locates nothing.
func NewLocator(sourceMap string) *Locator {
	return &Locator{sync.OnceValue(func() *sourcemap.Consumer {
		defer func() { _ = recover() }() // the library trusts its input, and this may come over the API
		consumer, _ := sourcemap.Parse("", []byte(sourceMap))
		return consumer
	})}
}

type place struct {
	file         string
	line, column int
}

// Text rewrites the positions in an error's text.
func (l *Locator) Text(text string) string {
	return string(l.rewrite([]byte(text), func(file string) []byte { return []byte(file) }))
}

// JSON rewrites the positions in the strings of a JSON text, where logged and returned stacks stand.
func (l *Locator) JSON(text []byte) []byte {
	return l.rewrite(text, func(file string) []byte {
		quoted := rawjson.Quote(file)
		return quoted[1 : len(quoted)-1]
	})
}

func (l *Locator) rewrite(text []byte, encode func(file string) []byte) []byte {
	var out []byte
	for range maxPositions {
		before, after, found := bytes.Cut(text, []byte(marker))
		if !found {
			break
		}
		out = append(out, before...)
		// A hexadecimal escape could end with the marker's first letter.
		escaped := bytes.Contains(before[max(len(before)-5, 0):], []byte(`\u`))
		if at, rest, ok := l.read(after); ok && !escaped {
			out, text = fmt.Appendf(out, "%s:%d:%d", encode(at.file), at.line, at.column), rest
		} else {
			out, text = append(out, marker...), after
		}
	}
	if out == nil {
		return text
	}
	return append(out, text...)
}

func (l *Locator) first(stack string) (place, bool) {
	_, after, _ := bytes.Cut([]byte(stack), []byte(marker))
	at, _, ok := l.read(after)
	return at, ok
}

// read maps the LINE:COLUMN that text starts with.
func (l *Locator) read(text []byte) (at place, rest []byte, ok bool) {
	line, rest := leadingNumber(text)
	column, rest := leadingNumber(bytes.TrimPrefix(rest, []byte(":")))
	at, ok = l.find(line, column)
	return at, rest, ok
}

// find maps a position in the bundle. Lines and columns count from 1.
func (l *Locator) find(line, column int) (at place, ok bool) {
	if line == 0 || column == 0 || l.consumer() == nil {
		return at, false
	}
	defer func() { ok = recover() == nil && ok }() // as in NewLocator
	at.file, _, at.line, at.column, ok = l.consumer().Source(line, column-1)
	at.column++
	return at, ok && len(at.file) <= maxFileName
}

func leadingNumber(text []byte) (int, []byte) {
	rest := bytes.TrimLeft(text, "0123456789")
	number, _ := strconv.Atoi(string(text[:len(text)-len(rest)])) // 0 stands for none
	return number, rest
}
