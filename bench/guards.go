package main

// guards sets Errand against itself, to show what rules, limits and a shared database cost.
func guards() []workload {
	const rules = 100
	write := writeNote("bench.write", 200)
	ruled, limited := setup{rules: rules, extraTools: rules}, setup{postgresStore: true, limited: true}
	return []workload{
		compare("rules", "API tool under 100 rules, 3 of which match", aim{0.9, 0.97}, smallDocument,
			errandWith("Errand", ruled, native), errandWith("itself with none", setup{extraTools: rules}, native)),
		compare("limit", "A keyed write under a limit, on PostgreSQL", aim{0.7, 0.9}, write,
			errandWith("Errand", limited, nativeWithKey), errandWith("itself with none", setup{postgresStore: true}, nativeWithKey)),
		compare("approval-stores", "Request and approve on PostgreSQL", aim{0.75, 0.9}, gatedNote,
			approving("Errand", setup{postgresStore: true}), approving("itself on SQLite", setup{})),
	}
}

func nativeWithKey(t task) func(*errand) call { return keyed(native(t)) }

func errandWith(name string, s setup, callOf func(task) func(*errand) call) entrant {
	return func(l *lab, t task) (contender, error) {
		e, err := l.startErrand(s)
		if err != nil {
			return contender{}, err
		}
		e.name = name
		return contender{server: e.server, call: callOf(t)(e)}, nil
	}
}

func approving(name string, s setup) entrant {
	return func(l *lab, _ task) (contender, error) {
		e, err := l.startErrand(s)
		if err != nil {
			return contender{}, err
		}
		e.name = name
		return contender{server: e.server, steps: e.askAndApprove, connections: l.Connections}, nil
	}
}
