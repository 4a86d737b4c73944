// One function reads an order, refunds it once a person approves, and mails the receipt.
package main

import (
	"crypto/rand"
	_ "embed"
	"fmt"
	"strings"

	"github.com/errand-run/errand/examples/internal/demo"
)

var (
	//go:embed errand.yaml
	manifest string
	//go:embed refund.js
	function string
)

func main() { demo.Main(play) }

func play(d *demo.Demo) {
	address := d.Listen(services())
	d.Write("errand.yaml", strings.Replace(manifest, "127.0.0.1:7341", address, 1))
	d.Write("refund.js", function)
	d.Write(".env", "SHOP_KEY="+rand.Text()+"\n")
	d.Serve("--allow-private", address)

	agent := d.Automation("agent", "--tool", "shop.refund_order")
	call := agent.Run("shop.refund_order", map[string]string{"order": "17"})
	id := call.Get("id").String()

	fmt.Println("\nThe function waits on disk for its refund. A person approves that, and it goes on.")
	d.Errand("approve", call.Get("waitsFor").String())
	agent.Send("GET", "/api/v1/executions/"+id+"?wait=30", "")

	fmt.Println("\nEach of its calls has a record of its own.")
	d.Errand("logs", "--parent", id)
}
