package mcpcall

import (
	"bytes"
	"io"
	"os"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/mcpwire"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/runner/localserver"
)

// Whatever message is read from a program's line, writing it gives one line with the same message.
func FuzzAMessageTakesOneLine(f *testing.F) {
	f.Add("{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"a\\n\",\"params\":{\r\n\"a\":\n\"\\n\"}}")
	f.Add(`[{"jsonrpc":"2.0","id":"a","result":{}},{"jsonrpc":"2.0","error":{"code":1,"message":"\r"}},7]`)
	f.Add("Listening on stdio")
	f.Fuzz(func(t *testing.T, text string) {
		for _, message := range parseMessages([]byte(text)) {
			line, rest, _ := bytes.Cut(writtenBy(t, message), []byte("\n"))
			read := parseMessages(line)
			if len(rest) > 0 || bytes.Contains(line, []byte("\r")) || len(read) != 1 ||
				!bytes.Equal(rawjson.Compact(read[0].JSON()), rawjson.Compact(message.JSON())) {
				t.Fatalf("%q was written as %q and %q", text, line, rest)
			}
		}
	})
}

func writtenBy(t *testing.T, message mcpwire.Message) jsontext.Value {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	go func() {
		defer writer.Close()
		(&pipe{process: &localserver.Process{Input: writer}, writing: make(chan struct{}, 1)}).tell(message)
	}()
	written, err := io.ReadAll(reader)
	if err != nil {
		t.Fatal(err)
	}
	return written
}
