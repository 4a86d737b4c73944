package main

import (
	"strings"

	"github.com/errand-run/errand/internal/door/api"
)

func routesPage() string {
	p := newPage("Routes", "These are the routes of [the HTTP API](../api.md), each under `"+api.Prefix+"`. "+
		"A server's `"+api.Prefix+"/openapi.json` describes their bodies and answers.")
	var rows [][]string
	for _, route := range api.Routes() {
		rows = append(rows, []string{code(route.Method + " " + route.Path), prose(route.Summary), strings.Join(route.Query, ", ")})
	}
	p.table([]string{"Route", "Does", "Query"}, rows)
	return p.String()
}
