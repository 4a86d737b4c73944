// Package sqlite runs read-only statements on SQLite files. Each call opens the
// file anew, so it sees a file that was replaced and leaves nothing behind.
package sqlite

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/runner/sqlquery/engine"
	"github.com/errand-run/errand/internal/runner/sqlquery/statement"
)

// File is a Database.
type File struct {
	folders Folders
	path    string
	slots   chan struct{}
}

// Open prepares for at most that many statements at once. It touches nothing until asked for one.
func Open(folders Folders, path string, maxConnections int32) *File {
	return &File{folders, path, make(chan struct{}, maxConnections)}
}

// Close has nothing to free.
func (*File) Close() {}

// Query runs one statement.
func (f *File) Query(ctx context.Context, query engine.Query) (jsontext.Value, error) {
	path, err := f.folders.resolve(f.path)
	if err != nil {
		return nil, err
	}
	checked, err := statement.Check(statement.SQLite, query.SQL)
	if err != nil {
		return nil, engine.Failure(err)
	}
	if err := engine.RefuseLists(checked.InLists, query.Params); err != nil {
		return nil, err
	}
	select {
	case f.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// SQLite looks for an interrupt only between steps, and one step can be long, so the caller does not wait for it.
	var output jsontext.Value
	done := make(chan error, 1)
	go func() {
		defer func() { <-f.slots }()
		var err error
		output, err = run(ctx, path, checked, query)
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return nil, err
		}
		return output, query.Memory.Grow(int64(len(output)))
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func run(ctx context.Context, path string, checked statement.Select, query engine.Query) (jsontext.Value, error) {
	file, err := openReadOnly(path)
	if err != nil {
		return nil, err
	}
	defer file.close()
	defer file.watch(ctx)()
	sql := checked.SQL
	if query.Explain {
		sql = "EXPLAIN QUERY PLAN " + sql
	}
	rows, err := file.prepare(sql)
	if err != nil {
		return nil, err
	}
	if err := rows.bindAll(query.Params); err != nil {
		return nil, err
	}
	if err := file.shareMemory(checked.SQL); err != nil {
		return nil, err
	}
	return rows.json(checked.HasUnion, query.Describes)
}

// watch interrupts once ctx ends, again and again, as SQLite forgets an interrupt that finds no statement running.
func (h *handle) watch(ctx context.Context) (stop func()) {
	finished, stopped := make(chan struct{}), make(chan struct{})
	stopWatching := context.AfterFunc(ctx, func() {
		defer close(stopped)
		for {
			h.interrupt()
			select {
			case <-finished:
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	})
	return func() {
		close(finished)
		if !stopWatching() {
			<-stopped
		}
	}
}

// shareMemory lowers the limit on one value for a statement that can hold very many at once.
// SQLite runs in this process, and its only limit on memory as a whole would bind Errand's own store too.
func (h *handle) shareMemory(sql string) error {
	const total, opcodeColumn = 64 * engine.MaxBytes, 1
	program, err := h.prepare("EXPLAIN " + sql)
	values := 1
	for more := err == nil; more; {
		more, err = program.next()
		switch string(program.text(opcodeColumn)) {
		case "Function", "PureFunc", "Concat", "AggStep", "Column", "VColumn", "Copy", "Cast":
			values++
		}
	}
	h.limitValues(min(engine.MaxBytes, total/values))
	return err
}

func (c cursor) bindAll(params []jsontext.Value) error {
	if err := engine.CheckParamCount(c.paramCount(), len(params), "?"); err != nil {
		return err
	}
	for place := range int32(len(params)) { //nolint:gosec // as many as SQLite counted
		// To SQLite $2 is only a name, which it numbers by where it first stands.
		i := int(place)
		if digits, named := strings.CutPrefix(c.paramName(place+1), "$"); named {
			if number, err := strconv.Atoi(digits); err == nil && number >= 1 && number <= len(params) {
				i = number - 1
			}
		}
		value, err := engine.Scalar(params[i])
		if number, ok := value.(engine.Number); ok {
			if value, err = strconv.ParseFloat(string(number), 64); err != nil || !strings.ContainsAny(string(number), ".eE") {
				err = errors.New("SQLite cannot hold this number exactly; pass it as a string")
			}
		}
		if err == nil {
			err = c.bind(place+1, value)
		}
		if err != nil {
			return engine.BadParam(i, err)
		}
	}
	return nil
}
