package catalog

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/errand-run/errand/internal/tool"
)

// sentJSON is a part of the body of the last request.
func (s *standIn) sentJSON(path string) string {
	return gjson.GetBytes(s.last().body, path+"|@ugly").Raw
}

// refuses requires that an input is turned down with a text, and that nothing but a read was sent.
func (s *standIn) refuses(action, input, text string) {
	s.t.Helper()
	s.taken()
	result, err := s.try(action, input)
	if result.Error != nil {
		err = result.Error
	}
	if !tool.HasCode(err, tool.CodeValidation) || !strings.Contains(err.Error(), text) {
		s.t.Errorf("%s with %s: got %v, want %q", action, input, err, text)
	}
	for _, request := range s.taken() {
		if request.Method != http.MethodGet && !strings.HasPrefix(gjson.GetBytes(request.body, "query").Str, "query") {
			s.t.Errorf("%s sent %s", action, request.body)
		}
	}
}

func TestGraphsPagesKeepToTheAction(t *testing.T) {
	for link, sent := range map[string][2]string{
		"https://graph.example/v1.0/users/x/messages?%24top=20&%24skip=40": {"$skip", "40"},
		"https://graph.example/v1.0/me/messages?$skipToken=a%2Bb%3D":       {"$skiptoken", "a+b="},
	} {
		s := connect(t, "outlook_mail", always(`{"value":[],"@odata.nextLink":"`+link+`"}`))
		cursor := s.run("search_emails", `{}`).Get("nextCursor").Raw
		s.run("search_emails", `{"folder":"inbox","cursor":`+cursor+`}`)
		request := s.last()
		equal(t, request.URL.Path, "/me/mailFolders/inbox/messages")
		equal(t, request.URL.Query().Get(sent[0]), sent[1])
	}
}

func TestOutlookMail(t *testing.T) {
	s := connect(t, "outlook_mail", always(graphReply))
	s.run("search_emails", `{"query":"subject:\"a b\""}`)
	request := s.last()
	equal(t, request.URL.Query().Get("$search"), `"subject:\"a b\""`)
	equal(t, request.URL.Query().Has("$orderby"), false)
	equal(t, request.Header.Get("Prefer"), `IdType="ImmutableId"`)
	s.run("search_emails", `{"unread":true}`)
	equal(t, s.last().URL.Query().Get("$filter"), "receivedDateTime ge 1900-01-01T00:00:00Z and isRead eq false")
	s.refuses("search_emails", `{"query":"a","unread":true}`, "cannot be given with query")
	s.refuses("search_emails", `{"folder":"../../users/x"}`, "folder")

	const letter = `"to":"Ana <ana@example.test>, bo@example.test","subject":"a","body":"b"`
	s.run("send_email", `{`+letter+`,"attachments":[{"filename":"a.txt","text":"hé"}]}`)
	equal(t, s.sentJSON("message.[toRecipients.#.emailAddress.address,attachments.0.contentBytes]"), `[["ana@example.test","bo@example.test"],"aMOp"]`)
	s.refuses("send_email", `{`+letter+`,"attachments":[{"filename":"a.txt"}]}`, "must be a file")
	s.refuses("send_email", `{`+letter+`,"attachments":[{"text":"a"}]}`, "needs a filename")
	large := `{"filename":"a.txt","text":"` + strings.Repeat("a", 1_500_001) + `"}`
	s.refuses("send_email", `{`+letter+`,"attachments":[`+large+`,`+large+`]}`, "at most 3 MB")
	s.run("reply_to_email", `{"messageId":"m","body":"1 < 2\nok","replyAll":true}`)
	request = s.last()
	equal(t, request.URL.Path+gjson.GetBytes(request.body, "comment").Str, "/me/messages/m/replyAll1 &lt; 2<br>ok")
}

func TestOutlookCalendarsTimes(t *testing.T) {
	s := connect(t, "outlook_calendar", always(graphReply))
	for times, want := range map[string]string{
		`"start":"2025-06-02T00:30+02:00","end":"2025-06-02T15:00:00Z"`:                  `["2025-06-01T22:30:00","UTC",false]`,
		`"start":"2025-06-02T14:00","end":"2025-06-02T15:00","timeZone":"Europe/Berlin"`: `["2025-06-02T14:00:00","Europe/Berlin",false]`,
		`"start":"2025-06-02","end":"2025-06-03"`:                                        `["2025-06-02T00:00:00","UTC",true]`,
	} {
		s.run("create_event", `{"subject":"a",`+times+`}`)
		equal(t, s.sentJSON("[start.dateTime,start.timeZone,isAllDay]"), want)
	}
	s.refuses("create_event", `{"subject":"a","start":"2025-06-02T14:00","end":"2025-06-02T15:00"}`, "timeZone")
	s.refuses("create_event", `{"subject":"a","start":"2025-06-02","end":"2025-06-02T15:00Z"}`, "a date or a time")
	s.refuses("update_event", `{"eventId":"e","start":"2025-06-02T14:00Z"}`, "together with start")
}

func TestAnOutlookSeriesRepeatsInItsOwnZone(t *testing.T) {
	s := connect(t, "outlook_calendar", always(`{"type":"seriesMaster"}`))
	const weekly = `"subject":"a","timeZone":"Australia/Brisbane","recurrence":{"pattern":{"daysOfWeek":["monday"]}}`
	const withOffset = `"start":"2025-06-02T08:00+10:00","end":"2025-06-02T09:00+10:00"`
	s.refuses("create_event", `{`+weekly+`,`+withOffset+`}`, "repeating event")
	s.refuses("update_event", `{"eventId":"e",`+withOffset+`}`, "repeating event")
	s.run("create_event", `{`+weekly+`,"start":"2025-06-02T08:00","end":"2025-06-02T09:00"}`)
	equal(t, s.sentJSON("[start.dateTime,start.timeZone]"), `["2025-06-02T08:00:00","Australia/Brisbane"]`)

	single := connect(t, "outlook_calendar", always(`{"type":"singleInstance"}`))
	single.run("update_event", `{"eventId":"e",`+withOffset+`}`)
	equal(t, single.sentJSON("[start.dateTime,start.timeZone]"), `["2025-06-01T22:00:00","UTC"]`)
}

func TestTeamsKeepsEmoji(t *testing.T) {
	s := connect(t, "teams", always(`{"value":[
		{"body":{"contentType":"html","content":"<p>Friday <emoji id=\"no\" alt=\"👎\"></emoji></p>"}}]}`))
	equal(t, s.run("list_chat_messages", `{"chatId":"c"}`).Get("messages.0.text").Str, "Friday 👎")
}

func TestChangingAnOutlookEventKeepsAnswersAndItsLink(t *testing.T) {
	s := connect(t, "outlook_calendar", always(`{"@odata.etag":"v1","isOnlineMeeting":true,"body":{"content":"<a>Join</a>"},
		"attendees":[{"type":"optional","status":{"response":"accepted"},"emailAddress":{"address":"Ana@example.test"}}]}`))
	s.run("update_event", `{"eventId":"e","subject":"New"}`)
	requests := s.taken()
	equal(t, len(requests), 1)
	equal(t, string(requests[0].body), `{"subject":"New"}`)
	s.run("update_event", `{"eventId":"e","description":"a<b","attendees":["ana@example.test","bo@example.test"]}`)
	request := s.last()
	equal(t, request.Header.Get("If-Match"), "v1")
	equal(t, gjson.GetBytes(request.body, "body.content").Str, "<p>a&lt;b</p><a>Join</a>")
	equal(t, gjson.GetBytes(request.body, "[attendees.#.type,attendees.0.status.response]").Raw, `[["optional","required"],"accepted"]`)
}

func TestTeams(t *testing.T) {
	s := connect(t, "teams", always(`{"id":"me","value":[
		{"id":"1","body":{"contentType":"html","content":"<p>Hi <at>Ana</at></p><p>1 &lt; 2</p>"}},{"id":"2","body":{"contentType":"text","content":null}}]}`))
	equal(t, s.run("list_chat_messages", `{"chatId":"c"}`).Get("messages.#.text").Raw, `["Hi Ana\n1 < 2",""]`)
	s.run("list_channels", `{"teamId":"t"}`)
	equal(t, s.last().URL.Query().Has("$top"), false)
	s.run("search_users", `{"query":"O'Neil"}`)
	equal(t, strings.HasPrefix(s.last().URL.Query().Get("$filter"), "startswith(displayName,'O''Neil') or "), true)
	s.run("create_chat", `{"people":["ana@example.test"]}`)
	equal(t, s.sentJSON("[chatType,members.#]"), `["oneOnOne",2]`)
}

func TestOneDrive(t *testing.T) {
	s := connect(t, "onedrive", always(`{"id":"top","value":[],"@microsoft.graph.downloadUrl":"https://files.example/open"}`))
	equal(t, s.run("upload_file", `{"name":"a #1.bin","base64":"AAEC"}`).Raw, `{"id":"top"}`)
	request := s.last()
	equal(t, request.URL.Path+" "+string(request.body), "/me/drive/items/root:/a #1.bin:/content \x00\x01\x02")
	equal(t, request.URL.Query().Get("@microsoft.graph.conflictBehavior"), "fail")
	s.refuses("upload_file", `{"name":"../a","text":""}`, "name")
	s.run("search_files", `{"query":"Ana's plan"}`)
	equal(t, s.last().URL.Path, "/me/drive/search(q='Ana''s plan')")
	s.run("move_file", `{"fileId":"f","toFolderId":"root"}`)
	equal(t, string(s.last().body), `{"parentReference":{"id":"top"}}`)
}
