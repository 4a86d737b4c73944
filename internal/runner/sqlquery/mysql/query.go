package mysql

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/runner/sqlquery/engine"
	"github.com/errand-run/errand/internal/runner/sqlquery/statement"
	"github.com/errand-run/errand/internal/tool"
)

// conn is a place in the pool. It takes a new session whenever the old one could affect a statement.
type conn struct{ session *session }

// Clean reports whether the last transaction was rolled back and left nothing behind.
func (c *conn) Clean() bool { return !c.session.running }

// Close ends the session, and any statement that it is running.
func (c *conn) Close() { c.session.close() }

func (c *conn) renew(ctx context.Context) error {
	c.session.close()
	c.session.id, c.session.running = "", true
	renewed, err := openSession(ctx, c.session.server)
	if err == nil {
		c.session = renewed
	}
	return err
}

func (c *conn) fetch(ctx context.Context, asked request) (*fetched, error) {
	if c.session.running {
		if err := c.renew(ctx); err != nil {
			return nil, err
		}
	}
	return c.session.fetch(ctx, asked)
}

// Query runs one statement.
func (c *conn) Query(ctx context.Context, query engine.Query) (jsontext.Value, error) {
	checked, err := statement.Check(c.session.dialect, query.SQL)
	if err != nil {
		return nil, engine.Failure(err)
	}
	if c.session.mariaDB && len(query.Params) == len(checked.Parameters) {
		dialect := c.session.dialect
		if query.Params, err = c.exactDecimals(ctx, query); err != nil {
			return nil, err
		}
		if c.session.dialect != dialect { // a new session reads the statement differently
			return c.Query(ctx, query)
		}
	}
	asked, err := bind(checked, query)
	if err != nil {
		return nil, err
	}
	if query.Explain {
		asked.sql = "EXPLAIN " + asked.sql
	}
	// The driver cannot reset a session, so a statement that touches its variables gets one to itself.
	if checked.UsesSession {
		defer func() { c.session.running = true }()
		if dialect := c.session.dialect; c.session.used {
			if err := c.renew(ctx); err != nil {
				return nil, err
			}
			if c.session.dialect != dialect {
				return c.Query(ctx, query)
			}
		}
	}
	result, err := c.fetch(ctx, asked)
	for asked.convertMisreadTimes(result, err) {
		result, err = c.fetch(ctx, asked)
	}
	if err != nil {
		return nil, err
	}
	if query.Explain {
		return result.json(query.Memory)
	}
	if c.session.mariaDB {
		if err := c.markJSON(ctx, asked, result); err != nil {
			return nil, err
		}
	}
	if err := c.mendBits(ctx, asked, result); err != nil {
		return nil, err
	}
	return result.json(query.Memory)
}

// markJSON finds the JSON among MariaDB's text columns, which look alike to the driver.
// It asks, without running the statement, whether the server would embed or quote each one.
func (c *conn) markJSON(ctx context.Context, asked request, result *fetched) error {
	var probes []string
	var candidates []int
	for i := range result.columns {
		if result.mayBeJSON(i) {
			candidates, probes = append(candidates, i), append(probes, fmt.Sprintf("COALESCE(c%d, JSON_OBJECT())", i))
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	answer, err := c.fetch(ctx, result.probe(asked, "SELECT JSON_ARRAY("+strings.Join(probes, ",")+") FROM (SELECT 1) errand_row LEFT JOIN errand_result ON FALSE"))
	if tool.HasCode(err, tool.CodeQuery) {
		return nil // not every SELECT may stand in a WITH; its text stays text
	} else if err != nil {
		return err
	}
	var embedded []jsontext.Value
	if len(answer.rows) == 1 {
		text, _ := answer.rows[0][0].([]byte)
		_ = json.Unmarshal(text, &embedded)
	}
	for i, value := range embedded[:min(len(embedded), len(candidates))] {
		if value.Kind() == '{' {
			result.columns[candidates[i]].Type = "json"
		}
	}
	return nil
}

// probe is a question about the statement that gave f, which it names errand_result, with the columns c0, c1 and so on.
func (f *fetched) probe(asked request, question string) request {
	names := make([]string, len(f.columns))
	for i := range names {
		names[i] = fmt.Sprint("c", i)
	}
	asked.wantWarnings, asked.sql = false, fmt.Sprintf("WITH errand_result(%s) AS (%s) %s", strings.Join(names, ","), asked.sql, question)
	return asked
}

func (f *fetched) mayBeJSON(column int) bool {
	if typeName := f.columns[column].Type; typeName != "varchar" && !strings.HasSuffix(typeName, "text") {
		return false
	}
	found := false
	for _, row := range f.rows {
		if text, ok := row[column].([]byte); ok {
			if found = jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)); !found {
				break
			}
		}
	}
	return found
}
