package hide

import (
	"bytes"
	"slices"
)

// findColumns finds the cells under a field's name, in CSV and in any table written with |.
func (h *Hider) findColumns(text []byte, found *places) {
	first, rest, hasLines := bytes.Cut(text, []byte("\n"))
	if bytes.IndexByte(bytes.TrimRight(first, "\r"), '\r') >= 0 { // lines that end in CR alone, as a Mac may save them
		h.findColumns(bytes.ReplaceAll(text, []byte("\r"), []byte("\n")), found)
	}
	if !hasLines {
		return
	}
	if h.isOnlyColumn(first) {
		found.add(len(first)+1, len(first)+1+len(bytes.TrimRight(rest, "\r\n")))
		return
	}
	for _, separator := range []byte(",;\t|") {
		if bytes.IndexByte(text, separator) >= 0 {
			h.findColumnsBetween(separator, text, found)
		}
	}
}

// isOnlyColumn reports whether a line is the header of a CSV that has nothing but a hidden field.
func (h *Hider) isOnlyColumn(line []byte) bool {
	return !bytes.ContainsAny(line, ",;\t|:=#<*") && h.isField(line)
}

// findColumnsBetween lets CSV that starts the text last to its end. A table further down, as under a title or in
// prose, ends at the first line that is no row.
func (h *Hider) findColumnsBetween(separator byte, text []byte, found *places) {
	var hidden []int
	lastsToEnd, inMarkdown, headerCells := false, false, 0
	for at, next := 0, 0; at < len(text); at = next {
		cells, filled := 0, 0
		next = eachCell(text, at, separator, func(start, end int) {
			cells++
			if len(bytes.TrimSpace(text[start:end])) > 0 {
				filled++
			}
		})
		if inMarkdown = inMarkdown && cells > 1; inMarkdown {
			h.findBesideLabel(text, at, found)
		}
		switch {
		case separator == '|' && cells > 1 && isRule(text[at:min(next, len(text))]):
			inMarkdown = true
		case cells == 1 && !lastsToEnd:
			if filled > 0 || separator == '|' {
				hidden = nil
			}
		case hidden != nil:
			findCells(text, at, separator, hidden, max(0, cells-headerCells), found)
		case filled > 1 || at == 0 || separator == '|': // a line of JSON that ends in a comma is no header
			hidden, headerCells = h.hiddenColumns(text, at, separator), cells
			lastsToEnd = hidden != nil && at == 0 && separator != '|'
		}
	}
}

// isRule reports whether a line is the one under a Markdown table's header, such as |--|:-:|.
func isRule(line []byte) bool {
	return bytes.IndexByte(line, '-') >= 0 && len(bytes.Trim(line, "|-: \t\r\n")) == 0
}

// findBesideLabel finds the cells that follow a field's name in a row of a Markdown table.
func (h *Hider) findBesideLabel(text []byte, row int, found *places) {
	isLabelled := false
	eachCell(text, row, '|', func(start, end int) {
		if isLabelled {
			found.add(start, end)
		}
		isLabelled = isLabelled || h.isField(text[start:end])
	})
}

// findCells finds a row's cells in the hidden columns. A row has extra cells if a value holds the separator, as in
// Markdown's \|. Nothing tells which value that is, so each cell that a hidden one may have moved to is found.
func findCells(text []byte, row int, separator byte, hidden []int, extra int, found *places) {
	column, isAdrift := 0, false
	eachCell(text, row, separator, func(start, end int) {
		isAdrift = isAdrift || hasStrayQuote(text[start:end], separator)
		nearest, _ := slices.BinarySearch(hidden, column-extra)
		if isAdrift || nearest < len(hidden) && hidden[nearest] <= column {
			found.add(start, end)
		}
		column++
	})
}

// hasStrayQuote reports a cell that a quote at its start has made swallow others, of any column.
func hasStrayQuote(cell []byte, separator byte) bool {
	return bytes.IndexByte(cell, separator) >= 0 && !bytes.HasSuffix(bytes.TrimSpace(cell), []byte(`"`))
}

func (h *Hider) hiddenColumns(text []byte, header int, separator byte) (hidden []int) {
	column := 0
	eachCell(text, header, separator, func(start, end int) {
		if h.isField(text[start:end]) {
			hidden = append(hidden, column)
		}
		column++
	})
	return hidden
}

// eachCell visits the cells of the row that starts at at, and returns where the next row starts.
func eachCell(text []byte, at int, separator byte, visit func(start, end int)) int {
	// A byte order mark would keep the first cell from starting with its quote.
	at = len(text) - len(bytes.TrimPrefix(text[at:], []byte("\ufeff")))
	start, inQuotes := at, false
	for ; at < len(text) && (inQuotes || text[at] != '\n'); at++ {
		// Only a cell that starts with a quote is quoted, so that 5" or a lone quote shifts no column.
		if text[at] == '"' && text[start] == '"' && separator != '|' {
			inQuotes = !inQuotes
		} else if text[at] == separator && !inQuotes {
			visit(start, at)
			start = at + 1
		}
	}
	visit(start, start+len(bytes.TrimSuffix(text[start:at], []byte("\r"))))
	return at + 1
}
