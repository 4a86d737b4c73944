package rules

import "testing"

func TestALoopOverAnObjectReadsNoneOfItsValues(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.courier(`  tag: {method: POST, url: "{base}/tag", json: "{v}", inputs: {v: {type: json}}, requiresApproval: true}
rules:
  - {name: items, tools: [courier.tag], when: 'input.v.all(t, t in ["a", {"b": 1}])', then: allow}
  - {name: cells, tools: [courier.tag], when: 'input.v.all(row, row.all(c, c == "c"))', then: allow}`)
	for _, input := range []string{`{"v":["a",{"b":1}]}`, `{"v":[["c"],["c"]]}`} {
		ran(w.Run("courier.tag", input))
	}
	for _, input := range []string{`{"v":{"a":"unread"}}`, `{"v":[{"c":"unread"}]}`} {
		waits(w.Run("courier.tag", input))
	}
}
