//go:build long

package production

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

func TestPrometheusScrapes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, []string{"ERRAND_METRICS_TOKEN=" + metricsToken}, "--max-calls", "2")
	rules := "groups:\n- name: errand\n  rules:\n"
	for i, alert := range strings.Split(strings.TrimSpace(rig.Example(t, "docs/operations.md", "alerts")), "\n") {
		rules += fmt.Sprintf("  - {alert: FromTheManual%d, expr: %q}\n", i, alert)
	}
	dir := rig.Folder(t, rig.Files{"rules.yaml": rules, "prometheus.yaml": fmt.Sprintf(`
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [rules.yaml]
scrape_configs:
  - {job_name: errand, authorization: {credentials: %s}, static_configs: [{targets: [%q]}]}
`, metricsToken, strings.TrimPrefix(w.URL, "http://"))})
	_, addr := testserver.Start(t, func(addr string) testserver.Command {
		return testserver.Command{Path: "prometheus", Dir: dir, Ready: testserver.Listening(addr), Args: []string{
			"--config.file=prometheus.yaml", "--storage.tsdb.path=data", "--web.listen-address=" + addr,
		}}
	})
	holds := func(query string) {
		t.Helper()
		rig.Eventually(t, query, func() bool {
			return w.As("").Get("http://" + addr + "/api/v1/query?query=" + url.QueryEscape(query)).Get("data.result.0").Exists()
		})
	}
	holds(`up{job="errand"} == 1`)

	agent, _ := w.agent("counted")
	everyKindWorks(agent)
	holds(`errand_calls_total{kind="action",status="succeeded"} == 3`)
	holds(`histogram_quantile(0.5, sum by (le) (rate(errand_call_duration_seconds_bucket[5m]))) > 0`)
	holds(`absent(ALERTS)`)

	// Both alerts fire at the very first event of their kind.
	w.Post(instances, rig.Object{
		"name": "down", "connector": "slack", "scope": "team",
		"settings": rig.Object{"baseUrl": w.service.URL + "/broken"}, "credentials": rig.Object{"token": "xoxb-canary"},
	}).Want(201)
	w.Do(http.MethodPatch, instances+"/down/tools/send_message", `{"requiresApproval":false}`).Want(200)
	agent.Run("down.send_message", `{"channel":"C0123456789","text":"x"}`).Want(200, "data.status", "unknown")
	held := w.hold(agent, "held")
	agent.Run("shop.get", nil).Want(503)
	holds(`count(ALERTS{alertstate="firing"}) == 2`)
	w.service.release()
	<-held
}
