package core

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/errand-run/errand/e2e/rig"
)

// Each page's session runs in bash against its errand.yaml, and its shapes are the answers' keys.
func TestTheManual(t *testing.T) {
	t.Parallel()
	for page, want := range map[string]struct {
		printed []string
		// sent counts the requests to the example's service.
		sent map[string]int
	}{
		"api":       {printed: []string{`"status":"succeeded"`}, sent: map[string]int{"customers/42/orders": 1}},
		"approvals": {printed: []string{"exit 4: it waits", "250"}, sent: map[string]int{"orders/17/refund": 1, "orders/18/refund": 1}},
		"files":     {printed: []string{"Sales are up.\n"}, sent: map[string]int{"report": 1}},
		"teams":     {printed: []string{"/invite/", "reporting-agent", "token.create"}},
		"guests":    {printed: []string{`"account":"their"`, `{"data":{}}`}},
		"migrating": {printed: []string{`{"total":10}`, `"account":"team"`}},
		"security":  {printed: []string{"key"}},
	} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			behind := startService(t)
			files := rig.Examples(t, "docs/"+page+".md", "https://api.shop.example", behind.URL+"/echo",
				"    connector: slack\n", "    connector: slack\n    settings: {baseUrl: "+behind.URL+"/slack}\n")
			if files["errand.yaml"] == "" {
				files["errand.yaml"] = "project: shop"
			}
			s := rig.Dev(t, rig.Options{Files: files, Args: rig.AllowLoopback(), Env: []string{"SLACK_TOKEN=" + slackToken}})
			s.Do(http.MethodPut, v1+"/connectors/slack", rig.Object{"settings": rig.Object{"baseUrl": behind.URL + "/slack"}}).Want(200)

			shell := exec.CommandContext(t.Context(), "bash", "-ec", fmt.Sprintf("errand() { %q \"$@\"; }\n%s", rig.Binary(t), files["session"]))
			shell.Dir, shell.Env = s.Dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(s.Dir, "home"), "ERRAND_URL=" + s.URL, "ERRAND_TOKEN=" + s.Token}
			output, err := shell.CombinedOutput()
			if err != nil || strings.Contains(string(output), `"error":{`) || slices.ContainsFunc(want.printed, func(text string) bool { return !strings.Contains(string(output), text) }) {
				t.Fatalf("%v; want %q in:\n%s", err, want.printed, output)
			}
			for id, count := range want.sent {
				behind.wantCount(t, id, count)
			}
			if got, shown := keysOf(string(output)), keysOf(files["shape"]); len(shown) > 0 && !slices.Equal(got, shown) {
				t.Fatalf("the answers have the keys %v, and the page shows %v", got, shown)
			}
		})
	}
}

func keysOf(answers string) (keys []string) {
	gjson.ForEachLine(answers, func(answer gjson.Result) bool {
		keys = append(keys, answer.Get("@keys").Raw, answer.Get("data.@keys").Raw)
		return true
	})
	return keys
}
