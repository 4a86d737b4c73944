package mcpwire

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
)

func FuzzMessagesSurviveEncoding(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":9007199254740993,"result":{"n":1.10}}`)
	f.Add(`{"jsonrpc":"2.0","id":"a","error":{"code":-1,"message":"\"","data":[]}}`)
	f.Add(`{"jsonrpc":"2.0","method":"m","params":{}}`)
	f.Fuzz(func(t *testing.T, raw string) {
		first, err := Parse([]byte(raw))
		if err != nil {
			return
		}
		second, err := Parse(first.JSON())
		if err != nil || !bytes.Equal(first.ID, second.ID) || !bytes.Equal(first.JSON(), second.JSON()) {
			t.Errorf("%s became %s, %v", first.JSON(), second.JSON(), err)
		}
	})
}

const mirroredSchema = `{"properties":{"a":{"properties":{"text":{"type":"string","x-mcp-header":"Text"}}},"n":{"type":"integer","x-mcp-header":"N"}}}`

func FuzzMirroredTextArrivesIntact(f *testing.F) {
	for _, text := range []string{"", "eu", " padded ", "a\r\nX: y", "世界", "=?base64?QQ==?=", "=?base64?="} {
		f.Add(text)
	}
	mirrors, err := FindMirrors([]byte(mirroredSchema))
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		arguments := func(text string) jsontext.Value {
			return []byte(`{"n":1e2,"a":{"text":` + string(rawjson.Quote(text)) + `}}`)
		}
		header := http.Header{}
		mirrors.Set(header, arguments(text))
		if sent := header.Get("Mcp-Param-Text"); !isPrintable(sent) || sent != strings.TrimSpace(sent) || header.Get("Mcp-Param-N") != "100" {
			t.Errorf("sent %q", header)
		}
		if received, ok := decodeValue(header["Mcp-Param-Text"]); !ok || received != String(rawjson.Quote(text)) {
			t.Errorf("%q arrives as %q", text, received)
		}
	})
}

func TestBadMirrorsAreNamed(t *testing.T) {
	for schema, want := range map[string]string{
		`{"type":"string","x-mcp-header":"A"}`:                                                               "not on a property",
		`{"properties":{"a":{"items":{"type":"string","x-mcp-header":"A"}}}}`:                                "not on a property",
		`{"anyOf":[{"properties":{"a":{"type":"string","x-mcp-header":"A"}}}]}`:                              "not on a property",
		`{"properties":{"a":{"type":"string","x-mcp-header":"A B"}}}`:                                        "not a header's name",
		`{"properties":{"a":{"type":"number","x-mcp-header":"A"}}}`:                                          "not on a string",
		`{"properties":{"a":{"type":"string","x-mcp-header":"A"},"b":{"type":"string","x-mcp-header":"a"}}}`: "used twice",
	} {
		if _, err := FindMirrors([]byte(schema)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", schema, err, want)
		}
	}
	if found, err := FindMirrors([]byte(`{"properties":{"x-mcp-header":{"default":{"x-mcp-header":1}}}}`)); err != nil || found != nil {
		t.Errorf("data that only looks like a mark gave %v, %v", found, err)
	}
}
