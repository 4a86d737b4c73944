package code

import (
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestAScriptIsReadAsAModelMeantIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	const text = "result.content.0.text"
	for code, want := range map[string]string{
		`return (await tools.call("shop.get", {id: 7})).body.id`: `"7"`,
		`return Map.groupBy([1, 2, 3], (n) => n % 2)`:            `{"0":[2],"1":[1,3]}`,
		`return {ids: new Set([1, 1, 2])}`:                       `{"ids":[1,2]}`,
		`return new Map([[{id: 1}, "a"], [{id: 2}, "b"]])`:       `[[{"id":1},"a"],[{"id":2},"b"]]`,
		"\n```js\r\nreturn 1\r\n```\n":                           `1`,
	} {
		callMCP(w.Client, "run_code", rig.Object{"code": code}).Want(200, text, want)
	}
	callMCP(w.Client, "run_code", rig.Object{"code": "```\nnull.a\n```"}).Mentions(text, "at line 2: null.a")
	script(w.Client, `await tools.call("shop.post", {id: ["forbidden"]})`).Want(200, "data.status", "failed")
	w.wantSent(map[string]int{"forbidden": 0})
}

func TestDenyingCodeThatWroteDoesNotSayThatNothingWasSent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	outer, _ := waiting(w.Run("shop.flow", steps(`["shop.post"], ["shop.gated"]`)))
	w.CLI("deny", outer).Want(0, "Denied, and its status is unknown", "try again. It was stopped")
}
