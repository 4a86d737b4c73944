package statement

import "strings"

// Lists are the parameters of a statement that are compared, several at once, with one value.
type Lists struct {
	// SQL is the statement with each BETWEEN ? AND ? written as IN (?, ?).
	SQL string
	// Places has, for each list, the places of its marks among the parameters. Each column of a list of rows is a list.
	Places [][]int
}

// bracket is an open parenthesis.
type bracket struct {
	// list is the token that opened the IN list which this is, or is a row of. It is 0 for any other parenthesis.
	list   int
	isRow  bool
	column int
}

// FindLists finds the marks that stand alone in an IN list, or as the two ends of a BETWEEN.
func FindLists(dialect Dialect, sql string) (Lists, error) {
	scanned, err := lexSelect(dialect, sql)
	if err != nil {
		return Lists{}, err
	}
	var found Lists
	var rewritten strings.Builder
	open, known := []bracket{{}}, map[bracket]int{}
	place, copied := 0, 0
	for i, token := range scanned.list {
		inner := &open[len(open)-1]
		startsItem := inner.list != 0 && scanned.is(i-1, "(", ",")
		switch {
		case scanned.is(i, "(") && scanned.is(i-1, "in") && !scanned.is(i+1, "select", "with"):
			open = append(open, bracket{list: i})
		case scanned.is(i, "(") && startsItem && !scanned.is(i+1, "select", "with"):
			open = append(open, bracket{list: inner.list, isRow: true})
		case scanned.is(i, "("):
			open = append(open, bracket{})
		case scanned.is(i, ")") && len(open) > 1:
			open = open[:len(open)-1]
		case scanned.is(i, ",") && inner.isRow:
			inner.column++
		case scanned.is(i, "between") && scanned.is(i+1, "?") && scanned.is(i+2, "and") && scanned.is(i+3, "?"):
			rewritten.WriteString(scanned.sql[copied:token.start] + "IN (?, ?)")
			copied = int(scanned.list[i+3].end)
			found.Places = append(found.Places, []int{place, place + 1})
		case token.kind == kindParameter:
			if startsItem && scanned.is(i+1, ",", ")") {
				if _, ok := known[*inner]; !ok {
					known[*inner] = len(found.Places)
					found.Places = append(found.Places, nil)
				}
				list := known[*inner]
				found.Places[list] = append(found.Places[list], place)
			}
			place++
		}
	}
	found.SQL = rewritten.String() + scanned.sql[copied:]
	return found, nil
}
