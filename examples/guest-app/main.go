// An application's users each connect their own account, and decide what its assistant may do there.
package main

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/errand-run/errand/examples/internal/demo"
)

//go:embed connectors/notes.yaml
var connector string

const connections = "/api/v1/connectors/instances"

func main() { demo.Main(play) }

func play(d *demo.Demo) {
	address := d.Listen(notesService())
	demo.Check(os.Mkdir(filepath.Join(d.Dir, "connectors"), 0o700))
	d.Write("connectors/notes.yaml", strings.Replace(connector, "127.0.0.1:7341", address, 1))
	d.Write("errand.yaml", "project: app\n")
	d.Serve("--connectors", "connectors", "--allow-private", address)

	app := d.Automation("app", "--guests")
	assistant := d.Automation("assistant", "--tool", "notes.*")
	first, second := signUp(app, "user-1"), signUp(app, "user-2")

	fmt.Println("\nOne name leads each user to their own account.")
	showNotes(first)
	showNotes(second)

	fmt.Println("\nOnly user-1 lets the assistant add notes.")
	first.Send("POST", connections+"/notes/consents", `{"automation": "assistant", "tool": "add_note"}`)
	note := map[string]string{"text": "Water the plants"}
	assistant.User = "user-2"
	assistant.Run("notes.add_note", note)
	assistant.User = "user-1"
	waiting := "/api/v1/executions/" + assistant.Run("notes.add_note", note).Get("id").String()

	fmt.Println("\nThe write waits, and only user-1 can approve it.")
	second.Send("POST", waiting+"/approve", "")
	first.Send("POST", waiting+"/approve", "")
	showNotes(first)

	fmt.Println("\nWhen user-2 leaves, their connection and token go too.")
	app.Send("DELETE", "/api/v1/guests/user-2", "")
	second.Run("notes.list_notes", nil)
}

// signUp has the application's server make a token for a user, with which their browser connects their account.
func signUp(app demo.Client, user string) demo.Client {
	guest := app
	guest.Name, guest.Token = user, app.Send("POST", "/api/v1/guests/"+user+"/tokens", "").Get("data.token").String()
	guest.Send("POST", connections, fmt.Sprintf(`{"name": "notes", "connector": "notes", "credentials": {"token": "key-of-%s"}}`, user))
	return guest
}

func showNotes(guest demo.Client) {
	fmt.Printf("  %s reads %s\n", guest.Name, guest.Run("notes.list_notes", nil).Get("output.notes"))
}
