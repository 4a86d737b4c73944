package sqlquery_test

import (
	"strings"
	"testing"
)

func TestMariaDBTellsADecimalInAListFromItsNeighbour(t *testing.T) {
	t.Parallel()
	const first, absent = `"100000000000000000001"`, `"7"`
	client := newMariaDB(t, `CREATE TABLE t (n int, d decimal(40,18), s varchar(30));
		INSERT INTO t VALUES (1, 100000000000000000001, '100000000000000000001'),
			(2, 100000000000000000002, '0100000000000000000001'), (3, 5.000000000000000001, 'x')`).open(t)
	for sql, params := range map[string][]string{
		"SELECT n FROM t WHERE d IN (?, ?)":                                   {first, absent},
		"SELECT n FROM t WHERE d IN (?, ?, ?) ORDER BY n LIMIT 5":             {`"05"`, `"-1.5"`, first},
		"SELECT n FROM t WHERE n < 3 AND d NOT IN (?, ?)":                     {`"100000000000000000002"`, absent},
		"SELECT n FROM t WHERE d BETWEEN ? AND ?":                             {`"100000000000000000000"`, first},
		"SELECT n FROM t WHERE s IN (?, ?)":                                   {first, absent},
		"SELECT n FROM t WHERE s IN (?, ?) AND d IN (?, ?)":                   {first, absent, first, absent},
		"SELECT n FROM t WHERE (d, 'a') IN ((?, ?), (?, ?))":                  {first, `"a"`, absent, `"1"`},
		"WITH u AS (SELECT * FROM t WHERE d IN (?, ?)) SELECT n FROM u":       {first, absent},
		"SELECT n FROM (SELECT n, d IN (?, ?) AS hit FROM t) u WHERE hit":     {first, absent},
		"SELECT n FROM t WHERE n = 0 UNION SELECT n FROM t WHERE d IN (?, ?)": {first, absent},
	} {
		t.Log(sql)
		wantRows(t, client.query(sql, params...), `[{"n":1}]`)
	}
	many := strings.Split(strings.Repeat(`"100000000000000000009" `, 500)+first, " ")
	wantRows(t, client.query("SELECT n FROM t WHERE d IN (?"+strings.Repeat(",?", 500)+")", many...), `[{"n":1}]`)
}
