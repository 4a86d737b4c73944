package rules

import "testing"

func TestApplyTellsOfACallerThatNoAutomationIsCalled(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	automation(w.Client, "agent")
	const rules = `rules: [{name: r, callers: [agent, Agent, admin, "bot-*", a@b.example], then: deny}]`
	w.apply(rules).Want(0, "no automation Agent yet").Lacks("no automation a", "no automation b")
	w.applyToWorkspace(rules).Want(0, "no automation Agent yet").Lacks("no automation a", "no automation b")
}
