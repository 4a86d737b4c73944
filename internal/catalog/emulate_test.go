package catalog

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/errand-run/errand/internal/testserver"
	"github.com/errand-run/errand/internal/tool"
)

// walk takes a connection through an emulator that others wrote.
type walk struct {
	standIn
	// kept holds values of earlier outputs, which later inputs name as $NAME.
	kept []string
	ran  []string
}

// startWalk requires, once the test ends, that every action has run but those that the manual says the emulator lacks.
// account is what the connection test must name, or empty where the emulator lacks that.
func startWalk(t *testing.T, connector, baseURL, token, account string) *walk {
	t.Helper()
	w := &walk{}
	w.t = t
	w.open(connector, baseURL, `{"token":"`+token+`"}`)
	if got, err := w.session.Test(t.Context(), ""); account != "" && (err != nil || !strings.HasPrefix(got, account)) {
		t.Errorf("the connection test gives %q and %v, want %q", got, err, account)
	}
	t.Cleanup(func() {
		if !t.Failed() {
			left := actionNames(w.connector, func(def tool.Definition) bool { return !slices.Contains(w.ran, def.Name) })
			equal(t, left, notEmulated(t, connector))
		}
	})
	return w
}

// do runs an action, and checks each pair of a path into its output and the text there.
// A text such as "as $id" keeps the value under that name.
func (w *walk) do(action, input string, pairs ...string) gjson.Result {
	w.t.Helper()
	output := w.run(action, w.filled(input))
	w.ran = append(w.ran, action)
	for pair := range slices.Chunk(pairs, 2) {
		got := output.Get(w.filled(pair[0])).String()
		if name, keep := strings.CutPrefix(pair[1], "as "); keep && got != "" {
			w.kept = append([]string{name, got}, w.kept...)
		} else if got != w.filled(pair[1]) {
			w.t.Fatalf("%s: %s is %q, want %q in %s", action, pair[0], got, w.filled(pair[1]), output.Raw)
		}
	}
	return output
}

func (w *walk) fails(action, input, message string) {
	w.t.Helper()
	result, err := w.try(action, w.filled(input))
	if err != nil || result.Status != tool.StatusFailed || !strings.HasPrefix(result.Error.Message, message) {
		w.t.Fatalf("%s: got %v and %s %v, want %s", action, err, result.Status, result.Error, message)
	}
}

func (w *walk) filled(text string) string { return strings.NewReplacer(w.kept...).Replace(text) }

func TestSlackEmulator(t *testing.T) {
	t.Parallel()
	origin := testserver.Emulate(t, "slack", `{"slack":{"users":[{"name":"ana","email":"ana@example.test"}]}}`)
	w := startWalk(t, "slack", origin+"/api", testToken, "admin at Emulate")
	w.do("list_channels", `{"limit":1}`, "channels.#.name", `["general"]`, "nextCursor", "as $page")
	w.do("list_channels", `{"limit":1,"cursor":"$page"}`, "channels.#.name", `["random"]`, "nextCursor", "")
	w.do("list_users", `{}`, `members.#(name=="ana").id`, "as $ana")
	w.do("find_user_by_email", `{"email":"ana@example.test"}`, "user.id", "$ana")
	w.do("get_user", `{"user":"$ana"}`, "user.name", "ana")
	w.do("create_channel", `{"name":"alerts"}`, "channel.id", "as $alerts")
	w.do("join_channel", `{"channel":"#alerts"}`, "channel.id", "$alerts")
	w.do("invite_to_channel", `{"channel":"#alerts","users":["$ana"]}`, "channel.num_members", "2")
	w.do("send_message", `{"channel":"#alerts","text":"1+1 = 2 &a=ü\n","blocks":[{"type":"divider"}]}`, "channel", "$alerts", "ts", "as $ts")
	w.do("send_message", `{"channel":"$alerts","text":"Inside","thread_ts":"$ts"}`, "ts", "as $reply")
	w.do("update_message", `{"channel":"#alerts","ts":"$reply","text":"Changed"}`)
	w.do("get_replies", `{"channel":"#alerts","ts":"$ts"}`, "messages.1.text", "Changed")
	w.do("add_reaction", `{"channel":"#alerts","ts":"$ts","name":"tada"}`)
	w.do("get_history", `{"channel":"#alerts"}`, "messages.#", "1", "messages.0.text", "1+1 = 2 &a=ü\n", "messages.0.blocks.0.type", "divider", "messages.0.reactions.0.name", "tada")
	w.do("remove_reaction", `{"channel":"#alerts","ts":"$ts","name":"tada"}`)
	w.do("delete_message", `{"channel":"#alerts","ts":"$reply"}`)
	w.do("get_replies", `{"channel":"#alerts","ts":"$ts"}`, "messages.#", "1", "messages.0.reactions.0", "")
	w.do("upload_file", `{"channel":"#alerts","filename":"a.bin","base64":"AP/+","title":"Bytes"}`, "files.0.id", "as $file")
	w.do("get_history", `{"channel":"#alerts"}`, "messages.0.files.0.title", "Bytes")
	w.do("download_file", `{"fileId":"$file"}`, "base64", "AP/+")
	w.fails("send_message", `{"channel":"C404","text":"Hi"}`, "channel_not_found: ")
}

func TestGoogleEmulator(t *testing.T) {
	t.Parallel()
	origin := testserver.Emulate(t, "google", "")
	t.Run("gmail", func(t *testing.T) { walkGmail(startWalk(t, "gmail", origin, testToken, "testuser@gmail.com")) })
	t.Run("calendar", func(t *testing.T) { walkCalendar(startWalk(t, "google_calendar", origin, testToken, "primary")) })
	t.Run("drive", func(t *testing.T) { walkDrive(startWalk(t, "google_drive", origin, testToken, "")) })
}

func walkGmail(w *walk) {
	w.do("send_email", `{"to":["ana@example.test"],"subject":"Grüße 日本","body":"Zeile ü","html":"<b>ü</b>","attachments":[{"filename":"a.bin","base64":"AP/+"}]}`,
		"id", "as $mail", "threadId", "as $thread")
	w.do("search_emails", `{"query":"to:ana@example.test"}`, "messages.#.id", `["$mail"]`, "messages.0.subject", "Grüße 日本")
	w.do("get_email", `{"messageId":"$mail"}`, "text", "Zeile ü", "html", "<b>ü</b>", "attachments.0.attachmentId", "as $file")
	w.do("get_attachment", `{"messageId":"$mail","attachmentId":"$file"}`, "base64", "AP/+")
	w.do("reply_to_email", `{"messageId":"$mail","body":"More","replyAll":true}`, "threadId", "$thread")
	w.do("create_reply_draft", `{"messageId":"$mail","body":"Later"}`, "id", "as $draft", "message.threadId", "$thread")
	w.do("list_drafts", `{}`, `drafts.#(id=="$draft").message.threadId`, "$thread")
	w.do("send_draft", `{"draftId":"$draft"}`, "threadId", "$thread")
	w.do("get_thread", `{"threadId":"$thread"}`, "messages.#", "3", `messages.#(text=="More").subject`, "Re: Grüße 日本", `messages.#(text=="Later").to`, "<ana@example.test>")
	w.do("create_draft", `{"subject":"Plan","body":"Soon"}`, "message.id", "as $plan")
	w.do("get_email", `{"messageId":"$plan"}`, "labelIds", `["DRAFT"]`, "text", "Soon")
	w.do("list_labels", `{}`, `labels.#(id=="STARRED").type`, "system")
	w.do("modify_labels", `{"messageId":"$mail","add":["STARRED"]}`, `labelIds.#(=="STARRED")`, "STARRED")
	w.do("trash_email", `{"messageId":"$mail"}`, `labelIds.#(=="TRASH")`, "TRASH")
	w.fails("get_email", `{"messageId":"none"}`, "notFound: ")
}

func walkCalendar(w *walk) {
	const day = `"timeMin":"2040-06-02T00:00:00Z","timeMax":"2040-06-03T00:00:00+02:00"`
	w.do("list_calendars", `{}`, "items.0.id", "primary")
	w.do("create_event", `{"summary":"Lunch","start":"2040-06-02T12:00:00Z","end":"2040-06-02T13:00:00Z","attendees":["Ana <ana@example.test>"]}`, "id", "as $event")
	w.do("list_events", "{"+day+"}", "items.#.id", `["$event"]`, "items.0.attendees.0.displayName", "Ana")
	w.do("find_busy_times", "{"+day+"}", "calendars.primary.busy.#", "1")
	w.do("delete_event", `{"eventId":"$event"}`)
	w.do("list_events", "{"+day+"}", "items.#", "0")
}

func walkDrive(w *walk) {
	w.do("create_folder", `{"name":"Reports"}`, "id", "as $folder")
	w.do("upload_file", `{"name":"a.bin","base64":"AP/+"}`, "id", "as $file")
	w.do("download_file", `{"fileId":"$file"}`, "base64", "AP/+")
	w.do("rename_file", `{"fileId":"$file","name":"Maß.bin"}`)
	w.do("move_file", `{"fileId":"$file","fromFolderId":"root","toFolderId":"$folder"}`)
	w.do("get_file", `{"fileId":"$file"}`, "name", "Maß.bin", "parents", `["$folder"]`)
	w.do("upload_file", `{"name":"b.csv","text":"ü,1\n","mimeType":"text/csv","folderId":"$folder"}`, "id", "as $table")
	w.do("download_file", `{"fileId":"$table"}`, "text", "ü,1\n")
	w.do("search_files", `{"query":"'$folder' in parents","limit":1}`, "files.#", "1", "nextCursor", "as $page")
	w.do("search_files", `{"query":"'$folder' in parents","limit":1,"cursor":"$page"}`, "files.#", "1", "nextCursor", "")
}

func TestGitHubEmulator(t *testing.T) {
	t.Parallel()
	origin := testserver.Emulate(t, "github", `{"github":{"users":[{"login":"ana"}],"repos":[{"owner":"ana","name":"shop","auto_init":true}]}}`)
	w := startWalk(t, "github", origin, testToken, "ana")
	w.kept = []string{"$repo", `"owner":"ana","repo":"shop"`}
	w.do("list_repositories", `{}`, "items.#.name", `["shop"]`)
	w.do("create_issue", `{$repo,"title":"Slow checkout","labels":["bug"]}`, "number", "1")
	w.do("create_issue", `{$repo,"title":"Other"}`, "number", "2")
	w.do("list_issues", `{$repo,"limit":1}`, "items.#", "1", "nextCursor", "as $page")
	w.do("list_issues", `{$repo,"limit":1,"cursor":"$page"}`, "items.#", "1", "nextCursor", "")
	w.do("list_issues", `{$repo,"labels":["bug"]}`, "items.#.number", "[1]")
	w.do("search_issues", `{"query":"repo:ana/shop is:issue checkout"}`, "items.#.number", "[1]")
	w.do("add_comment", `{$repo,"number":1,"body":"Seen \"twice\""}`)
	w.do("list_comments", `{$repo,"number":1}`, "items.0.body", `Seen "twice"`)
	w.do("update_issue", `{$repo,"number":1,"state":"closed"}`)
	w.do("get_issue", `{$repo,"number":1}`, "state", "closed", "title", "Slow checkout")

	head := w.do("write_file", `{$repo,"path":"docs/ü a.md","text":"Maß\n","message":"Add"}`).Get("commit.sha").Str
	w.do("get_file", `{$repo,"path":"docs/ü a.md"}`, "content", "Maß\n", "sha", "as $sha")
	w.do("get_file", `{$repo}`, `items.#(name=="docs").type`, "dir")
	createBranch(t, origin, head)
	w.do("write_file", `{$repo,"path":"docs/ü a.md","text":"New\n","message":"Change","branch":"topic","sha":"$sha"}`)
	w.do("create_pull_request", `{$repo,"title":"Change","head":"topic","base":"main"}`, "number", "3")
	w.do("list_pull_requests", `{$repo}`, "items.#.number", "[3]")
	w.do("list_pull_request_files", `{$repo,"number":3}`, "nextCursor", "")
	w.do("merge_pull_request", `{$repo,"number":3,"merge_method":"squash"}`, "merged", "true")
	w.do("get_pull_request", `{$repo,"number":3}`, "merged", "true")
	w.fails("get_issue", `{$repo,"number":99}`, "not_found: ")
}

func createBranch(t *testing.T, origin, commit string) {
	t.Helper()
	body := strings.NewReader(fmt.Sprintf(`{"ref":"refs/heads/topic","sha":%q}`, commit))
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, origin+"/repos/ana/shop/git/refs", body)
	request.Header.Set("Authorization", "Bearer "+testToken)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	equal(t, response.StatusCode, http.StatusCreated)
}

func TestTwilioEmulator(t *testing.T) {
	t.Parallel()
	origin := testserver.Emulate(t, "twilio", "")
	w := startWalk(t, "twilio", origin, "twilio_test_auth_token", "AC0")
	w.do("list_phone_numbers", `{}`, "incoming_phone_numbers.0.phone_number", "as $own")
	w.do("send_message", `{"to":"+15550001111","from":"$own","body":"1+1 & ü"}`, "sid", "as $first")
	w.do("send_message", `{"to":"+15550001111","from":"$own","body":"Again"}`)
	w.do("get_message", `{"sid":"$first"}`, "body", "1+1 & ü", "to", "+15550001111")
	one := w.do("list_messages", `{"to":"+15550001111","limit":1}`, "nextCursor", "as $page")
	two := w.do("list_messages", `{"to":"+15550001111","limit":1,"cursor":"$page"}`, "messages.#", "1", "nextCursor", "")
	equal(t, one.Get("messages.0.sid").Str == two.Get("messages.0.sid").Str, false)
	w.do("make_call", `{"to":"+15550001111","from":"$own","say":"Hello"}`, "sid", "as $call")
	w.do("end_call", `{"sid":"$call"}`)
	w.do("get_call", `{"sid":"$call"}`, "status", "completed")
	w.do("list_calls", `{"status":"completed"}`, "calls.#.sid", `["$call"]`)
	w.fails("make_call", `{"to":"+15550001111","from":"+15550009999","say":"Hello"}`, "21210: ")
	_, err := w.try("list_calls", `{"cursor":"2"}`)
	equal(t, tool.HasCode(err, tool.CodeValidation), true)

	// Of the emulated services, only this one checks credentials.
	w.open("twilio", origin, `{"token":"wrong"}`)
	_, err = w.session.Test(t.Context(), "")
	equal(t, tool.HasCode(err, tool.CodeUnauthorized), true)
}
