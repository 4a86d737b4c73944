package tool

import (
	"bytes"
	"errors"
	"hash/maphash"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
)

// CheckJSON refuses what is not one JSON value in UTF-8, repeats a key, or is nested too deeply.
func CheckJSON(raw jsontext.Value) error {
	isShallow := bytes.Count(raw, []byte("["))+bytes.Count(raw, []byte("{")) <= MaxJSONDepth
	if len(raw) < rawjson.LargeBytes && isShallow && raw.IsValid() {
		return nil
	}
	const shortestMember = len(`"":0,`)
	names := nameHashes{hashes: make([]uint64, 0, min(bytes.Count(raw, []byte(":")), len(raw)/shortestMember))}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(raw), jsontext.AllowDuplicateNames(true))
	for first := true; first || decoder.StackDepth() > 0; first = false {
		if err := names.readNext(decoder, raw); err != nil {
			return err
		}
		if decoder.StackDepth() > MaxJSONDepth {
			return Errorf(CodeTooLarge, "The JSON is nested more than %d levels deep. Flatten it.", MaxJSONDepth)
		}
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return InvalidField("", "the JSON is followed by more text; send one value")
	}
	return nil
}

// nameHashes finds a repeated name with eight bytes for each member of the objects that are open.
type nameHashes struct {
	hashes []uint64
	open   []openObject
}

type openObject struct{ offset, firstHash int }

var nameSeed = maphash.MakeSeed()

func (n *nameHashes) readNext(decoder *jsontext.Decoder, raw jsontext.Value) error {
	parent, position := decoder.StackIndex(decoder.StackDepth())
	if parent == '{' && position%2 == 0 && decoder.PeekKind() == '"' {
		quoted, err := decoder.ReadValue()
		if err != nil {
			return syntaxError(err)
		}
		name := []byte(quoted[1 : len(quoted)-1])
		if bytes.IndexByte(name, '\\') >= 0 {
			name = rawjson.Open(quoted).Text()
		}
		n.hashes = append(n.hashes, maphash.Bytes(nameSeed, name))
		return nil
	}
	token, err := decoder.ReadToken()
	end := int(decoder.InputOffset())
	switch {
	case err != nil:
		return syntaxError(err)
	case token.Kind() == '{':
		n.open = append(n.open, openObject{end - 1, len(n.hashes)})
	case token.Kind() == '}':
		closed := n.open[len(n.open)-1]
		own := n.hashes[closed.firstHash:]
		n.open, n.hashes = n.open[:len(n.open)-1], n.hashes[:closed.firstHash]
		if name, repeats := repeatedName(raw[closed.offset:end], own); repeats {
			return InvalidField(FieldPath(decoder.StackPointer().AppendToken(name)), "is given twice; give it once")
		}
	}
	return nil
}

func repeatedName(object jsontext.Value, hashes []uint64) (name string, repeats bool) {
	slices.Sort(hashes)
	for i := 1; i < len(hashes); i++ {
		if hashes[i] != hashes[i-1] {
			continue
		}
		seen := map[string]bool{} // of the names that have this hash
		for member := rawjson.Open(object).Parts(); member.Next(); {
			if text := member.Name.Text(); maphash.Bytes(nameSeed, text) == hashes[i] {
				if seen[string(text)] {
					return string(text), true
				}
				seen[string(text)] = true
			}
		}
	}
	return "", false
}

func syntaxError(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return InvalidField("", "the JSON is empty or cut short")
	}
	if syntax.JSONPointer == "" {
		return InvalidField("", "this is not valid JSON at byte %d: %s", syntax.ByteOffset, syntax.Err)
	}
	return InvalidField(FieldPath(syntax.JSONPointer), "is not valid JSON at byte %d: %s", syntax.ByteOffset, syntax.Err)
}

// FieldPath writes a JSON Pointer as a FieldError names it: a.0.b.
func FieldPath(pointer jsontext.Pointer) string {
	var names []string
	for name := range pointer.Tokens() {
		names = append(names, Cut(name, 200))
	}
	return strings.Join(names, ".")
}
