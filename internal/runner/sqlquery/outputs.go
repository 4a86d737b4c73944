package sqlquery

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// OutputSchema describes what the tool of that name gives. It is no part of the tool's definition, whose revision
// would change with it.
func OutputSchema(name string) jsontext.Value {
	const (
		text, note = `{"type":"string"}`, `{"type":["string","null"]}`
		flag       = `{"type":"boolean"}`
	)
	texts := listOf(text)
	switch name {
	case listTool:
		tables := listOf(objectOf("schema", text, "name", text, "type", text, "comment", note))
		return jsontext.Value(objectOf("dialect", text, "tables", tables, "truncated", flag))
	case describeTool:
		columns := listOf(objectOf("name", text, "type", text, "nullable", flag, "default", note, "comment", note))
		references := objectOf("schema", text, "table", text, "columns", texts)
		return jsontext.Value(objectOf("schema", text, "name", text, "type", text, "comment", note, "columns", columns,
			"primaryKey", texts, "uniqueKeys", listOf(texts),
			"foreignKeys", listOf(objectOf("columns", texts, "references", references)), "truncated", flag))
	}
	return jsontext.Value(objectOf("columns", listOf(objectOf("name", text, "type", text)),
		"rows", listOf(`{"type":"object"}`), "rowCount", `{"type":"integer"}`, "truncated", flag))
}

func listOf(item string) string { return `{"type":"array","items":` + item + `}` }

// objectOf takes each member's name, and then its schema.
func objectOf(pairs ...string) string {
	var names, members []string
	for i := 0; i < len(pairs); i += 2 {
		name := `"` + pairs[i] + `"`
		names, members = append(names, name), append(members, name+":"+pairs[i+1])
	}
	return `{"type":"object","properties":{` + strings.Join(members, ",") + `},` +
		`"required":[` + strings.Join(names, ",") + `]}`
}
