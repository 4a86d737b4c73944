package statement

import (
	"errors"
	"fmt"
	"strings"
)

// MaxLength bounds a statement's text.
const MaxLength = 1 << 20

// Select is a statement that may go to the engine.
type Select struct {
	// SQL ends with the statement's last token.
	SQL string
	// Parameters are the offsets of its parameter marks.
	Parameters []int
	// InLists are the places, among those, of the marks that stand alone in IN (?).
	InLists []int
	// HasUnion is true if its rows may come from several SELECTs.
	HasUnion bool
	// UsesSession is true if it reads or sets a MySQL session's variables, which no rollback undoes.
	UsesSession bool
	// HasLimit is true if it holds a LIMIT or FETCH, which in MySQL overrides the session's own limit.
	HasLimit bool
}

// Check accepts one SELECT that names no built-in function with an effect beyond its transaction.
func Check(dialect Dialect, sql string) (Select, error) {
	scanned, err := lexSelect(dialect, sql)
	if err != nil {
		return Select{}, err
	}
	checked := Select{SQL: scanned.sql}
	for i, token := range scanned.list {
		if token.kind == kindParameter {
			if scanned.is(i-2, "in") && scanned.is(i-1, "(") && scanned.is(i+1, ")") {
				checked.InLists = append(checked.InLists, len(checked.Parameters))
			}
			checked.Parameters = append(checked.Parameters, int(token.start))
		}
		checked.HasUnion = checked.HasUnion || scanned.is(i, "union")
		if token.kind == kindUnicodeName && scanned.is(i+1, "uescape") {
			return Select{}, errUESCAPE
		}
		if scanned.is(i+1, "(") {
			if effect := dialect.effectOf(scanned.name(i)); effect != "" {
				return Select{}, refusal(scanned.name(i), effect)
			}
		}
	}
	switch {
	case dialect.has(PostgreSQL):
		err = scanned.checkFieldCalls()
	case dialect.has(MySQL):
		err = scanned.checkMySQL(&checked)
	}
	return checked, err
}

func refusal(function, effect string) error {
	return fmt.Errorf("%s() is not allowed: it %s, and this connection only reads", function, effect)
}

// lexSelect reads exactly one statement that starts like a SELECT, and drops what trails it.
func lexSelect(dialect Dialect, sql string) (tokens, error) {
	if len(sql) > MaxLength {
		return tokens{}, errors.New("the statement is longer than the limit of 1 MiB; pass long values as params")
	}
	if strings.IndexByte(sql, 0) >= 0 {
		return tokens{}, errors.New("the statement holds a NUL character")
	}
	scanned, err := lex(dialect, strings.TrimPrefix(sql, "\ufeff"))
	if err != nil {
		return tokens{}, err
	}
	for scanned.is(len(scanned.list)-1, ";") {
		scanned.list = scanned.list[:len(scanned.list)-1]
	}
	if len(scanned.list) == 0 {
		return tokens{}, errors.New("the statement is empty; send one SELECT")
	}
	first := 0
	for scanned.is(first, "(") {
		first++
	}
	if !scanned.is(first, "select", "with") {
		remedy := ""
		if scanned.is(first, "show", "describe", "desc", "pragma") {
			remedy = "; the tools list_tables and describe_table show the schema"
		} else if scanned.is(first, "explain") {
			remedy = "; for its plan, give the SELECT alone to the tool explain"
		}
		return tokens{}, fmt.Errorf("this connection is read-only: it runs one SELECT (or WITH … SELECT), not a statement that starts with %.40q%s", scanned.text(first), remedy)
	}
	for i := range scanned.list {
		if scanned.is(i, ";") {
			return tokens{}, errors.New("only one statement may run in a call; send each SELECT by itself")
		}
	}
	scanned.sql = scanned.sql[:scanned.list[len(scanned.list)-1].end]
	return scanned, nil
}

func (t tokens) checkMySQL(checked *Select) error {
	for i := range t.list {
		switch {
		case t.is(i, "into") && t.is(i+1, "outfile", "dumpfile", "@"):
			return errors.New("SELECT … INTO is not allowed: it writes a file or a variable, and this connection only reads")
		case t.is(i, "for") && t.is(i+1, "share"), t.is(i, "lock") && t.is(i+1, "in") && t.is(i+2, "share"):
			return errors.New("a SELECT that locks rows is not allowed, as this connection only reads")
		case t.is(i, "@") && !t.is(i+1, "@") && !t.is(i-1, "@"), t.name(i) == "last_insert_id":
			checked.UsesSession = true
		case t.is(i, "limit", "fetch"):
			checked.HasLimit = true
		}
	}
	return nil
}
