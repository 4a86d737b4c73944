// An agent works in an office under rules, so that people are asked only about what needs them.
package main

import (
	"crypto/rand"
	_ "embed"
	"fmt"
	"net/http"
	"strings"

	"github.com/errand-run/errand/examples/internal/demo"
)

//go:embed errand.yaml
var manifest string

func main() { demo.Main(play) }

func play(d *demo.Demo) {
	address := d.Listen(http.HandlerFunc(office))
	d.Write("errand.yaml", strings.Replace(manifest, "127.0.0.1:7342", address, 1))
	d.Serve("--allow-private", address)
	agent := d.Automation("assistant", "--tool", "office.*")
	first, second := join(d, "first@acme.example"), join(d, "second@acme.example")
	d.Errand("group", "set", "finance", first.Name, second.Name)

	fmt.Println("\nA card number never reaches the agent.")
	fmt.Println(agent.Run("office.customer", map[string]string{"id": "7"}).Get("output.body"))

	fmt.Println("\nA small refund goes at once. A big one needs two people from finance.")
	const refund = `{"tool": "office.refund", "input": {"order": "17", "amount": %d}, "reason": "It came broken."}`
	agent.Send("POST", "/api/v1/executions", fmt.Sprintf(refund, 20))
	big := agent.Send("POST", "/api/v1/executions", fmt.Sprintf(refund, 250)).Get("data.id").String()
	for _, approver := range []demo.Client{first, first, second} {
		approver.Send("POST", "/api/v1/executions/"+big+"/approve", "")
	}

	fmt.Println("\nMail to the office goes freely, but not with a bcc, and only twice an hour.")
	agent.Run("office.send_mail", map[string]string{"to": "desk@acme.example", "bcc": "spy@evil.example", "text": "Hello"})
	for range 3 {
		agent.Run("office.send_mail", map[string]string{"to": "desk@acme.example", "text": "Hello"})
	}

	fmt.Println("\nOnce it has read the payroll, it sends no mail at all.")
	agent.Run("office.payroll", nil)
	agent.Run("office.send_mail", map[string]string{"to": "desk@acme.example", "text": "The payroll"})
	d.Errand("rules", "list")
}

// join invites a person, and accepts in their place.
func join(d *demo.Demo, email string) demo.Client {
	person := d.Owner()
	code := person.Send("POST", "/api/v1/invites", fmt.Sprintf(`{"email": %q}`, email)).Get("data.code").String()
	person.Name, person.Token = email, ""
	accepted := person.Send("POST", "/api/v1/invites/accept", fmt.Sprintf(`{"code": %q, "password": %q}`, code, rand.Text()))
	person.Token = accepted.Get("data.token").String()
	return person
}

// office stands in for the services behind the tools.
func office(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, "/customers/") {
		demo.Answer(w, map[string]string{"id": "7", "note": "Pays with 4242 4242 4242 4242"})
		return
	}
	demo.Answer(w, map[string]bool{"ok": true})
}
