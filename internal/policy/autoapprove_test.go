package policy

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/tool"
)

func TestAutoApproveComparesNumbersByTheirExactValue(t *testing.T) {
	lists := tool.AutoApprove{"amount": jsontext.Value(`[5, 2.50, 9007199254740993]`)}
	for amount, want := range map[string]bool{
		`5`: true, `5.0`: true, `0.5e1`: true, `2.5`: true, `[5.00, 2.5]`: true, `9007199254740993`: true,
		`50`: false, `-5`: false, `"5"`: false, `5.0000000000000000001`: false, `9007199254740992`: false,
		`5e99999999999`: false,
	} {
		if got := amongValues(lists, jsontext.Value(`{"amount":`+amount+`}`)); got != want {
			t.Errorf("the amount %s is allowed: %v, want %v", amount, got, want)
		}
	}
}
