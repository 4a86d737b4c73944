//go:build long

package catalog

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/testserver"
)

// departures lists each place where a request follows the vendor's current documentation and not its description.
var departures = map[string][]string{
	"hubspot": {
		// The description requires every list and the cursor, which HubSpot's guides leave out.
		"create_deal: missing body.associations", "create_ticket: missing body.associations",
		"search_records: missing body.after", "search_records: missing body.filterGroups",
		"search_records: missing body.properties", "search_records: missing body.sorts",
		// The sign-in asks for this scope as an optional one.
		"create_lead: no scope allows /crm/objects/2026-03/leads",
	},
	// The search that the description has now answers 410.
	"jira": {"search_issues: no such operation"},
	"notion": {
		// The description types blocks as strings, and its data source parent predates data sources.
		"create_page: body.children[] is no string",
		"create_row: body.children[] is no string",
		"create_row: body.parent.type cannot be data_source_id",
		"create_row: unknown body.parent.data_source_id",
	},
	// Graph's client has no typed way to name a file by its path, to ask for raw content, or to write an annotation.
	"onedrive":     {"upload_file: no such operation", "create_folder: unknown body.@microsoft.graph.conflictBehavior"},
	"outlook_mail": {"get_attachment: no such operation"},
	"teams":        {"create_chat: unknown body.members[].user@odata.bind"},
	// The description's own example sends the body as we do.
	"pagerduty": {
		"create_incident: body.incident.body.details is no object", "create_incident: unknown body.incident.body.type",
	},
	"sentry": {
		// The description requires every field of an update, though it says that only those sent are changed.
		"update_issue: missing body.assignedTo", "update_issue: missing body.discard",
		"update_issue: missing body.hasSeen", "update_issue: missing body.inbox",
		"update_issue: missing body.isBookmarked", "update_issue: missing body.isPublic",
		"update_issue: missing body.isSubscribed", "update_issue: missing body.merge",
		"update_issue: missing body.priority", "update_issue: missing body.statusDetails",
		"update_issue: missing body.substatus",
	},
	// The description covers sending alone.
	"sendgrid": {
		"find_contacts: no such operation", "get_stats: no such operation", "list_bounces: no such operation",
		"list_templates: no such operation", "save_contact: no such operation", "test: no such operation",
	},
	"slack": {
		// The description has the scopes of classic apps, which became chat:write and channels:join.
		"delete_message: no scope allows /chat.delete", "join_channel: no scope allows /conversations.join",
		"send_message: no scope allows /chat.postMessage", "update_message: no scope allows /chat.update",
	},
	"zendesk": {
		// The description leaves out paging, sorting, the bodies of tags and organisations, and a new requester.
		"list_comments: unknown query.page", "list_groups: unknown query.page",
		"get_latest_comment: unknown query.page", "get_latest_comment: unknown query.sort",
		"update_organization: no body is described",
		"list_tickets: unknown query.page", "list_tickets: unknown query.sort",
		"search: unknown query.page", "search: unknown query.per_page",
		"search_users: unknown query.page", "search_users: unknown query.per_page",
		"add_tags: no body is described", "create_ticket: unknown body.ticket.requester",
		// It also takes a custom field's definition for its value.
		"create_ticket: missing body.ticket.custom_fields[].key", "update_ticket: missing body.ticket.custom_fields[].key",
		"create_ticket: missing body.ticket.custom_fields[].title", "update_ticket: missing body.ticket.custom_fields[].title",
		"create_ticket: missing body.ticket.custom_fields[].type", "update_ticket: missing body.ticket.custom_fields[].type",
		"create_ticket: unknown body.ticket.custom_fields[].value", "update_ticket: unknown body.ticket.custom_fields[].value",
	},
}

func descriptionOf(t *testing.T, connector string) *description {
	switch connector {
	case "github":
		return readDescription(t, testserver.GitHubDescription(t))
	case "stripe":
		return readDescription(t, testserver.StripeDescription(t))
	case "hubspot":
		files, _ := filepath.Glob(filepath.Join(os.Getenv("ERRAND_SPECS"), "hubspot", "*.json"))
		if len(files) == 0 {
			t.Fatal("ERRAND_SPECS must name a folder with HubSpot's descriptions in hubspot/")
		}
		return readDescription(t, files[0], files[1:]...)
	case "onedrive", "outlook_calendar", "outlook_mail", "teams":
		return graphDescription(t)
	case "sendgrid":
		connector = "sendgrid-mail"
	}
	files, _ := filepath.Glob(filepath.Join(os.Getenv("ERRAND_SPECS"), strings.TrimPrefix(connector, "google_")+".*"))
	if len(files) != 1 {
		t.Fatalf("ERRAND_SPECS must name a folder with one description of %s", connector)
	}
	return readDescription(t, files[0])
}

// edgeInputs add to the least input each choice that an action offers, and each number at its maximum.
func edgeInputs(entry *actionEntry, least rawjson.Object) (inputs []rawjson.Object) {
	for name, property := range gjson.ParseBytes(entry.Inputs).Map() {
		for _, value := range slices.Concat(property.Get("enum").Array(), property.Get("maximum").Array()) {
			inputs = append(inputs, with(slices.Clone(least), name, jsontext.Value(value.Raw)))
		}
	}
	return inputs
}

func TestRequestsFitTheVendorsDescriptions(t *testing.T) {
	catalog, _ := builtInCatalog()
	for _, connector := range writtenNames(catalog) {
		if _, compared := officialClients[connector]; compared || connector == "shopify" || connector == "linear" {
			continue // clients_test.go checks these
		}
		t.Run(connector, func(t *testing.T) {
			d := descriptionOf(t, connector)
			found := map[string]bool{}
			check := func(action string, scopes []string, requests []sent) {
				for _, request := range requests {
					op, faults := d.check(request)
					if scopes != nil && op.scopes != nil && !slices.ContainsFunc(scopes, func(scope string) bool { return slices.Contains(op.scopes, scope) }) {
						faults = append(faults, "no scope allows "+op.path)
					}
					for _, fault := range faults {
						found[action+": "+fault] = true
					}
				}
			}
			eachAction(t, connector, func(s *standIn, entry *actionEntry, least, fullest rawjson.Object) {
				s.run(entry.Name, string(least.JSON()))
				s.run(entry.Name, string(fullest.JSON()))
				for _, input := range edgeInputs(entry, least) {
					s.run(entry.Name, string(input.JSON()))
				}
				check(entry.Name, entry.Scopes, s.taken())
				if _, err := s.session.Test(t.Context(), ""); err != nil {
					t.Error(err)
				}
				check("test", nil, s.taken())
			})
			if diff := cmp.Diff(slices.Sorted(slices.Values(departures[connector])), slices.Sorted(maps.Keys(found))); diff != "" {
				t.Errorf("departures (-listed +found):\n%s", diff)
			}
		})
	}
}

func TestTheCheckFindsFaults(t *testing.T) {
	request := httptest.NewRequest(http.MethodPost, "/v4/spreadsheets/1/values/A1:append?valueInputOption=TYPED&colour=red&includeValuesInResponse=1", nil)
	request.Header.Set("Content-Type", "application/json")
	_, faults := descriptionOf(t, "google_sheets").check(sent{request, []byte(`{"rows":[],"values":["a"]}`)})
	want := []string{"unknown query.colour", "query.includeValuesInResponse is no boolean", "query.valueInputOption cannot be TYPED", "unknown body.rows", "body.values[] is no array"}
	if diff := cmp.Diff(want, faults); diff != "" {
		t.Error(diff)
	}
}
