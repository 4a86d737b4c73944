package globals

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/errand-run/errand/internal/runner/function/engine"
)

// randomNatives give another result each time. js/host.d.ts describes every native.
func randomNatives(random io.Reader) []engine.Native {
	return []engine.Native{
		{Name: "fillRandom", Run: func(args engine.Args) (engine.Value, error) {
			_, err := io.ReadFull(random, args.Bytes(0))
			return engine.Value{}, err
		}},
		{Name: "randomUUID", Run: func(engine.Args) (engine.Value, error) {
			id, err := uuid.NewRandomFromReader(random)
			return engine.Text(id.String()), err
		}},
	}
}

// pureNatives depend on their arguments alone.
func pureNatives() []engine.Native {
	return append([]engine.Native{
		{Name: "isExact", Run: nativeIsExact},
		{Name: "hasInexactNumber", Run: nativeHasInexactNumber},
		{Name: "encodeText", Run: encodeText},
		{Name: "encodingName", Run: encodingName},
		{Name: "decodeText", Run: decodeText},
		{Name: "unfinishedBytes", Run: unfinishedBytes},
		{Name: "toBase64", Run: toBase64},
		{Name: "fromBase64", Run: fromBase64},
		{Name: "parseURL", Run: parseURL},
		{Name: "changeURL", Run: changeURL},
		{Name: "decodeForm", Run: decodeForm},
		{Name: "parseMultipart", Run: parseMultipart},
		{Name: "digest", Run: digest},
		{Name: "hmac", Run: signHMAC},
	}, intlNatives()...)
}

func asJSON[T any](value T) (engine.Value, error) {
	text, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	return engine.JSON(text), err
}
