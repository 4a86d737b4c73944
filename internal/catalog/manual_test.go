package catalog

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/errand-run/errand/internal/tool"
)

// manualRow is one row of a provider's table in the manual.
func manualRow(t *testing.T, connector, row string) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/connectors.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "\n| Connector | `"+connector+"` |\n")
	section, _, _ = strings.Cut(section, "\n\n")
	_, text, found := strings.Cut(section, "\n| "+row+" | ")
	if !found {
		t.Fatalf("the manual has no row %s for %s", row, connector)
	}
	text, _, _ = strings.Cut(text, " |")
	return text
}

func namesIn(text string) string {
	var names []string
	for _, match := range regexp.MustCompile("`(\\w+)`").FindAllStringSubmatch(text, -1) {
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

func TestTheManualListsEveryAction(t *testing.T) {
	catalog, _ := builtInCatalog()
	for _, name := range writtenNames(catalog) {
		for row, effect := range map[string]tool.Effect{"Reads": tool.EffectRead, "Writes": tool.EffectWrite} {
			equal(t, namesIn(manualRow(t, name, row)), actionNames(connectorNamed(t, name), func(def tool.Definition) bool { return def.Effect == effect }))
		}
	}
}
