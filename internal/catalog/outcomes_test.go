package catalog

import (
	"testing"

	"github.com/errand-run/errand/internal/tool"
)

func TestAShortPageIsNotTheLastWhileMoreRemain(t *testing.T) {
	for more, cursor := range map[string]string{"true": `"1"`, "false": "null"} {
		s := connect(t, "pagerduty", always(`{"incidents":[{"id":"a"}],"more":`+more+`}`))
		equal(t, s.run("list_incidents", `{"limit":2}`).Get("nextCursor").Raw, cursor)
	}
}

func TestHubSpotsRefusalToLinkFails(t *testing.T) {
	const input = `{"object":"contacts","id":"1","toObject":"deals","toId":"2"}`
	s := connect(t, "hubspot", always(`{"results":[],"errors":[{"category":"VALIDATION_ERROR","message":"No"}]}`))
	result, err := s.try("associate_records", input)
	if err != nil || result.Status != tool.StatusFailed || result.Error.Message != "VALIDATION_ERROR: No" {
		t.Errorf("got %v and %s %v", err, result.Status, result.Error)
	}
	connect(t, "hubspot", always(`{"results":[{}]}`)).run("associate_records", input)
}

func TestARedirectThatLeadsNowhereConfirmsNoWrite(t *testing.T) {
	outcomes := map[int]tool.Status{300: tool.StatusUnknown, 307: tool.StatusUnknown, 304: tool.StatusSucceeded}
	for status, want := range outcomes {
		s := connect(t, "salesforce", func(sent) answer { return answer{status: status} })
		if result, err := s.try("create_contact", `{"LastName":"A"}`); err != nil || result.Status != want {
			t.Errorf("%d: got %v and %s, want %s", status, err, result.Status, want)
		}
	}
}
