package mcpserver

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
	quick "github.com/goccy/go-json"

	"github.com/errand-run/errand/internal/execute"
	"github.com/errand-run/errand/internal/mcpwire"
	"github.com/errand-run/errand/internal/rawjson"
)

// Errand's keys of _meta.
const (
	metaReason         = "errand/reason"
	metaIdempotencyKey = "errand/idempotencyKey"
	metaExecutionID    = "errand/executionId"
	metaStatus         = "errand/status"
)

// result is a JSON-RPC result in parts, so that a payload is copied once, on its way out.
type result struct {
	// texts, if there are any, make the content.
	texts   [][]byte
	images  []image
	isError bool
	members rawjson.Object
	meta    rawjson.Object
	// execution is the record that the result is of, if any.
	execution *execute.Execution
}

func textResult(text []byte) result { return result{texts: [][]byte{text}} }

func (r result) appendTo(out []byte, stateless bool) []byte {
	out = append(out, '{')
	if r.texts != nil {
		out = append(out, `"content":[`...)
		for _, text := range r.texts {
			out = append(appendText(append(out, `{"type":"text","text":`...), text), "},"...)
		}
		for _, one := range r.images {
			out = append(out, `{"type":"image","mimeType":"`+one.mimeType+`","data":`...)
			out = append(append(out, one.data.Raw()...), "},"...)
		}
		out = append(closeWith(out, ']'), ',')
	}
	if r.isError {
		out = append(out, `"isError":true,`...)
	}
	for _, member := range r.members {
		if member.Name == "structuredContent" && member.Value.Kind() != '{' && !stateless {
			// The earlier revisions allow only an object, and their clients reject anything else.
			member.Value = rawjson.Object{{Name: "result", Value: member.Value}}.JSON()
		}
		out = appendMember(out, member.Name, member.Value)
	}
	if stateless {
		out = append(out, `"resultType":"complete",`...)
	}
	if stateless || r.execution != nil {
		out = append(r.appendMeta(append(out, `"_meta":`...), stateless), ',')
	}
	return closeWith(out, '}')
}

// appendText quotes a result's text. That is mostly JSON, whose many quotes go-json escapes four times as fast.
func appendText(out, text []byte) []byte {
	buffer := bytes.NewBuffer(out)
	_ = quick.NewEncoder(buffer).EncodeWithOption(rawjson.Lend(text), quick.DisableHTMLEscape()) // a string cannot fail
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

func (r result) appendMeta(out []byte, stateless bool) []byte {
	out = append(out, '{')
	for _, member := range r.meta {
		out = appendMember(out, member.Name, member.Value)
	}
	if r.execution != nil {
		out = append(rawjson.AppendQuote(append(out, `"`+metaExecutionID+`":`...), r.execution.ID), ',')
		out = append(rawjson.AppendQuote(append(out, `"`+metaStatus+`":`...), r.execution.Status), ',')
	}
	if stateless {
		out = appendMember(out, mcpwire.MetaServer, mcpwire.Identity())
	}
	return closeWith(out, '}')
}

func appendMember(out []byte, name string, value jsontext.Value) []byte {
	return append(append(append(rawjson.AppendQuote(out, name), ':'), value...), ',')
}

// closeWith ends an object or a list, each of whose parts was followed by a comma.
func closeWith(out []byte, bracket byte) []byte {
	if last := len(out) - 1; out[last] == ',' {
		out = out[:last]
	}
	return append(out, bracket)
}
