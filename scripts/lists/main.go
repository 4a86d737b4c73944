// Lists writes the pages of docs/lists from the code. Run it with `go run ./scripts/lists`.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/errand-run/errand/internal/catalog"
	"github.com/errand-run/errand/internal/testserver/checkout"
)

func main() {
	pages, err := generate()
	for name, text := range pages {
		err = errors.Join(err, os.WriteFile(filepath.Join(checkout.Root(), name), []byte(text), 0o644))
	}
	if err != nil {
		log.Fatal(err)
	}
}

// generate gives the text of each page by its path.
func generate() (map[string]string, error) {
	connectors, err := catalog.New("", nil)
	if err != nil {
		return nil, err
	}
	keys, err := keysPage()
	if err != nil {
		return nil, err
	}
	return map[string]string{
		"docs/lists/commands.md": commandsPage(),
		"docs/lists/keys.md":     keys,
		"docs/lists/routes.md":   routesPage(),
		"docs/lists/actions.md":  actionsPage(connectors),
		"docs/lists/hosted.md":   hostedPage(connectors),
	}, nil
}
