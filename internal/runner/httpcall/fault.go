package httpcall

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/redact"
	"github.com/errand-run/errand/internal/tool"
)

// Rejection describes a reply with an error status, quoting the service's own explanation.
func (r *Reply) Rejection(mask *redact.Masker) *tool.Error {
	explanation := r.Explanation(mask)
	if explanation == "" {
		return tool.Errorf(tool.CodeHTTP, "The service answered %d %s.", r.Status, r.StatusText)
	}
	return tool.Errorf(tool.CodeHTTP, "The service answered %d %s: %s", r.Status, r.StatusText, explanation)
}

// Explanation is the start of an error's body, unless that is a web page or bytes.
func (r *Reply) Explanation(mask *redact.Masker) string {
	if strings.Contains(r.Header.Get("Content-Type"), "html") || !r.IsJSON && r.Body.Kind() != '"' {
		return ""
	}
	return Excerpt(explanationIn(mask.Quotable(r.Body)), mask)
}

// explanationIn gives an error body's message if that is all it says, and else the whole body.
func explanationIn(body jsontext.Value) string {
	// A secret is at most 64 KiB, so one that starts within what is shown is still whole, and is masked.
	const mostRead = 1 << 20
	value := rawjson.Open(body)
	if only := value.Parts(); value.Kind() == '{' && value.Len() == 1 && only.Next() {
		if only.Value.Nests() || only.Value.Kind() == '"' {
			value = only.Value
		}
	}
	if value.Nests() {
		return string(value.AppendCompact(nil, mostRead))
	}
	return tool.Cut(asText(value.Raw()), mostRead)
}

// Excerpt is the start of a service's text, on one line. It masks before it cuts.
func Excerpt(text string, mask *redact.Masker) string {
	const limit = 600
	text = mask.Text(text)
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strings.Join(strings.Fields(text), " ")
}
