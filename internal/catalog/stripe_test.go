//go:build long

package catalog

import (
	"testing"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/testserver"
)

func TestStripeMock(t *testing.T) {
	origin := testserver.StripeMock(t)
	w := startWalk(t, "stripe", origin, "sk_test_123", "acct_")
	eachAction(t, "stripe", func(_ *standIn, entry *actionEntry, least, fullest rawjson.Object) {
		w.do(entry.Name, string(least.JSON()), "object", "as $kind")
		w.do(entry.Name, string(fullest.JSON()), "object", "$kind")
	})
	w.do("create_refund", `{"payment_intent":"pi_1","amount":1050}`, "amount", "1050")

	w.open("stripe", origin, `{"token":"wrong"}`)
	w.fails("get_balance", `{}`, "invalid_request_error: ")
}
