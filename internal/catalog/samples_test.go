package catalog

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/errand-run/errand/internal/manifest"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/schema"
	"github.com/errand-run/errand/internal/tool"
)

// anyReply is a good reply to every action and lookup.
const anyReply = `{"data":"","ok":true,"id":"1","user":{"id":1},"messages":[{"id":"m1"}],"comments":[],
	"channels":[{"id":"C1","name":"general"}],
	"payload":{"headers":[{"name":"From","value":"bo@example.test"}]}}`

// ownReplies are for the connectors whose outputs need more than anyReply has.
var ownReplies = map[string]string{
	"hubspot":    `{"id":"123456","results":[]}`,
	"salesforce": `{"fields":[]}`,
	"shopify":    `{"data":{"result":{"nodes":[],"order":{},"customer":{},"product":{},"node":{}}}}`,
	"confluence": `{"id":"1","accountId":"a1","title":"Plan","status":"current","version":{"number":7},"body":{"storage":{"value":"<p>some_find</p>"}},
		"results":[{"id":"9","version":{},"body":{"storage":{"value":""}}}]}`,
	"intercom": `{"id":"1","total_count":0,"conversations":[],"data":[]}`,
	"linear": `{"data":{"result":{"id":"1","nodes":[],"issue":{},"comment":{},"comments":{"nodes":[]},
		"states":{"nodes":[{"id":"s1","name":"some_state"}]},"team":{"states":{"nodes":[{"id":"s1","name":"some_state"}]}}}}}`,
	"onedrive": graphReply, "outlook_calendar": graphReply, "outlook_mail": graphReply, "teams": graphReply,
	"sentry":    `{"groupId":"1","data":[]}`,
	"pagerduty": `{"incident":{},"incidents":[],"log_entries":[],"schedules":[],"services":[],"users":[]}`,
}

const graphReply = `{"id":"1","value":[]}`

// listings match the requests that a service answers with a bare list.
var listings = map[string]*regexp.Regexp{
	"gitlab": regexp.MustCompile(`^GET .*/(projects|issues|merge_requests|notes|diffs|tree|pipelines|jobs|users)$`),
	"sentry": regexp.MustCompile(`^GET .*/(projects|issues|releases|issues/\w+/events)/$`),
}

func goodReply(connector string) func(sent) answer {
	return func(request sent) answer {
		switch listing := listings[connector]; {
		case listing != nil && listing.MatchString(request.Method+" "+request.URL.Path):
			return answer{body: `[]`}
		case request.URL.Path == "/articles/search":
			return answer{body: `{"total_count":0,"data":{"articles":[]}}`}
		}
		return answer{body: cmp.Or(ownReplies[connector], anyReply)}
	}
}

// realistic holds the values that a schema alone does not lead to, by connector and input, or by input.
var realistic = map[string]string{
	"to": `"ana@example.test"`, "cc": `["cc@example.test"]`, "bcc": `"bcc@example.test"`, "from": `"shop@example.test"`, "replyTo": `"help@example.test"`,
	"attendees": `["ana@example.test"]`, "base64": `"AAEC"`, "gmail.attachments": `[{"filename":"a.csv","base64":"AAEC"}]`, "mimeType": `"text/csv"`, "contentType": `"text/csv"`,
	"twilio.to": `"+15550001111"`, "twilio.from": `"+15550002222"`, "twilio.messagingServiceSid": `"MG00000000000000000000000000000000"`,
	"embeds": `[{"title":"Build"}]`, "sorts": `[{"property":"Due","direction":"ascending"}]`,
	"children":      `[{"type":"paragraph","paragraph":{"rich_text":[{"text":{"content":"Milk"}}]}}]`,
	"slack.channel": `"#general"`, "jira.cursor": `"25"`, "github.cursor": `"page=2"`, "sendgrid.cursor": `"50"`, "discord.cursor": `"123"`, "zendesk.cursor": `"2"`,
	"make.cursor": `"25"`, "scenarioURL": `"https://eu1.make.com/1/scenarios/7"`, "shopify.id": `"gid://shopify/Order/1"`, "countryCode": `"CA"`,
	"sendgrid.attachments":     `[{"filename":"a.csv","contentType":"text/csv","base64":"AAEC"}]`,
	"twilio.cursor":            `"Page=1&PageToken=PA1"`,
	"outlook_mail.attachments": `[{"filename":"a.csv","contentType":"text/csv","base64":"AAEC"}]`, "outlook_mail.cursor": `"skip=20"`,
	"outlook_calendar.cursor": `"skip=20"`, "outlook_calendar.recurrence": `{"pattern":{"type":"daily","interval":2}}`,
	"outlook_calendar.timeZone": `"UTC"`,
	"teams.cursor":              `"skiptoken=abc"`, "confluence.cursor": `"cursor=abc"`, "gitlab.cursor": `"2"`, "pagerduty.cursor": `"25"`,
	"google_docs.requests": `[{"insertText":{"location":{"index":1},"text":"Hello"}}]`, "sentry.period": `"24h"`,
}

// apart are the inputs that an action refuses beside another, and that the fullest input so leaves out.
var apart = []string{"outlook_mail.unread", "confluence.cql"}

var patterned = []string{"1700000000.000200", "2025-06-02T14:00:00Z", "2025-06-02", "123456", "d-1", "001000000000001AAA", "HX" + strings.Repeat("0", 32)}

// sample makes a value that fits a schema, with every optional member.
func sample(connector, name string, s gjson.Result) string {
	for _, key := range []string{connector + "." + name, name} {
		if value, ok := realistic[key]; ok {
			return value
		}
	}
	if choices := s.Get("enum").Array(); len(choices) > 0 {
		return choices[len(choices)-1].Raw
	}
	switch s.Get("type").Array()[0].Str {
	case "integer":
		return "7"
	case "boolean":
		return "true"
	case "array":
		return "[" + sample(connector, name+"_item", s.Get("items")) + "]"
	case "object":
		var object rawjson.Object
		for key, property := range s.Get("properties").Map() {
			if key == "file" { // stored files need a server
				continue
			}
			value := `"any"`
			if property.Get("type").Exists() {
				value = sample(connector, key, property)
			}
			object = append(object, rawjson.Member{Name: key, Value: jsontext.Value(value)})
		}
		if object == nil {
			return `{"free":"form"}`
		}
		return string(object.JSON())
	}
	pattern := regexp.MustCompile(s.Get("pattern").Str)
	candidates := slices.Concat([]string{"some_" + name}, patterned)
	return `"` + candidates[slices.IndexFunc(candidates, pattern.MatchString)] + `"`
}

// sampleInputs gives an action's least and its fullest input.
func sampleInputs(connector string, def tool.Definition, entry *actionEntry) (least, fullest rawjson.Object) {
	gjson.GetBytes(def.InputSchema, "properties").ForEach(func(name, property gjson.Result) bool {
		member := rawjson.Member{Name: name.Str, Value: jsontext.Value(`"any"`)}
		if property.Get("type").Exists() || realistic[name.Str] != "" {
			member.Value = jsontext.Value(sample(connector, name.Str, property))
		}
		if slices.Contains(entry.Required, name.Str) || slices.Index(entry.RequiredAny, name.Str) == 0 {
			least = append(least, member)
		}
		if slices.Contains(apart, connector+"."+name.Str) {
			return true
		}
		if name.Str != "text" && name.Str != "file" || !slices.Contains(entry.RequiredAny, "base64") { // a file has one content
			fullest = append(fullest, member)
		}
		return true
	})
	return least, fullest
}

// eachAction visits every built-in action with its sample inputs.
func eachAction(t *testing.T, connector string, visit func(s *standIn, entry *actionEntry, least, fullest rawjson.Object)) {
	s := connect(t, connector, goodReply(connector))
	written := writtenFile(t, connector)
	for i, def := range s.connector.Tools {
		if connector == "slack" && strings.HasSuffix(def.Name, "load_file") { // they go where the emulator's replies say
			continue
		}
		least, fullest := sampleInputs(connector, def, &written.Actions[i])
		visit(s, &written.Actions[i], least, fullest)
	}
}

// An input that is accepted and then dropped would fail without a word.
func TestEveryInputChangesItsRequest(t *testing.T) {
	catalog, _ := builtInCatalog()
	for _, connector := range writtenNames(catalog) {
		eachAction(t, connector, func(s *standIn, entry *actionEntry, least, fullest rawjson.Object) {
			s.run(entry.Name, string(least.JSON()))
			s.taken()
			s.run(entry.Name, string(fullest.JSON()))
			var wire string
			for _, request := range s.taken() {
				wire += request.RequestURI + string(request.body)
				if request.Header.Get("Authorization")+request.Header.Get("X-Shopify-Access-Token") == "" {
					t.Errorf("%s.%s sent no credentials", connector, entry.Name)
				}
			}
			wire, _ = url.PathUnescape(wire)
			for _, input := range fullest {
				leaf := regexp.MustCompile(`[\w.@+:/-]+`).FindAllString(string(input.Value), -1)
				// What is computed from an input has tests of its own.
				computed := entry.Compute[input.Name] != "" || entry.Compute["message"] != "" ||
					regexp.MustCompile(`input\.\??`+input.Name+`\b`).MatchString(fmt.Sprint(entry.Compute, entry.Output))
				if !computed && input.Name != "base64" && !strings.Contains(wire, leaf[len(leaf)-1]) {
					t.Errorf("%s.%s does not send %s in %s", connector, entry.Name, input.Name, wire)
				}
			}
		})
	}
}

func writtenFile(t *testing.T, connector string) *file {
	t.Helper()
	text, _ := builtIn.ReadFile("connectors/" + connector + ".yaml")
	written, _, err := manifest.Decode[file](connector, text)
	if err != nil {
		t.Fatal(err)
	}
	return written
}

// A model sends null for an input that it does not use, so an optional input that took null would clear its field.
func TestNoOptionalInputTakesNull(t *testing.T) {
	catalog, _ := builtInCatalog()
	for _, connector := range writtenNames(catalog) {
		for _, def := range connect(t, connector, always(`{}`)).connector.Tools {
			compiled, err := schema.Compile(def.InputSchema)
			if err != nil {
				t.Fatal(err)
			}
			described := rawjson.Members(def.InputSchema)
			for _, input := range rawjson.Members(described.Get("properties")) {
				isRequired := strings.Contains(string(described.Get("required")), `"`+input.Name+`"`)
				faults := compiled.Check(rawjson.Object{{Name: input.Name, Value: []byte("null")}}.JSON())
				if !isRequired && !slices.ContainsFunc(faults, func(f tool.FieldError) bool {
					return f.Field == input.Name && !strings.Contains(f.Message, "at least one of")
				}) {
					t.Errorf("%s.%s takes null for %s", connector, def.Name, input.Name)
				}
			}
		}
	}
}
