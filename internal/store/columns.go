package store

import (
	"reflect"
	"strings"
)

// columns names the fields of Row that have a db tag, each after prefix.
// Queries always name their columns, so that a node keeps working when a newer release adds one.
func columns[Row any](prefix string) string {
	var names []string
	for field := range reflect.TypeFor[Row]().Fields() {
		if name := field.Tag.Get("db"); name != "" {
			names = append(names, prefix+name)
		}
	}
	return strings.Join(names, ", ")
}

// selectFrom begins a query for whole rows of a table.
func selectFrom[Row any](table string) string {
	return "SELECT " + columns[Row]("") + " FROM " + table + " "
}
