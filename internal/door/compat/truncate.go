package compat

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

const maxPayloadBytes = 64 << 10

// payloads are the paths to the parts of an output that are cut one by one. * is any member or item.
var payloads = map[tool.Kind][][]string{
	tool.KindFunction: {{"outputVars", "*"}, {"traces", "*", "payload"}},
	tool.KindAPI:      {{"body"}},
	tool.KindAction:   {{}},
	tool.KindMCP:      {{}},
}

// truncate replaces each payload past 64 KiB by a string that holds the start of its JSON.
func truncate(kind tool.Kind, output jsontext.Value) (_ jsontext.Value, truncated bool) {
	for _, path := range payloads[kind] {
		var cut jsontext.Value
		done := 0
		eachLong(rawjson.Open(output), path, func(payload rawjson.Value) {
			// One byte more tells whether all of it fits, and where the last whole character ends.
			start := payload.AppendCompact(nil, maxPayloadBytes+1)
			if len(start) > maxPayloadBytes {
				start, truncated = rawjson.Quote(tool.Cut(start, maxPayloadBytes)), true
			}
			cut = append(append(cut, output[done:payload.Offset()]...), start...)
			done = payload.Offset() + len(payload.Raw())
		})
		if cut != nil {
			output = append(cut, output[done:]...)
		}
	}
	return output, truncated
}

// eachLong visits the values at path that are past the limit as they are written.
func eachLong(value rawjson.Value, path []string, visit func(rawjson.Value)) {
	switch {
	case value.Kind() == 0 || len(value.Raw()) <= maxPayloadBytes:
	case len(path) == 0:
		visit(value)
	default:
		for part := value.Parts(); part.Next(); {
			if path[0] == "*" || path[0] == string(part.Name.Text()) {
				eachLong(part.Value, path[1:], visit)
			}
		}
	}
}
