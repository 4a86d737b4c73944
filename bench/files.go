package main

import (
	"fmt"
	"net/http"
	"os/exec"

	"github.com/tidwall/gjson"

	"github.com/errand-run/errand/bench/service"
)

func errandPassing(l *lab, _ task) (contender, error) {
	e, err := l.startErrand(setup{})
	if err != nil {
		return contender{}, err
	}
	return contender{server: e.server, steps: e.passFile, connections: 1}, nil
}

func (e *errand) passFile() error {
	downloaded, err := e.lab.send(e.native(task{tool: "bench.download", input: `{"q":"file"}`}))
	if err != nil {
		return err
	}
	id := gjson.GetBytes(downloaded, "data.output.body.file").Str
	upload := task{tool: "bench.upload", input: fmt.Sprintf(`{"content":{"file":%q}}`, id), holds: []string{"unchanged"}}
	if _, err := e.lab.send(e.native(upload)); err != nil {
		return err
	}
	_, err = e.lab.send(call{method: http.MethodDelete, url: e.url("/api/v1/files/" + id)}.as(e.automation))
	return err
}

// curlPassing has no server of its own, so the CPU time that it reports is the service's.
func curlPassing(l *lab, _ task) (contender, error) {
	curl := fmt.Sprintf("curl -fsS -H 'Authorization: Bearer %s' %s", service.Key, l.upstream.url("/file"))
	pass := func() error {
		output, err := exec.CommandContext(l.ctx, "sh", "-c", curl+" | "+curl+" -T -").CombinedOutput()
		if err != nil {
			return fmt.Errorf("%w: %.1000s", err, output)
		}
		return nil
	}
	named := &server{Process: l.upstream.Process, name: "curl piped to curl"}
	return contender{server: named, steps: pass, connections: 1}, nil
}
