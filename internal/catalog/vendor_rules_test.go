package catalog

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/errand-run/errand/internal/oauth"
	"github.com/errand-run/errand/internal/tool"
)

func TestCalendarAttendeesWhoStayKeepTheirAnswers(t *testing.T) {
	const ana = `{"email":"Ana@example.test","responseStatus":"accepted","optional":true}`
	s := connect(t, "google_calendar", always(`{"etag":"\"7\"","attendees":[`+ana+`,{"email":"gone@example.test"},{"id":"1"}]}`))
	s.run("update_event", `{"eventId":"e","attendees":["ana@example.test","new@example.test"]}`)
	change := s.last()
	equal(t, string(change.body), `{"attendees":[`+ana+`,{"email":"new@example.test"}]}`)
	equal(t, change.Header.Get("If-Match"), `"7"`)

	s.run("update_event", `{"eventId":"e","summary":"Tea"}`)
	equal(t, paths(s.taken()), "PATCH /calendar/v3/calendars/primary/events/e")
}

func TestRequestsFollowTheVendorsRules(t *testing.T) {
	template := "HX" + strings.Repeat("0", 32)
	for _, c := range [][3]string{
		{"google_drive.search_files", `{}`, "corpora=allDrives"},
		{"google_calendar.list_events", `{"timeMin":"2025-06-02T08:00Z"}`, "timeMin=2025-06-02T08:00:00Z"},
		{"google_calendar.list_events", `{"timeMax":"2025-06-02T08:00:01.5Z"}`, "timeMax=2025-06-02T08:00:01.5Z"},
		{"google_calendar.find_busy_times", `{"timeMin":"2025-06-02T08:00Z","timeMax":"2025-06-02T09:00-05:00"}`,
			`"timeMin":"2025-06-02T08:00:00Z","timeMax":"2025-06-02T09:00:00-05:00"`},
		{"github.list_issues", `{"owner":"o","repo":"r","since":"2025-06-02T08:00Z"}`, "since=2025-06-02T08:00:00Z"},
		{"asana.list_project_tasks", `{"project":"1","completed_since":"2025-06-02T08:00Z"}`, "=2025-06-02T08:00:00Z"},
		{"asana.list_project_tasks", `{"project":"1"}`, "completed_since=now"},
		{"twilio.list_messages", `{"sentAfter":"2025-06-02T08:00Z"}`, "=2025-06-02T08:00:00Z"},
		{"twilio.send_template", `{"to":"whatsapp:1","from":"whatsapp:2","contentSid":"` + template + `","contentVariables":{"1":"A"}}`,
			`To=whatsapp:1&From=whatsapp:2&ContentSid=` + template + `&ContentVariables={"1":"A"}`},
	} {
		connector, action, _ := strings.Cut(c[0], ".")
		s := connect(t, connector, always(`{}`))
		s.run(action, c[1])
		request := s.last()
		if wire, _ := url.QueryUnescape(request.RequestURI + " " + string(request.body)); !strings.Contains(wire, c[2]) {
			t.Errorf("%s sent %s", c[0], wire)
		}
	}
}

func TestGitHubCursorsKeepAfter(t *testing.T) {
	link := http.Header{"Link": {`<https://api.github.com/repositories/1/issues?per_page=20&page=101&after=Y3Vy%3D>; rel="next"`}}
	s := connect(t, "github", func(sent) answer { return answer{body: `[]`, header: link} })
	cursor := s.run("list_issues", `{"owner":"o","repo":"r"}`).Get("nextCursor").Raw
	s.run("list_issues", `{"owner":"o","repo":"r","cursor":`+cursor+`}`)
	equal(t, s.last().URL.RawQuery, "per_page=20&page=101&after=Y3Vy%3D")
}

func TestRateLimitsThatAreNo429(t *testing.T) {
	google := func(reason string) string { return `{"error":{"errors":[{"reason":"` + reason + `"}]}}` }
	for _, c := range []struct {
		action    string
		reply     answer
		transient bool
	}{
		{"github.list_repositories", answer{status: 403, body: `{"message":"You have exceeded a secondary rate limit."}`}, true},
		{"github.list_repositories", answer{status: 403, body: `{"message":"Resource not accessible"}`}, false},
		{"google_drive.search_files", answer{status: 403, body: google("userRateLimitExceeded")}, true},
		{"google_drive.search_files", answer{status: 403, body: google("insufficientFilePermissions")}, false},
		{"google_calendar.list_calendars", answer{status: 403, body: google("rateLimitExceeded")}, true},
		{"gmail.list_labels", answer{status: 403, body: google("rateLimitExceeded")}, true},
		{"slack.list_users", answer{body: `{"ok":false,"error":"ratelimited"}`}, true},
	} {
		connector, action, _ := strings.Cut(c.action, ".")
		result, _ := connect(t, connector, func(sent) answer { return c.reply }).try(action, `{}`)
		if result.Status != tool.StatusFailed || result.Transient != c.transient {
			t.Errorf("%s with %s: %+v", c.action, c.reply.body, result)
		}
	}
}

func TestOnlyAWriteThatWasNotSentMayBeRepeated(t *testing.T) {
	s := connect(t, "slack", func(sent) answer { return answer{status: 429} })
	result, _ := s.try("send_message", `{"channel":"#alerts","text":"Hi"}`)
	equal(t, result.MayRepeat(true), true)
	result, _ = s.try("send_message", `{"channel":"C1","text":"Hi"}`)
	equal(t, result.MayRepeat(true), false)
}

func TestRefusedCredentialsNameTheRemedy(t *testing.T) {
	for _, c := range [][3]string{
		{"zendesk", `{"error":"Couldn't authenticate you"}`, "connect with OAuth"},
		{"jira", `{}`, "https://api.atlassian.com/ex/jira/CLOUD_ID"},
	} {
		s := connect(t, c[0], func(sent) answer { return answer{status: 401, body: c[1]} })
		if _, err := s.session.Test(t.Context(), ""); !tool.HasCode(err, tool.CodeUnauthorized) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: %v", c[0], err)
		}
	}
}

func TestGmailBodiesInCharsetsThatPassForUTF8(t *testing.T) {
	for _, c := range [][3]string{
		{"ISO-2022-JP", "\x1b$B$3$s$K$A$O\x1b(B", "こんにちは"},
		{"csISO2022JP", "こんにちは", "こんにちは"},
		{"UTF-16BE", "\x00H\x00i", "Hi"},
		{"UTF-16BE", "Hi", "Hi"},
		{"ISO-8859-1", "é \x1b[0m", "é \x1b[0m"},
	} {
		s := connect(t, "gmail", always(`{"payload":{"mimeType":"text/plain",
			"headers":[{"name":"Content-Type","value":"text/plain; charset=`+c[0]+`"}],
			"body":{"data":"`+base64.URLEncoding.EncodeToString([]byte(c[1]))+`"}}}`))
		equal(t, s.run("get_email", `{"messageId":"1"}`).Get("text").Str, c[2])
	}
}

// Where a connector asks for scopes action by action, an action without any would go unasked for.
// Which scopes each needs is compared with the vendors' descriptions under the tag long.
func TestASignInAsksForEveryActionsScopes(t *testing.T) {
	catalog, _ := builtInCatalog()
	for _, name := range catalog.Names() {
		connector := connectorNamed(t, name)
		if connector.OAuth == nil || len(connector.OAuth.ToolScopes) == 0 {
			continue
		}
		for _, action := range connector.Tools {
			needed := connector.OAuth.ToolScopes[action.Name]
			coveredByRead := action.Effect == tool.EffectRead && slices.Contains(connector.OAuth.Scopes, "read")
			if len(needed) == 0 && !coveredByRead {
				t.Errorf("%s.%s names no scope", name, action.Name)
			}
			asked := oauth.Scopes(connector.OAuth, []string{action.Name})
			for _, scope := range needed {
				equal(t, slices.Contains(asked, scope), true)
			}
		}
	}
}

func TestSlackSignInScopes(t *testing.T) {
	s := connect(t, "slack", always(`{}`))
	var actions []string
	for _, action := range s.connector.Tools {
		actions = append(actions, action.Name)
	}
	client := oauth.Client{Dialect: oauth.Slack}
	client.AuthURL, client.TokenURL = s.session.Target, s.session.Target
	for _, personal := range []bool{true, false} {
		attempt, err := oauth.Begin(t.Context(), s.gate, client, s.session.Target, oauth.Scopes(s.connector.OAuth, actions), personal)
		if err != nil {
			t.Fatal(err)
		}
		for _, scope := range []string{"im:read", "mpim:read", "mpim:history"} {
			equal(t, slices.Contains(attempt.Scopes, scope), true)
		}
		equal(t, slices.Contains(attempt.Scopes, "search:read"), personal) // Slack gives it to no bot
	}
}

func TestZendeskLatestComment(t *testing.T) {
	s := connect(t, "zendesk", always(`{"comments":[{"id":9}]}`))
	equal(t, s.run("get_latest_comment", `{"ticket_id":1}`).Raw, `{"comment":{"id":9}}`)
	equal(t, s.last().URL.Query().Get("sort"), "-created_at")
}
