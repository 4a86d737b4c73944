package catalog

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/errand-run/errand/internal/tool"
)

// notEmulated gives the actions of a connector that the manual says were not run against its emulator.
func notEmulated(t *testing.T, connector string) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/connectors.md")
	if err != nil {
		t.Fatal(err)
	}
	_, row, found := strings.Cut(string(page), "\n| `"+connector+"` | ")
	if !found {
		t.Fatalf("the manual's table of emulators lacks %s", connector)
	}
	row, _, _ = strings.Cut(row, "\n")
	var names []string
	for _, match := range regexp.MustCompile("`(\\w+)`").FindAllStringSubmatch(row, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func actionNames(connector *tool.Connector, chosen func(tool.Definition) bool) string {
	var names []string
	for _, def := range connector.Tools {
		if chosen(def) {
			names = append(names, def.Name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}
