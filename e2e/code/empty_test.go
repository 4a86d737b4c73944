package code

import (
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestAScriptsEmptyAmountDoesNotBecomeAFullRefund(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	w.CLI("apply", "--publish", rig.Folder(t, rig.Files{"errand.yaml": `
project: till
secrets: {key: {env: SHOP_KEY}}
connections:
  pay:
    connector: stripe
    approval: never
    settings: {baseUrl: "` + w.service.URL + `"}
    credentials: {token: "{key}"}
`})).Want(0)
	refund := func(amount string) *rig.Response {
		return script(w.Client, `await tools.call("pay.create_refund", {payment_intent: "pi_1", amount: `+amount+`})`)
	}
	for _, amount := range []string{`""`, `"null"`} {
		refund(amount).Want(200, "data.status", "failed").Mentions("data.error.message", "amount: must be an integer")
	}
	w.wantSent(map[string]int{"refunds": 0})
	refund(`"250"`).Want(200, "data.status", "succeeded")
	w.wantSent(map[string]int{"refunds": 1})
}
