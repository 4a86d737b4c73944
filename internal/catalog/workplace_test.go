package catalog

import (
	"net/http"
	"testing"

	"github.com/errand-run/errand/internal/testserver"
	"github.com/errand-run/errand/internal/tool"
)

func TestAGoogleDocumentsTextHasEveryTabAndTable(t *testing.T) {
	line := func(text string) string {
		return `{"paragraph":{"elements":[{"textRun":{"content":"` + text + `\n"}}]}}`
	}
	s := connect(t, "google_docs", always(`{"documentId":"d","title":"Plan","tabs":[{"tabProperties":{"tabId":"t.0","title":"One"},
		"documentTab":{"footnotes":{"n":{"content":[`+line(" Source")+`]}},"body":{"content":[
			{"paragraph":{"bullet":{},"elements":[{"person":{"personProperties":{"name":"Ana"}}},{"footnoteReference":{"footnoteId":"n"}},{"textRun":{"content":"\n"}}]}},
			{"table":{"tableRows":[{"tableCells":[{"content":[`+line("2")+`]},{"content":[`+line("15.00")+`]}]}]}}]}},
		"childTabs":[{"tabProperties":{"tabId":"t.1"},"documentTab":{"body":{"content":[`+line("Inner")+`]}}}]}]}`))
	equal(t, s.run("get_document", `{"documentId":"d"}`).Get("tabs.#.text").Raw, `["- Ana[^n]\n| 2 | 15.00 |\n[^n]: Source\n","Inner\n"]`)
	equal(t, s.last().URL.RawQuery, "includeTabsContent=true")
	s.run("append_text", `{"documentId":"d","text":"a"}`)
	equal(t, s.sentJSON("requests.0.insertText"), `{"text":"a","endOfSegmentLocation":{}}`)
	equal(t, s.run("replace_text", `{"documentId":"d","find":"a","replace":""}`).Raw, `{"occurrencesChanged":0}`)
	equal(t, s.sentJSON("requests.0.replaceAllText"), `{"containsText":{"text":"a","matchCase":true},"replaceText":""}`)
}

func TestLinearClearsAFieldByAWord(t *testing.T) {
	s := connect(t, "linear", always(ownReplies["linear"]))
	s.run("update_issue", `{"issue":"A-1","assigneeId":"none","dueDate":"none"}`)
	equal(t, s.sentJSON("variables.input"), `{"assigneeId":null,"dueDate":null}`)
	s.run("update_issue", `{"issue":"A-1","dueDate":"2025-06-30"}`)
	equal(t, s.sentJSON("variables.input"), `{"dueDate":"2025-06-30"}`)
}

func TestLinearEmulator(t *testing.T) {
	w := startWalk(t, "linear", testserver.Emulate(t, "linear", ""), "lin_test_admin", "admin@")
	w.do("list_teams", `{}`, "teams.0.key", "as $team")
	w.do("list_states", `{"team":"$team"}`, `states.#(name=="Done").type`, "completed")
	w.do("list_users", `{}`, "users.0.id", "as $user")
	w.do("list_labels", `{"limit":1}`, "labels.0.id", "as $label", "nextCursor", "as $cursor")
	w.do("list_labels", `{"cursor":"$cursor"}`, `labels.#(id=="$label")`, "")
	w.do("list_projects", `{}`, "projects.0.id", "as $project")
	w.do("create_issue", `{"team":"$team","title":"Leak","description":"Drips","state":"todo","assigneeId":"$user",
		"labelIds":["$label"],"projectId":"$project"}`, "identifier", "as $issue", "state.name", "Todo")
	w.do("update_issue", `{"issue":"$issue","state":"Done","assigneeId":"none"}`, "state.name", "Done")
	w.do("get_issue", `{"issue":"$issue"}`, "description", "Drips", "assignee", "", "labels.nodes.0.id", "$label")
	w.refuses("update_issue", w.filled(`{"issue":"$issue","state":"Finished"}`), "Done")
	w.do("add_comment", `{"issue":"$issue","body":"Mended"}`)
	w.do("list_comments", `{"issue":"$issue"}`, "comments.0.body", "Mended")
	w.do("archive_issue", `{"issue":"$issue"}`, "success", "true")
}

func TestLinearsKeyAndRateLimit(t *testing.T) {
	s := connect(t, "linear", func(sent) answer {
		return answer{status: 400, body: `{"errors":[{"message":"Slow down","extensions":{"code":"RATELIMITED"}}]}`}
	})
	result, _ := s.try("list_teams", `{}`)
	equal(t, result.Transient, true)
	equal(t, s.last().Header.Get("Authorization"), testToken)
}

func TestIntercom(t *testing.T) {
	s := connect(t, "intercom", goodReply("intercom"))
	s.run("add_note", `{"conversationId":"c","text":"1 < 2\nok"}`)
	equal(t, s.sentJSON("[message_type,admin_id,body]"), `["note","1","1 &lt; 2<br>ok"]`)
	s.run("close_conversation", `{"conversationId":"c","adminId":"5"}`)
	equal(t, len(s.taken()), 1)
	s.run("search_conversations", `{"text":"late  parcel","updatedAfter":"1970-01-01T01:01+01:00"}`)
	equal(t, s.sentJSON("query.value.#.value"), `[60,"late","parcel"]`)
}

func TestConfluenceLosesNobodysEdit(t *testing.T) {
	s := connect(t, "confluence", goodReply("confluence"))
	s.run("update_page", `{"pageId":"1","title":"New"}`)
	equal(t, s.sentJSON("[title,body.value,version.number]"), `["New","<p>some_find</p>",8]`)
	s.run("append_to_page", `{"pageId":"1","body":"a & b\n\nc"}`)
	equal(t, s.sentJSON("[title,body.value]"), `["Plan","<p>some_find</p><p>a &amp; b</p><p>c</p>"]`)
	s.refuses("update_page", `{"pageId":"1","body":"a","version":6}`, "read it again")
	s.refuses("replace_in_page", `{"pageId":"1","find":"p>","replace":""}`, "occurs 2 times")
	s.run("search_pages", `{"query":"a\" OR space = \"HR"}`)
	equal(t, s.last().URL.Query().Get("cql"), `type = page AND text ~ "a\" OR space = \"HR"`)
	s.run("search_pages", `{"cql":"label = a"}`)
	equal(t, s.last().URL.Query().Get("cql"), `label = a`)
	s.refuses("search_pages", `{"cql":"label = a","space":"B"}`, "whole query")
}

func TestATextRunsNoCommandAtGitLab(t *testing.T) {
	s := connect(t, "gitlab", goodReply("gitlab"))
	const comment = `{"project":"g/p","kind":"merge_requests","iid":1,"body":`
	for _, text := range []string{`"/merge"`, `"Looks good\r\n/Approve\r\n"`, `"a\n/clo\rse"`, `"/assign @ana"`} {
		s.refuses("add_comment", comment+text+`}`, "as a command")
		s.refuses("update_issue", `{"project":"1","iid":1,"description":`+text+`}`, "as a command")
	}
	s.run("add_comment", comment+"\"/usr/bin/a failed, so `/close` it\"}")
	equal(t, s.last().RequestURI, "/api/v4/projects/g%2Fp/merge_requests/1/notes")
}

func TestPagerDuty(t *testing.T) {
	s := connect(t, "pagerduty", goodReply("pagerduty"))
	s.run("list_incidents", `{}`)
	query := s.last().URL.Query()
	equal(t, query.Get("date_range"), "all")
	equal(t, len(query["statuses[]"]), 2)
	s.run("list_incidents", `{"since":"2025-06-01T00:00Z"}`)
	equal(t, s.last().URL.Query().Has("date_range"), false)
	s.run("acknowledge_incident", `{"incidentId":"i"}`)
	header := s.last().Header
	equal(t, header.Get("From")+" "+header.Get("Authorization"), "ana@example.test Token token="+testToken)
	s.run("resolve_incident", `{"incidentId":"i"}`)
	equal(t, s.sentJSON("incident.status"), `"resolved"`)

	s = connect(t, "pagerduty", func(sent) answer {
		return answer{status: 201, body: `[{"status":400,"errors":["It lies in the past"]}]`}
	})
	result, _ := s.try("create_override", `{"scheduleId":"s","userId":"u","since":"2025-06-01T00:00Z","until":"2025-06-02T00:00Z"}`)
	equal(t, result.Status, tool.StatusFailed)
}

func TestSentry(t *testing.T) {
	for results, cursor := range map[string]string{"true": `"0:25:0"`, "false": "null"} {
		link := `<https://sentry.example/?cursor=0:0:1>; rel="previous"; results="false", <https://sentry.example/?cursor=0:25:0>; rel="next"; results="` + results + `"`
		s := connect(t, "sentry", func(sent) answer { return answer{body: `[]`, header: http.Header{"Link": {link}}} })
		equal(t, s.run("search_issues", `{}`).Get("nextCursor").Raw, cursor)
	}
	s := connect(t, "sentry", goodReply("sentry"))
	s.run("update_issue", `{"issue":"SHOP-1A","status":"resolved"}`)
	request := s.last()
	equal(t, request.URL.Path+string(request.body), `/api/0/organizations/acme/issues/1/{"status":"resolved"}`)
}
