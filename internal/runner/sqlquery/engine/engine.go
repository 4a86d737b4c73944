// Package engine holds what PostgreSQL, MySQL and SQLite share: the address of
// a server, a pool of connections, and the way rows and parameters look in JSON.
package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/tool"
)

// ServerTimeout ends a statement on the database if the request to cancel it gets lost.
const ServerTimeout = tool.ConnectionTimeout + time.Second

// Database runs statements, read-only and many at once.
type Database interface {
	// Query gives {columns, rows, rowCount, truncated}. A *tool.Error says why the statement was refused or failed.
	Query(ctx context.Context, query Query) (jsontext.Value, error)
	Close()
}

// Query is one statement, not yet checked.
type Query struct {
	SQL    string
	Params []jsontext.Value
	Memory *budget.Lease
	// Explain asks for the statement's plan, and leaves it unrun.
	Explain bool
	// Describes is set for Errand's own statements, which give names and no data.
	Describes bool
}

// Catalog is how an engine describes itself. The statements name their inputs as {name}; an empty input matches everything.
type Catalog struct {
	Dialect string
	// Account gives one row: name.
	Account string
	// Tables takes schema, table and search, and gives schema, name, type and comment; the default schema comes first.
	Tables string
	// Columns takes schema and table, and gives name, type, nullable (YES or NO), default and comment.
	Columns string
	// Keys takes schema and table, and gives a row for each column of each key, in order:
	// key, kind (primary, unique or foreign), column, toSchema, toTable and toColumn.
	Keys string
}

// Rows runs one of Errand's own statements and decodes what it gives.
func Rows[Row any](ctx context.Context, database Database, query Query) (rows []Row, truncated bool, err error) {
	query.Describes = true
	output, err := database.Query(ctx, query)
	if err != nil {
		return nil, false, err
	}
	var result struct {
		Rows      []Row `json:"rows"`
		Truncated bool  `json:"truncated"`
	}
	err = json.Unmarshal(output, &result)
	return result.Rows, result.Truncated, err
}

// UnreachedError is a failure to connect.
type UnreachedError struct{ Err error }

func (e *UnreachedError) Error() string { return e.Err.Error() }
func (e *UnreachedError) Unwrap() error { return e.Err }

// Failure is a statement that was refused, or that the engine could not run.
func Failure(reason error) *tool.Error { return tool.Errorf(tool.CodeQuery, "%s", reason) }

// ErrOwnStore refuses a connection to the database that Errand itself runs on.
var ErrOwnStore = &tool.Error{Code: tool.CodeConnector, Message: "This database is Errand's own store, which no connection may open. Keep other data in another database."}

// Privileged refuses a login that can do more than a read-only transaction can undo.
func Privileged(login, why, statements string) *tool.Error {
	return tool.Errorf(tool.CodeConnector,
		"The login %q %s, so a SELECT could do more than read. Set allowPrivileged: true in the connection's settings to accept that, or create a read-only login: %s",
		login, why, statements)
}

// LoginRefused reports credentials that the server turned down.
func LoginRefused(reason string) *tool.Error {
	return tool.Errorf(tool.CodeUnauthorized, "The database refused the login: %s. Check the user, password and database in the connection's url.", reason)
}

// CheckParamCount compares the parameters that a statement has with the values given.
func CheckParamCount(wanted, given int, marks string) error {
	if wanted == given {
		return nil
	}
	return Failure(fmt.Errorf("the statement has %d parameters, but params holds %d values; this database writes parameters as %s", wanted, given, marks))
}
