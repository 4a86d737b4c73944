package rawjson

import "github.com/go-json-experiment/json/jsontext"

// MapMembers copies valid JSON, and has change give the value of each member at any depth, innermost first.
// A member for which it gives nil is left out. The copy has no spacing.
func MapMembers(text []byte, change func(jsontext.Value) jsontext.Value) jsontext.Value {
	return appendMapped(make([]byte, 0, len(text)), OpenIndexed(text), change)
}

func appendMapped(out []byte, value Value, change func(jsontext.Value) jsontext.Value) []byte {
	raw := value.Raw()
	if !value.Nests() {
		return append(out, raw...)
	}
	out = append(out, raw[0])
	opened := len(out)
	for part := value.Parts(); part.Next(); {
		partStart := len(out)
		if partStart > opened {
			out = append(out, ',')
		}
		if value.Kind() == '[' {
			out = appendMapped(out, part.Value, change)
			continue
		}
		out = append(append(out, part.Name.Raw()...), ':')
		valueStart := len(out)
		out = appendMapped(out, part.Value, change)
		if changed := change(out[valueStart:]); changed == nil {
			out = out[:partStart]
		} else {
			out = append(out[:valueStart], changed...)
		}
	}
	return append(out, raw[len(raw)-1])
}
