package rules

import "testing"

func TestAnAgentGainsNothingByItsName(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.courier(`  gate: {method: POST, url: "{base}/gate", requiresApproval: true}
rules:
  - {name: trusted, tools: [courier.gate], when: 'caller.name == "support"', then: allow}
  - {name: only, tools: [courier.payroll], when: 'caller.name != "support"', then: deny}
  - {name: not-it, tools: [courier.send], when: 'caller.name == "support"', then: deny}`)
	member := w.join("lee", "member")
	genuine, namesake := automation(w.Client, "support"), automation(member, "support")

	wouldBe(genuine, "allow", "courier.gate", nil)
	wouldBe(genuine, "allow", "courier.payroll", nil)
	waits(namesake.Run("courier.gate", nil))
	namesake.Run("courier.payroll", nil).Want(403, "error.code", "DENIED_BY_RULE")
	namesake.Run("courier.send", nil).Want(403, "error.code", "DENIED_BY_RULE")
	ran(automation(member, "other").Run("courier.send", nil))
}
