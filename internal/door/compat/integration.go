package compat

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
)

// integrationInputs gives our names to the inputs that Voiceflow's exports or documentation name otherwise.
// An input that is given under both names is left as it is, for the action's schema to refuse.
func integrationInputs(provider, action string, inputs jsontext.Value) jsontext.Value {
	if provider != "zendesk" && provider != "google_sheets" {
		return inputs
	}
	given, err := rawjson.ParseObject(inputs)
	if err != nil {
		return inputs
	}
	if provider == "zendesk" {
		return renamed(given, "ticketID", "ticket_id", asInteger).JSON()
	}
	given = renamed(given, "spreadsheetURL", "spreadsheetId", spreadsheetID)
	switch strings.TrimPrefix(action, provider+"_") {
	case "add_sheet":
		given = renamed(given, "sheetName", "title", func(name jsontext.Value) jsontext.Value { return name })
	case "get_values", "append_rows", "update_values", "clear_values":
		given = withRange(given)
	}
	return given.JSON()
}

func renamed(given rawjson.Object, theirs, ours string, convert func(jsontext.Value) jsontext.Value) rawjson.Object {
	at := slices.IndexFunc(given, func(input rawjson.Member) bool { return input.Name == theirs })
	if at >= 0 && given.Get(ours) == nil {
		given[at] = rawjson.Member{Name: ours, Value: convert(given[at].Value)}
	}
	return given
}

// asInteger reads digits in a string, since Voiceflow's variables are text.
func asInteger(value jsontext.Value) jsontext.Value {
	digits := jsontext.Value(strings.TrimSpace(rawjson.Text(value)))
	if digits.IsValid() && strings.Trim(string(digits), "0123456789") == "" {
		return digits
	}
	return value
}

var spreadsheetAddress = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/spreadsheets/(?:u/\d+/)?d/([\w-]+)`)
})

func spreadsheetID(address jsontext.Value) jsontext.Value {
	if match := spreadsheetAddress().FindStringSubmatch(rawjson.Text(address)); match != nil {
		return rawjson.Quote(match[1])
	}
	return address
}

// withRange writes sheetName, and rowNumber if it is a number, as a range in A1 notation.
func withRange(given rawjson.Object) rawjson.Object {
	if given.Get("sheetName").Kind() != '"' || given.Get("range") != nil {
		return given
	}
	rows := ""
	if row := asInteger(given.Get("rowNumber")); row.Kind() == '0' {
		rows = "!" + string(row) + ":" + string(row)
		given = slices.DeleteFunc(given, func(input rawjson.Member) bool { return input.Name == "rowNumber" })
	}
	return renamed(given, "sheetName", "range", func(name jsontext.Value) jsontext.Value {
		return rawjson.Quote("'" + strings.ReplaceAll(rawjson.Text(name), "'", "''") + "'" + rows)
	})
}
