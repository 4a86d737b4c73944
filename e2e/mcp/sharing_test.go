package mcp_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

// Each guest has a connection of their own beside the team's, so no two see the same set of tools.
func TestAGuestsSearchDoesNotIndexTheTeamsToolsAgain(t *testing.T) {
	t.Parallel()
	tools := make([]remoteTool, 1000)
	for i := range tools {
		var words []string
		for j := range 60 {
			words = append(words, fmt.Sprint("word", (i*31+j*17)%5000))
		}
		tools[i] = remoteTool{fmt.Sprint("tool", i), fmt.Sprintf(`"description":%q,`, strings.Join(words, " ")) + anyInput, echoed}
	}
	far := startRemote(t, tools...)
	s := rig.Serve(t, rig.Options{Args: rig.AllowLoopback()})
	connect(s.Client, "team", far.URL, "writes")
	s.Do("PUT", "/api/v1/connectors/slack", rig.Object{"settings": rig.Object{"baseUrl": far.URL}}).Want(200)
	app := s.As(s.Post("/api/v1/tokens", rig.Object{"automation": "app", "guests": true, "tools": []string{"team.*"}}).Want(201).Text("data.token"))
	var guests []rig.Client
	for i := range 11 {
		app.Post(fmt.Sprintf("/api/v1/guests/u%d/tokens", i), nil).Want(201)
		guest := app.With("Errand-User", fmt.Sprint("u", i))
		guest.Post("/api/v1/connectors/instances", rig.Object{"name": "chat", "connector": "slack", "scope": "personal"}).Want(201)
		guests = append(guests, guest)
	}
	allocatedAfter := func(searchers []rig.Client) float64 {
		for _, guest := range searchers {
			guest.Get("/api/v1/tools?q=tool7").Want(200, "data.0.name", "team.tool7")
		}
		const metric = "\ngo_memstats_alloc_bytes_total "
		_, rest, _ := strings.Cut(string(s.Get("/metrics").Want(200).JSON), metric)
		line, _, _ := strings.Cut(rest, "\n")
		total, err := strconv.ParseFloat(line, 64)
		rig.Must(t, err)
		return total
	}
	before := allocatedAfter(guests[:1])
	if each := (allocatedAfter(guests[1:]) - before) / 10; each > 400<<10 {
		t.Errorf("each guest's first search allocated %.0f KiB", each/1024)
	}
}
