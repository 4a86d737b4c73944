package main

import (
	"fmt"

	"github.com/errand-run/errand/internal/rawjson"
)

// scripts sets one script against the separate calls that it stands for.
func scripts() []workload {
	const reads = 50
	code := fmt.Sprintf(`const all = await Promise.all(Array.from({length: %d}, () => tools.call(%q, %s)));
		return all.every((reply) => reply.body.marker) && all[0].body.marker`,
		reads, smallDocument.tool, smallDocument.input)
	inOneScript := func(e *errand) operation { return e.lab.repeatable(e.script(code, smallDocument.holds...)) }
	oneByOne := func(e *errand) operation {
		return func() (err error) {
			for i := 0; i < reads && err == nil; i++ {
				_, err = e.lab.send(e.native(smallDocument))
			}
			return err
		}
	}
	return []workload{
		compare("script", "A script that makes 50 reads", aim{2, 4}, smallDocument,
			alone("Errand", inOneScript), alone("itself, call by call", oneByOne)),
		{label{"join", "Bytes for a join of 5,000 rows in a script, as % of separate calls'"}, targetsSuite, measureJoin},
	}
}

func (e *errand) script(code string, holds ...string) call {
	body := `{"code":` + string(rawjson.Quote(code)) + `}`
	return call{url: e.url("/api/v1/scripts"), body: body, holds: append([]string{succeeded}, holds...)}.as(e.automation)
}

// alone is one agent, which takes one step after another.
func alone(name string, steps func(*errand) operation) entrant {
	return func(l *lab, _ task) (contender, error) {
		e, err := l.startErrand(setup{})
		if err != nil {
			return contender{}, err
		}
		e.name = name
		return contender{server: e.server, steps: steps(e), connections: 1}, nil
	}
}

// measureJoin counts the bodies that an agent sends and gets.
func measureJoin(l *lab, named label) error {
	e, err := l.startErrand(setup{})
	if err != nil {
		return err
	}
	// A query gives at most 1,000 rows.
	const page = "SELECT * FROM users ORDER BY id LIMIT 1000 OFFSET "
	requests := []call{e.script(fmt.Sprintf(`const page = (n) => tools.call("warehouse.query", {query: %q + n * 1000});
		const [{body}, ...pages] = await Promise.all([tools.call(%q, %s), ...[0, 1, 2, 3, 4].map(page)]);
		const items = new Map(body.channels.map((item) => [item.id, item.name]));
		const users = pages.flatMap(({rows}) => rows).filter((user) => items.has(user.id));
		return users.slice(0, 10).map((user) => [user.email, items.get(user.id)])`,
		page, largeDocument.tool, largeDocument.input), `"item-10"`), e.native(largeDocument)}
	for n := range 5 {
		input := fmt.Sprintf(`{"query":"%s%d"}`, page, n*1000)
		requests = append(requests,
			e.native(task{tool: "warehouse.query", input: input, holds: []string{`"rowCount":1000`}}))
	}
	var ofScript, separate int
	for i, request := range requests {
		reply, err := l.send(request)
		if err != nil {
			return err
		} else if i == 0 {
			ofScript = len(request.body) + len(reply)
		} else {
			separate += len(request.body) + len(reply)
		}
	}
	share := 100 * float64(ofScript) / float64(separate)
	l.report.Footprint = append(l.report.Footprint, figure{Title: named.Title, Errand: share, Limit: 2})
	return nil
}
