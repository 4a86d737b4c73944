// Package search_test measures how often search finds the right tool, through the real binary.
package search_test

import (
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// nowhere is the address of every connection. Nothing is sent, since none has credentials.
const nowhere = "http://127.0.0.1:1"

// withCatalog serves one connection to each written service. Their names say nothing of the service.
func withCatalog(t *testing.T, options rig.Options) (s *rig.Server, connectorOf map[string]string) {
	options.Args = rig.AllowLoopback("--rate-limit", "100000")
	s, connectorOf = rig.Serve(t, options), map[string]string{}
	for i, connector := range s.Get("/api/v1/connectors?limit=1000").Strings(`data.#(kind=="service")#.name`) {
		name := "c" + strings.Repeat("x", i+1)
		connectorOf[name] = connector
		s.Post("/api/v1/connectors/instances", rig.Object{
			"name": name, "connector": connector, "scope": "team", "settings": rig.Object{"baseUrl": nowhere},
		}).Want(201)
	}
	return s, connectorOf
}

// score counts the requests whose right tool comes first, and among the first five.
type score struct{ first, amongFive int }

// measure scores the 100 requests that search was tuned on, and the 100 that are held out. It names only the former's misses.
func measure(t *testing.T, s *rig.Server, connectorOf map[string]string) (tuned, heldOut score) {
	text, err := os.ReadFile("testdata/requests.txt")
	if err != nil {
		t.Fatal(err)
	}
	names := func(query string) []string {
		found := s.Get("/api/v1/tools?" + query).Want(200).Strings("data.#.name")
		for i, name := range found {
			if owner, action, _ := strings.Cut(name, "."); connectorOf[owner] != "" {
				found[i] = connectorOf[owner] + "." + action
			}
		}
		return found
	}
	lines := slices.DeleteFunc(strings.Split(strings.TrimSpace(string(text)), "\n"), func(line string) bool { return line[0] == '#' })
	if len(lines) != 200 {
		t.Fatalf("there are %d requests", len(lines))
	}
	for i, line := range lines {
		request, labels, _ := strings.Cut(strings.TrimSpace(line), " | ")
		found := names("limit=5&q=" + url.QueryEscape(request))
		place := slices.IndexFunc(found, func(name string) bool { return slices.Contains(strings.Fields(labels), name) })
		half := []*score{&tuned, &heldOut}[i%2]
		if place >= 0 {
			half.amongFive++
		}
		if place == 0 {
			half.first++
		} else if half == &tuned {
			t.Logf("%s: place %d in %v", request, place+1, found)
		}
	}
	t.Logf("of 100 each: tuned on %+v, held out %+v", tuned, heldOut)
	return tuned, heldOut
}

func TestPlainRequestsFindTheirTools(t *testing.T) {
	t.Parallel()
	s, connectorOf := withCatalog(t, rig.Options{})
	if _, heldOut := measure(t, s, connectorOf); heldOut.first < 65 || heldOut.amongFive < 90 {
		t.Errorf("of the 100 held-out requests: %+v", heldOut)
	}
	for _, name := range s.Get("/api/v1/tools?q=gmail&limit=10").Want(200, "data.#", 10).Strings("data.#.name") {
		if owner, _, _ := strings.Cut(name, "."); connectorOf[owner] != "gmail" {
			t.Errorf("gmail finds %s of %s", name, connectorOf[owner])
		}
	}
}
