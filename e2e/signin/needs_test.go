package signin

import (
	"regexp"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestAnAssistantAsksForAnAccountThatItsNamesakeDoesNotGet(t *testing.T) {
	t.Parallel()
	o := openOffice(t, rig.OnPostgreSQL(t))
	ada := o.hire("member")
	asking, namesake := o.allow(ada.browser, "Helper"), o.allow(ada.browser, "Helper")
	advice := asking.call("slack_list_channels", "{}").Want(200, "result.isError", true)
	ada.browser.Open(linkIn(advice)).Shows(200, "Helper", "list_channels").
		Submit("Connect", "do", "paste", "token", "xoxb-slack-canary").Shows(200, "Connected")
	asking.gets("slack_list_channels", "of-slack")
	namesake.call("slack_list_channels", "{}").Lacks("of-slack")
}

// linkIn finds the link that an assistant is told to show.
func linkIn(answer *rig.Response) string {
	return regexp.MustCompile(`http\S+`).FindString(answer.Text("result.content.0.text"))
}

func TestAnAssistantIsNotSentRoundInCircles(t *testing.T) {
	t.Parallel()
	o := openOffice(t, nil)

	o.part("a connection with a name of its own", func(_ *testing.T, o office) {
		ada := o.hire("member")
		helper := o.allow(ada.browser, "Helper")
		connect(ada.Client, "work")
		ada.browser.Open(linkIn(helper.call("connect_service", `{"service":"slack"}`))).
			Submit("Connect", "do", "allow").Shows(200, "work")
		helper.gets("slack_list_channels", "is connected as work")
		helper.gets("work_list_channels", "of-work")
		helper.call("connect_service", `{"service":"slack"}`).Mentions("result.content.0.text", "is connected as work")
		helper.call("connect_service", `{"service":"work"}`).Mentions("result.content.0.text", "writes: true")
		ada.browser.Open(linkIn(helper.call("connect_service", `{"service":"slack","writes":true}`))).
			Submit("Connect", "do", "allow").Shows(200, "work")
		helper.call("connect_service", `{"service":"work"}`).Mentions("result.content.0.text", "nothing more")
	})

	o.part("reads only", func(_ *testing.T, o office) {
		ada := o.hire("member")
		reader := o.allow(ada.browser, "Reader", "readsOnly", "on")
		ada.browser.Open(linkIn(reader.call("slack_send_message", "{}"))).
			Shows(200, "every tool that only reads").Lacks("send_message", "makes changes")
	})
}
