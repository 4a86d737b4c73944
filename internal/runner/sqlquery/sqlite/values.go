package sqlite

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	lib "modernc.org/sqlite/lib"

	"github.com/errand-run/errand/internal/runner/sqlquery/engine"
	"github.com/errand-run/errand/internal/tool"
)

// meaning is what a declared type adds to SQLite's five ways of storing a value.
type meaning int

const (
	plain meaning = iota
	boolean
	decimal
	document
)

func meaningOf(declared string) meaning {
	switch name, _, _ := strings.Cut(declared, "("); strings.TrimSpace(name) {
	case "bool", "boolean":
		return boolean
	case "decimal", "numeric":
		return decimal
	case "json", "jsonb":
		return document
	}
	return plain
}

func (c cursor) json(hasUnion, describes bool) (jsontext.Value, error) {
	columns := c.columns()
	meanings := make([]meaning, len(columns))
	for i := range columns {
		columns[i].Type = strings.ToLower(columns[i].Type)
		// SQLite gives a union the type of one arm, and another's count of 1 is not true.
		if meanings[i] = meaningOf(columns[i].Type); hasUnion && meanings[i] == boolean {
			meanings[i] = plain
		}
	}
	table := engine.NewTable(engine.NewHeader(columns), nil)
	for !table.Truncated() {
		more, err := c.next()
		if more {
			var unreadable error
			err = table.Add(func(dst []byte, column int) []byte {
				if !describes && c.holdsInvalidText(int32(column)) { //nolint:gosec // as many as SQLite counted
					unreadable = notUTF8(columns[column].Name)
				}
				dst, stored := c.appendValue(dst, int32(column), meanings[column]) //nolint:gosec // as many as SQLite counted
				columns[column].Type = cmp.Or(columns[column].Type, stored)
				return dst
			})
			err = cmp.Or(err, unreadable)
		}
		if err != nil {
			return nil, err
		}
		if !more {
			break
		}
	}
	for i := range columns {
		columns[i].Type = cmp.Or(columns[i].Type, "null")
	}
	table.RewriteColumns()
	return table.JSON(), nil
}

// holdsInvalidText finds text in another encoding, which SQLite stores unchecked and JSON cannot carry.
func (c cursor) holdsInvalidText(column int32) bool {
	return c.storageClass(column) == lib.SQLITE_TEXT && !utf8.Valid(c.text(column))
}

func notUTF8(column string) error {
	return tool.Errorf(tool.CodeQuery, "The column %.200q holds text that is not UTF-8. "+
		"Leave it out, or select CAST(... AS BLOB) to get its bytes in base64.", column)
}

// appendValue also names the value's own type, which is all that an expression has.
func (c cursor) appendValue(dst []byte, column int32, declared meaning) (out []byte, typeName string) {
	switch c.storageClass(column) {
	case lib.SQLITE_INTEGER:
		return appendInteger(dst, c.integer(column), declared), "integer"
	case lib.SQLITE_FLOAT:
		float := c.float(column)
		if declared == decimal && !math.IsInf(float, 0) {
			return strconv.AppendQuote(dst, strconv.FormatFloat(float, 'f', -1, 64)), "real"
		}
		return engine.AppendFloat(dst, float, 64), "real"
	case lib.SQLITE_BLOB:
		return engine.AppendBytes(dst, c.blob(column)), "blob"
	case lib.SQLITE_NULL:
		return engine.AppendNull(dst), ""
	}
	if declared == document || c.isJSON(column) {
		return engine.AppendJSON(dst, c.text(column)), "json"
	}
	// A time stays as it is stored, since SQLite compares it as text.
	return engine.AppendText(dst, c.text(column)), "text"
}

func appendInteger(dst []byte, integer int64, declared meaning) []byte {
	switch {
	case declared == boolean && (integer == 0 || integer == 1):
		return strconv.AppendBool(dst, integer == 1)
	case declared == decimal:
		return strconv.AppendQuote(dst, strconv.FormatInt(integer, 10))
	}
	return engine.AppendInteger(dst, integer)
}
