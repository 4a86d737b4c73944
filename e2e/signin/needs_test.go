package signin

import (
	"regexp"
	"testing"
)

func TestAnAssistantAsksForAnAccountThatItsNamesakeDoesNotGet(t *testing.T) {
	t.Parallel()
	o := openOffice(t, onPostgreSQL(t))
	ada := o.hire("member")
	asking, namesake := o.allow(ada.browser, "Helper"), o.allow(ada.browser, "Helper")
	advice := asking.call("slack_list_channels", "{}").Want(200, "result.isError", true).Text("result.content.0.text")
	ada.browser.Open(regexp.MustCompile(`http\S+`).FindString(advice)).Shows(200, "Helper", "list_channels").
		Submit("Connect", "do", "paste", "token", "xoxb-slack-canary").Shows(200, "Connected")
	asking.gets("slack_list_channels", "of-slack")
	namesake.call("slack_list_channels", "{}").Lacks("of-slack")
}
