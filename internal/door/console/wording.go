package console

import (
	"cmp"
	"html/template"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

const noSuchOwner = "No connection or project of that name is open to you. It may have been removed."

// remedies replace each sentence of a message that holds their text. The services word their remedies
// for the command line and the API, and a person in the console has a page for them.
var remedies = [][2]string{
	{"`errand connect ", "Whoever manages the connection can connect an account on its page."},
	{"`errand secret set ", "An admin can set it on the project's page."},
	{"`errand publish", "An admin can publish it on the project's page."},
	{"`errand releases", "The project's page lists those that are kept."},
	{"`errand env ", "The project's page shows its environments."},
	{"`errand tools", "The Tools page lists those that you may run."},
	{"`errand token ", "Tokens are made and listed on the Tokens page."},
	{"`errand connection tool ", "It can be switched on again on the connection's page."},
	{"GET /api/v1/connectors", "They are listed under Connections, Add a connection."},
	{"Connector instance not found", noSuchOwner},
	{"no project or connection of that name", noSuchOwner},
	{"Tool is disabled on this instance", "The tool is switched off."},
	{"No credentials configured for this instance", "No account is connected yet."},
}

func forTheConsole(text string) string {
	sentences := strings.SplitAfter(text, ". ")
	for i, sentence := range sentences {
		if j := slices.IndexFunc(remedies, func(r [2]string) bool { return strings.Contains(sentence, r[0]) }); j >= 0 {
			sentences[i] = remedies[j][1] + " "
		}
	}
	return strings.TrimSpace(strings.Join(sentences, ""))
}

// withoutJSON writes a service's JSON explanation, where it ends a message, as the names and values that it holds.
func withoutJSON(text string) string {
	start := strings.Index(text, `: {"`)
	end := strings.LastIndex(text, "}") + 1
	if start < 0 || end < start || !jsontext.Value(text[start+2:end]).IsValid() {
		return text
	}
	return text[:start+2] + inWords(jsontext.Value(text[start+2:end])) + text[end:]
}

func inWords(value jsontext.Value) string {
	var parts []string
	for _, member := range rawjson.Members(value) {
		if words := inWords(member.Value); slices.Contains([]string{"message", "error", "errors"}, member.Name) {
			parts = slices.Insert(parts, 0, words)
		} else {
			parts = append(parts, member.Name+": "+words)
		}
	}
	for _, element := range elementsOf(value) {
		parts = append(parts, inWords(element))
	}
	return cmp.Or(strings.Join(parts, "; "), rawjson.Text(value))
}

// message is an error's text in the console's words. Backticks mark a command that no page stands for.
func message(text string) template.HTML {
	text = withoutJSON(forTheConsole(text))
	parts := strings.Split(text, "`")
	if len(parts)%2 == 0 {
		return visible(text)
	}
	for i, part := range parts {
		parts[i] = string(visible(part))
		if i%2 == 1 {
			parts[i] = "<code>" + parts[i] + "</code>"
		}
	}
	return template.HTML(strings.Join(parts, ""))
}

// problem is the message of a refusal, with the fields of a connection named as its form labels them.
func problem(refusal *tool.Error) template.HTML {
	text := refusal.Message
	for _, bad := range refusal.Details[:min(len(refusal.Details), 10)] {
		part, name, _ := strings.Cut(bad.Field, ".")
		if name != "" && slices.Contains([]string{"settings", "credentials", "oauth"}, part) {
			text = strings.Replace(text, bad.Field+": ", titleOf(name)+": ", 1)
		}
	}
	return message(text)
}
