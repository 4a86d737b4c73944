package catalog

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/mail"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

// mailIn reads a sent message with the standard library, which did not write it.
func mailIn(t *testing.T, request sent) *mail.Message {
	t.Helper()
	raw, err := base64.URLEncoding.DecodeString(gjson.GetBytes(request.body, "raw").Str)
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(raw) {
		if len(line) > 1000 || bytes.ContainsFunc(line, func(r rune) bool { return r > 126 }) {
			t.Fatalf("a line is too long or not ASCII: %q", line)
		}
	}
	message, err := mail.ReadMessage(bytes.NewReader(raw))
	if err != nil {
		t.Fatal(err)
	}
	return message
}

func subjectOf(message *mail.Message) string {
	subject, _ := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	return subject
}

// outline writes a MIME tree on one line, with each leaf's content.
func outline(get func(string) string, body io.Reader) string {
	mediaType, params, _ := mime.ParseMediaType(get("Content-Type"))
	if params["boundary"] == "" {
		if get("Content-Transfer-Encoding") == "base64" {
			body = base64.NewDecoder(base64.StdEncoding, body)
		} else {
			body = quotedprintable.NewReader(body)
		}
		content, _ := io.ReadAll(body)
		_, disposition, _ := mime.ParseMediaType(get("Content-Disposition"))
		name, _ := new(mime.WordDecoder).DecodeHeader(disposition["filename"])
		return fmt.Sprintf("%s %s%q", mediaType, name, content)
	}
	var parts []string
	reader := multipart.NewReader(body, params["boundary"])
	for part, err := reader.NextRawPart(); err == nil; part, err = reader.NextRawPart() {
		parts = append(parts, outline(part.Header.Get, part))
	}
	return mediaType + "(" + strings.Join(parts, ", ") + ")"
}

func TestGmailHeadersAreEncoded(t *testing.T) {
	s := connect(t, "gmail", always(`{"id":"1"}`))
	s.run("send_email", `{"to":"\"Zoë, R\" <z@example.test>, b@example.test","bcc":["c@example.test"],"subject":"Grüße 日本","body":"Zeile ü\n.\n"}`)
	message := mailIn(t, s.last())
	to, _ := message.Header.AddressList("To")
	equal(t, fmt.Sprint(*to[0], *to[1]), "{Zoë, R z@example.test} { b@example.test}")
	equal(t, strings.Contains(message.Header.Get("To"), "<z@example.test>"), true)
	equal(t, message.Header.Get("Bcc"), "<c@example.test>")
	equal(t, message.Header["Cc"] == nil, true)
	equal(t, subjectOf(message), "Grüße 日本")
	equal(t, outline(message.Header.Get, message.Body), `text/plain "Zeile ü\r\n.\r\n"`)
}

func TestGmailRefusesLineBreaksInHeaders(t *testing.T) {
	s := connect(t, "gmail", always(`{"id":"1"}`))
	_, err := s.try("send_email", `{"to":"a@example.test\r\nBcc: x@example.test","cc":"no address","subject":"Hi\r\nBcc: x@example.test","body":"",
		"attachments":[{"filename":"a\r\nX: y","text":""}]}`)
	for _, field := range []string{"to: ", "cc: ", "subject: ", "attachments: "} {
		if !tool.HasCode(err, tool.CodeValidation) || !strings.Contains(err.Error(), field) {
			t.Errorf("%v does not name %s", err, field)
		}
	}
	equal(t, len(s.taken()), 0)
}

func TestGmailRefusesEndlessHeaders(t *testing.T) {
	s := connect(t, "gmail", always(`{"id":"1"}`))
	long := strings.Repeat("a@b.test,", 8000) + "a@b.test"
	for field, input := range map[string]string{
		"to":          `"subject":"","to":"` + long + `"`,
		"subject":     `"subject":"` + long + `"`,
		"attachments": `"subject":"","attachments":[{"text":"","filename":"` + long + `"}]`,
	} {
		if _, err := s.try("create_draft", `{"body":"",`+input+`}`); !tool.HasCode(err, tool.CodeValidation) || !strings.HasPrefix(err.Error(), field) {
			t.Errorf("%s: %v", field, err)
		}
	}
}

func TestGmailSubjectsSurvive(t *testing.T) {
	s := connect(t, "gmail", always(`{"id":"1"}`))
	pieces := rapid.SampledFrom([]string{"word", " x", "ü", "日本", "=?utf-8?q?x?=", "_", "?=", strings.Repeat("x", 90), strings.Repeat("y", 1100), `"`, "👍"})
	rapid.Check(t, func(r *rapid.T) {
		subject := "a" + strings.Join(rapid.SliceOfN(pieces, 0, 12).Draw(r, "pieces"), "")
		subject = strings.TrimSpace(strings.ToValidUTF8(subject[:min(len(subject), 2000)], ""))
		s.run("send_email", `{"to":"a@example.test","body":"","subject":`+string(rawjson.Quote(subject))+`}`)
		if got := subjectOf(mailIn(t, s.last())); got != subject {
			r.Fatalf("got %q", got)
		}
	})
}

func TestGmailStructure(t *testing.T) {
	s := connect(t, "gmail", always(`{"id":"1"}`))
	const alternative = `multipart/alternative(text/plain "Hi", text/html "<b>Hi</b>")`
	const files = `"attachments":[{"filename":"Maß \"1\".pdf","base64":"AP8"},{"filename":"a","contentType":"text/csv","text":"x\ny"}]`
	const attached = `application/pdf Maß "1".pdf"\x00\xff", text/csv a"x\ny")`
	for more, want := range map[string]string{
		`"html":"<b>Hi</b>"`:          alternative,
		files:                         `multipart/mixed(text/plain "Hi", ` + attached,
		`"html":"<b>Hi</b>",` + files: `multipart/mixed(` + alternative + ", " + attached,
	} {
		s.run("send_email", `{"to":"a@example.test","subject":"S","body":"Hi",`+more+`}`)
		message := mailIn(t, s.last())
		equal(t, outline(message.Header.Get, message.Body), want)
	}
}

func TestGmailRepliesThread(t *testing.T) {
	s := connect(t, "gmail", func(r sent) answer {
		if strings.HasSuffix(r.URL.Path, "/sendAs") {
			return answer{body: `{"sendAs":[{"sendAsEmail":"me@example.test"}]}`}
		}
		return answer{body: `{"id":"18ab","threadId":"t9","payload":{"headers":[
			{"name":"Message-Id","value":"<m1@example.test>"},{"name":"References","value":"<m0@example.test>\r\n <m00@example.test>"},
			{"name":"Subject","value":"=?UTF-8?Q?Gr=C3=BC=C3=9Fe?="},{"name":"From","value":"noreply@example.test"},{"name":"Reply-To","value":"Zoë <z@example.test>"},
			{"name":"To","value":"ME@example.test, b@example.test"},{"name":"Cc","value":"z@example.test"}]}}`}
	})
	s.run("reply_to_email", `{"messageId":"18ab","body":"Yes"}`)
	requests := s.taken()
	equal(t, paths(requests), "GET /gmail/v1/users/me/messages/18ab, POST /gmail/v1/users/me/messages/send")
	equal(t, gjson.GetBytes(requests[1].body, "threadId").Str, "t9")
	message := mailIn(t, requests[1])
	equal(t, message.Header.Get("In-Reply-To"), "<m1@example.test>")
	equal(t, message.Header.Get("References"), "<m0@example.test> <m00@example.test> <m1@example.test>")
	equal(t, subjectOf(message), "Re: Grüße")
	equal(t, message.Header.Get("To")+message.Header.Get("Cc"), "=?utf-8?q?Zo=C3=AB?= <z@example.test>")

	s.run("reply_to_email", `{"messageId":"18ab","body":"Yes","replyAll":true}`)
	equal(t, mailIn(t, s.last()).Header.Get("Cc"), "<b@example.test>")
}

func TestGmailRepliesLeaveNobodyOut(t *testing.T) {
	reply := func(cc string) (*standIn, tool.Result) {
		s := connect(t, "gmail", always(`{"payload":{"headers":[{"name":"From","value":"noreply@x.test"},{"name":"Reply-To","value":"help@x.test <help@x.test>"},
			{"name":"Cc","value":""},{"name":"CC","value":`+string(rawjson.Quote(cc))+`}]}}`))
		result, _ := s.try("reply_to_email", `{"messageId":"1","body":"Yes","replyAll":true}`)
		return s, result
	}
	for _, cc := range []string{
		`a@x.test, b@x.test <b@x.test>`, `a@x.test; b@x.test`, `'a@x.test', 'B' <b@x.test>`, `"No, c@x.test" <a@x.test>, Acme [Support] <b@x.test>`,
		`Müller, Jörg <a@x.test>, b@x.test (B, c@x.test)`, `a@x.test, =?windows-1252?Q?J=F6rg?= <b@x.test>`, `undisclosed-recipients:;, a@x.test, =?none?Q?x?= <b@x.test>`,
	} {
		s, _ := reply(cc)
		message := mailIn(t, s.last())
		copied, _ := message.Header.AddressList("Cc")
		if len(copied) != 2 || copied[0].Address+copied[1].Address+message.Header.Get("To") != "a@x.testb@x.test<help@x.test>" {
			t.Errorf("%s: got %v", cc, message.Header)
		}
	}
	s, result := reply(`a@x.test, b@x.test c@x.test`)
	equal(t, fmt.Sprint(result.Status, " ", s.last().Method), "failed GET")
}

func FuzzReceivedAddresses(f *testing.F) {
	f.Add(`a@x.test; "B, (c" <b@x.test>, Acme [1] <c@x.test> (x)`)
	f.Fuzz(func(t *testing.T, header string) {
		var part gmailPart
		if json.Unmarshal([]byte(`{"headers":[{"name":"To","value":`+string(rawjson.Quote(header))+`}]}`), &part) != nil {
			return
		}
		addresses, _ := part.addresses("To")
		for _, address := range addresses {
			if !strings.Contains(address.Address, "@") || strings.ContainsAny(address.String(), "\r\n") {
				t.Fatalf("%q gave %q", header, address)
			}
		}
	})
}

func leaf(mediaType, filename, content string) string {
	return fmt.Sprintf(`{"mimeType":%q,"filename":%q,"headers":[{"name":"Content-Type","value":"%[1]s; charset=iso-8859-1"}],"body":{"size":%[3]d,"data":%q}}`,
		mediaType, filename, len(content), base64.RawURLEncoding.EncodeToString([]byte(content)))
}

func branch(kind string, parts ...string) string {
	return `{"mimeType":"multipart/` + kind + `","parts":[` + strings.Join(parts, ",") + `]}`
}

func readMessage(t *testing.T, payload string) gjson.Result {
	t.Helper()
	return connect(t, "gmail", always(`{"id":"1","payload":`+payload+`}`)).run("get_email", `{"messageId":"1"}`)
}

func TestGmailBodies(t *testing.T) {
	got := readMessage(t, branch("mixed",
		branch("related", branch("alternative", leaf("text/plain", "", "Grüße???>>"), leaf("text/html", "", "<p>caf\xe9</p>"))),
		leaf("text/plain", "notes.txt", "not the body")))
	equal(t, got.Get("text").Str, "Grüße???>>")
	equal(t, got.Get("html").Str, "<p>café</p>")
	equal(t, got.Get("attachments").Raw, `[{"filename":"notes.txt","contentType":"text/plain","size":12}]`)

	equal(t, readMessage(t, leaf("text/html", "", "<style>p{}</style><p>Tom &amp; Ana</p>")).Get("text").Str, "Tom & Ana")
	equal(t, readMessage(t, leaf("text/html", "", `<table><TR><th>Item</th><th>Qty</th></TR><tr><td class="a">2</td><td>15.00</td></tr></table><div>1</div><div>2</div>`)).Get("text").Str, "Item Qty\n2 15.00\n1\n2")
	equal(t, textOfPage(`<head><title>T</title><body><p>Stock < 5, I <3 $19<sup>99</sup></p><pre>a
b</pre>one
<b>li</b>ne <a href="https://x.test/?a&amp;b">here</a>`), "Stock < 5, I <3 $19^99\na\nb\none line here <https://x.test/?a&b>")

	long := readMessage(t, leaf("text/plain", "", strings.Repeat("x", messageTextBytes-7)+testToken+"and more"))
	equal(t, long.Get("text").Str[messageTextBytes-8:], "x[secret")
	equal(t, long.Get("truncated").Bool(), true)
}

func TestGmailSearchSkipsAMessageThatWasJustDeleted(t *testing.T) {
	s := connect(t, "gmail", func(r sent) answer {
		switch id := strings.TrimPrefix(r.URL.Path, "/gmail/v1/users/me/messages"); id {
		case "":
			return answer{body: `{"messages":[{"id":"a"},{"id":"gone"},{"id":"b"}],"nextPageToken":"p2"}`}
		case "/gone":
			return answer{status: 404}
		default:
			return answer{body: `{"id":"` + id[1:] + `","snippet":"it&#39;s"}`}
		}
	})
	equal(t, s.run("search_emails", `{}`).Get(`[messages.#.id,messages.0.snippet,nextCursor]`).Raw, `[["a","b"],"it's","p2"]`)
}
