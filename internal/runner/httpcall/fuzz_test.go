package httpcall

import (
	"encoding/base64"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

func FuzzAFileArrivesWhole(f *testing.F) {
	f.Add([]byte("\xfb\xff?"), `{"text":"a","filename":"a\nb"}`)
	f.Add([]byte{}, `{"base64":"YQ==\r\n","contentType":"a/b"}`)
	f.Fuzz(func(t *testing.T, content []byte, given string) {
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding, base64.RawURLEncoding} {
			file, err := ParseFile("f", rawjson.Quote(encoding.EncodeToString(content)+"\n"), tool.Files{})
			if err != nil {
				t.Fatal(err)
			}
			if got, _ := io.ReadAll(file.Open()); string(got) != string(content) {
				t.Fatalf("%q arrived as %q", content, got)
			}
		}
		file, err := ParseFile("f", jsontext.Value(given), tool.Files{})
		if err != nil {
			return
		}
		got, _ := io.ReadAll(file.Open())
		if int64(len(got)) != file.Size || strings.ContainsAny(file.Name+file.ContentType, "\r\n") {
			t.Fatalf("%s gives %+v with %q", given, file.FileInfo, got)
		}
	})
}

// A reply with errors is no success, and a mutation that gave a result is never said to have failed.
func FuzzGraphQLReply(f *testing.F) {
	f.Add(`{"data":{"a":{"id":1}},"errors":[{"message":"m","path":["a","b"]}]}`)
	f.Add(`{"data":{"a":null},"errors":[{"extensions":{"code":"THROTTLED"}}]}`)
	f.Add(`{"data":{},"errors":[]}`)
	f.Fuzz(func(t *testing.T, body string) {
		var said struct {
			Data   map[string]*jsontext.Value `json:"data"`
			Errors []jsontext.Value           `json:"errors"`
		}
		if json.Unmarshal([]byte(body), &said) != nil {
			return
		}
		result, failed := (&Reply{Status: http.StatusOK, Body: jsontext.Value(body)}).GraphQLFailure(true, nil)
		if failed != (len(said.Errors) > 0 || said.Data == nil) {
			t.Fatalf("%s: failed is %v", body, failed)
		}
		for name, value := range said.Data {
			if failed && name != "__typename" && value != nil && (result.Status != tool.StatusUnknown || result.MayRepeat(true)) {
				t.Fatalf("%s gives %+v", body, result)
			}
		}
	})
}
