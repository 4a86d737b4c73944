package engine

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/egress"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

// Limits of one result.
const (
	MaxRows  = 1000
	MaxBytes = egress.MaxReplyBytes
)

// ErrTooLarge reports a result past MaxBytes.
var ErrTooLarge = &tool.Error{Code: tool.CodeTooLarge, Message: "The result is larger than the limit of 16 MiB. Select fewer rows or columns, or a part of each long value."}

// Column is one column of a result.
type Column struct{ Name, Type string }

// Header is a result's columns, each under a name of its own.
type Header struct {
	Columns []Column
	// keys hold what stands before each value: `"id":`, then `,"name":`.
	keys [][]byte
}

// NewHeader gives each repeated name the first suffix that no other column has. It keeps columns.
func NewHeader(columns []Column) *Header {
	written := make(map[string]bool, len(columns))
	for i := range columns {
		columns[i].Name = strings.ToValidUTF8(columns[i].Name, "\ufffd")
		written[columns[i].Name] = true
	}
	header := &Header{Columns: columns, keys: make([][]byte, len(columns))}
	lastSuffix := make(map[string]int, len(columns))
	for i, column := range columns {
		lastSuffix[column.Name]++
		if lastSuffix[column.Name] > 1 {
			for written[column.Name+"_"+strconv.Itoa(lastSuffix[column.Name])] {
				lastSuffix[column.Name]++
			}
			columns[i].Name += "_" + strconv.Itoa(lastSuffix[column.Name])
		}
		if i > 0 {
			header.keys[i] = []byte{','}
		}
		header.keys[i] = append(rawjson.AppendQuote(header.keys[i], columns[i].Name), ':')
	}
	return header
}

// Table writes rows as JSON while they arrive.
type Table struct {
	header *Header
	memory *budget.Lease
	// rows follow an opening of that many bytes, which names the columns.
	rows      []byte
	opening   int
	leased    int
	count     int
	truncated bool
}

var tables = sync.Pool{New: func() any { return new(Table) }}

// NewTable starts a result, which JSON ends.
func NewTable(header *Header, memory *budget.Lease) *Table {
	table, _ := tables.Get().(*Table)
	*table = Table{header: header, memory: memory, rows: header.appendOpening(table.rows[:0])}
	table.opening = len(table.rows)
	return table
}

// Add writes a row, calling appendValue for each column. A row past MaxRows only marks the result as truncated.
func (t *Table) Add(appendValue func(dst []byte, column int) []byte) error {
	if t.count == MaxRows {
		t.truncated = true
		return nil
	}
	rows := t.rows
	if t.count > 0 {
		rows = append(rows, ',')
	}
	rows = append(rows, '{')
	for column, key := range t.header.keys {
		if rows = appendValue(append(rows, key...), column); len(rows) > MaxBytes {
			return ErrTooLarge
		}
	}
	rows = append(rows, '}')
	t.rows = rows
	t.count++
	const step = 64 << 10
	if grown := len(t.rows) - t.leased; grown > step {
		t.leased = len(t.rows)
		return t.memory.Grow(int64(grown))
	}
	return nil
}

// Truncated reports whether a row past MaxRows came.
func (t *Table) Truncated() bool { return t.truncated }

// RewriteColumns is for an engine that learns its columns' types from the rows.
func (t *Table) RewriteColumns() {
	t.rows = slices.Replace(t.rows, 0, t.opening, t.header.appendOpening(nil)...)
}

func (h *Header) appendOpening(out []byte) []byte {
	out = append(out, `{"columns":[`...)
	for i, column := range h.Columns {
		if i > 0 {
			out = append(out, ',')
		}
		out = rawjson.AppendQuote(append(out, `{"name":`...), column.Name)
		out = append(rawjson.AppendQuote(append(out, `,"type":`...), column.Type), '}')
	}
	return append(out, `],"rows":[`...)
}

// JSON is the whole result, in memory that another call gets once the lease is released. The table must not be used afterwards.
func (t *Table) JSON() jsontext.Value {
	t.rows = strconv.AppendInt(append(t.rows, `],"rowCount":`...), int64(t.count), 10)
	t.rows = append(strconv.AppendBool(append(t.rows, `,"truncated":`...), t.truncated), '}')
	const worthKeeping = 1 << 20
	if cap(t.rows) <= worthKeeping {
		t.memory.Borrow(&tables, t)
	}
	return t.rows
}
