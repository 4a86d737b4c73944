package rules

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestTheGuide(t *testing.T) {
	t.Parallel()
	behind := startService(t)
	files := rig.Examples(t, "docs/rules.md", "https://hr.acme.example", behind.URL, "https://crm.acme.example", behind.URL,
		" credentials: {", " settings: {baseUrl: "+behind.URL+"}, credentials: {")
	s := rig.Dev(t, rig.Options{Files: files, Args: rig.AllowLoopback(), Env: []string{"STRIPE_KEY=sk_test_canary", "GMAIL_TOKEN=gmail-canary"}})
	shell := exec.CommandContext(t.Context(), "bash", "-ec", fmt.Sprintf("errand() { %q \"$@\"; }\n%s", rig.Binary(t), files["session"]))
	shell.Dir, shell.Env = s.Dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	output, err := shell.CombinedOutput()
	for _, want := range []string{"ask, by big-refunds", `"card": "[hidden]"`, "deny, by payroll-stays-inside", "1 of 20 used"} {
		if err != nil || !strings.Contains(string(output), want) {
			t.Fatalf("%v; want %q in:\n%s", err, want, output)
		}
	}
	if behind.count("/messages/send") != 1 || behind.count("/refunds") != 0 {
		t.Errorf("the service got %v", behind.bodies)
	}
}
