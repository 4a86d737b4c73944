package httptools

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

// runCommands runs each line of an example as the owner.
func runCommands(c rig.Client, example string) (outputs []*rig.Output) {
	for line := range strings.Lines(example) {
		outputs = append(outputs, c.CLI(strings.Fields(line)[1:]...).Want(0))
	}
	return outputs
}

func TestTheManualOfAPITools(t *testing.T) {
	t.Parallel()
	upstream := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Date"], w.Header()["Content-Length"] = nil, nil
		answer(w, http.StatusCreated, "application/json", `{"id":9007199254740993}`)
	})
	page := rig.Examples(t, "docs/api-tools.md", "https://api.shop.example", upstream.URL, "api.shop.example", "127.0.0.1")
	s := rig.Dev(t, rig.Options{Files: page, Env: []string{"SHOP_KEY=" + secret}, Args: rig.AllowLoopback()})

	runCommands(s.Client, page["command"])
	got := upstream.only(t)
	equal(t, got.Method+" "+got.RequestURI+"\n\n"+got.body+"\n", page["request"])
	equal(t, got.Header.Get("Authorization"), "Bearer "+secret)

	for _, c := range [][3]string{
		{"subscribe", `{"email":"a+b@example.test"}`, "email=a%2Bb%40example.test&list=news&list=offers"},
		{"set_title", `{"lang":"en","title":"Tea & cake"}`, `<title lang="en">Tea &amp; cake</title>`},
		{"log_line", `{"line":"Packed"}`, "eu: Packed\n"},
		{"update_order", `{"changes":{"source":"other","paid":true}}`, `{"source":"errand","paid":true}`},
	} {
		s.Run("shop."+c[0], c[1]).Want(200, "data.output", rig.JSON(page["output"]).Text("@this"))
		equal(t, upstream.only(t).body, c[2])
	}

	s.Run("shop.upload_photo", `{"caption":"Tea","name":"ü \"1\".png","content":"AP8="}`).Want(200, "data.status", "succeeded")
	form := formOf(upstream.only(t))
	file, header, err := form.FormFile("photo")
	if err != nil {
		t.Fatal(err)
	}
	content, _ := io.ReadAll(file)
	equal(t, [4]string{form.FormValue("caption"), header.Filename, header.Header.Get("Content-Type"), string(content)}, [4]string{"Tea", `ü "1".png`, "image/png", "\x00\xff"})
}

func helpdesk(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Header.Get("X-Api-Key") != secret:
		answer(w, http.StatusUnauthorized, "application/json", `{}`)
	case r.FormValue("after") == "old":
		answer(w, http.StatusGone, "application/json", `{"error":{"code":"cursor_expired","message":"Start again."}}`)
	default:
		answer(w, http.StatusOK, "application/json", `{"email":"ana@example.test","meta":{"next":"p2"}}`)
	}
}

func TestTheManualOfConnectorFiles(t *testing.T) {
	t.Parallel()
	upstream := serve(t, helpdesk)
	page := rig.Examples(t, "docs/connector-files.md", "https://api.helpdesk.example", upstream.URL)
	s := rig.Dev(t, rig.Options{Files: page, Env: []string{"HELPDESK_KEY=" + secret}, Args: rig.AllowLoopback("--connectors", "connectors")})
	last := func() received {
		requests := upstream.taken()
		return requests[len(requests)-1]
	}

	s.Get("/api/v1/connectors").Want(200, `data.#(name=="helpdesk").title`, "Helpdesk", `data.#(name=="slack").title`, "Slack")
	s.Run("desk.list_tickets", `{"tags":["a b","c"]}`).Want(200, "data.status", "succeeded", "data.output.nextCursor", "p2")
	equal(t, last().RequestURI, "/v1/tickets?tags=a%20b,c&per_page=20")
	s.Run("desk.list_tickets", `{"cursor":"old"}`).Want(200, "data.status", "failed", "data.error.code", "cursor_expired", "data.error.message", "cursor_expired: Start again.")
	s.Run("desk.open_ticket", `{"priority":"soon"}`).Want(400, "error.details.#", 2)

	id := s.Run("desk.open_ticket", `{"subject":"No tea"}`).Want(202, "data.status", "pending_approval").Text("data.id")
	s.Post("/api/v1/executions/"+id+"/approve", "{}").Want(200, "data.status", "succeeded")
	got := last()
	equal(t, got.Header.Get("Idempotency-Key")+got.body, id+`{"subject":"No tea"}`)
	s.Stop()

	const file = "connectors/helpdesk.yaml"
	s.Write(rig.Files{file: strings.Replace(page[file], "paging:", "pagin:", 1)})
	broken := rig.Command{Args: []string{"dev", "--listen", "127.0.0.1:0", "--connectors", "connectors"}, Dir: s.Dir}.Run(t)
	equal(t, broken.Code > 0 && strings.Contains(broken.Stderr, "helpdesk.yaml:22: actions.list_tickets.pagin: unknown key; did you mean paging?"), true)

	s.Options.Args = rig.AllowLoopback()
	s.Write(rig.Files{"errand.yaml": "project: other\n"})
	s.Start()
	s.Post("/api/v1/connectors/instances/desk/tools/list_tickets/execute", `{"input":{}}`).Want(400, "error.code", "CONNECTOR_ERROR").Mentions("error.message", "helpdesk")
	s.NoLeak("canary")
}
