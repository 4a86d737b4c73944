package rules

import (
	"path"
	"testing"
)

// Many services read a number in text only as far as its digits go, and would take 2000e-2 for 2000.
func TestANumberIsSentAndShownAsItWasJudged(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.courier(`  form: {method: POST, url: "{base}/pay/{n}", form: {n: "{n}"}, inputs: {n: {type: number}}}
  text: {method: POST, url: "{base}/text", text: "{n}", inputs: {n: {type: number}}}
  xml: {method: POST, url: "{base}/xml", xml: "<n>{n}</n>", inputs: {n: {type: number}}}
  parts: {method: POST, url: "{base}/parts", multipart: {n: "{n}"}, inputs: {n: {type: number}}}
  json: {method: POST, url: "{base}/json", json: {n: "{n}", note: "for {n}"}, inputs: {n: {type: number}}}
rules:
  - {name: large, tools: [courier.form], when: input.n > 20, then: ask}`)
	for name, sent := range map[string]string{
		"form": "/pay/20 n=20", "text": "/text 20", "xml": "<n>20</n>", "parts": "\r\n20\r\n",
		"json": `{"n":2000e-2,"note":"for 20"}`,
	} {
		ran(w.Run("courier."+name, `{"n":2000e-2}`))
		w.wantSent(sent, 1)
	}
	w.wantSent("2000e-2", 1)

	admin := w.join("ana", "admin")
	id := path.Base(waits(w.Run("courier.form", `{"n":0.0000025e12}`)))
	admin.CLI("approvals").Want(0, `"n": 2500000`)
	w.Visitor().Open(w.URL+"/approvals/"+id).Follow().
		Submit("Password", "email", "ana@acme.example", "password", password).Follow().
		Shows(200, `<code class="words">2500000</code>`).Lacks("0.0000025")
}
