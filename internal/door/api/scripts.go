package api

import (
	"github.com/errand-run/errand/internal/door"
	"github.com/errand-run/errand/internal/tool"
)

// Script is the body of the route that runs code.
type Script struct {
	Code           string `json:"code" doc:"The body of an async JavaScript function. It has tools.call."`
	Environment    string `json:"environment,omitzero" empty:"refused" doc:"Where its calls are made. The default is main."`
	Reason         string `json:"reason,omitzero" doc:"Why it calls. Approvers see it as the caller's own words."`
	MaxOutputBytes int    `json:"maxOutputBytes,omitzero" doc:"Cuts the output. The rest can be read for an hour."`
}

func runScript(q *request) error {
	body, err := decode[Script](q, tool.MaxRequestBytes)
	if err != nil {
		return err
	}
	call := door.Call(q.r, "native")
	call.SetScript(body.Code, body.Environment)
	call.Reason, call.Queue = body.Reason, true
	return q.runAndSend(call, body.MaxOutputBytes)
}
