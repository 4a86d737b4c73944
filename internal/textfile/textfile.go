// Package textfile reads text that a person saved in an editor.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTooLarge is in the error for a text that passes its limit.
var ErrTooLarge = errors.New("larger than the limit")

// Read is Decode of a file.
func Read(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("%s: %w", path, cause.Err)
	}
	defer file.Close()
	return Decode(path, file, limit)
}

// Decode returns UTF-8 without a byte order mark; UTF-16 needs one. Any other
// encoding is refused, since a guess would change the text without a word.
func Decode(name string, source io.Reader, limit int) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(text) > limit {
		return nil, fmt.Errorf("%s: %w of %s", name, ErrTooLarge, humanize.IBytes(uint64(limit)))
	}
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("%s:%d: this is not UTF-8 text; save it as UTF-8", name, number)
		}
	}
	return text, nil
}
