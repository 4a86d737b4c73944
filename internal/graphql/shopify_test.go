//go:build long

package graphql

import (
	"compress/gzip"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/errand-run/errand/internal/rawjson"
	jsonschema "github.com/errand-run/errand/internal/schema"
	"github.com/errand-run/errand/internal/testserver"
)

func TestEveryToolOfShopifysSchemaIsValid(t *testing.T) {
	const version = "2026-10"
	file, err := os.Open(testserver.ShopifySchema(t, version))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(unzipped)
	if err != nil {
		t.Fatal(err)
	}
	var requests []string
	size := 0
	for _, definition := range toolsOf(t, &api{}, string(text)) {
		if _, err := jsonschema.Compile(definition.InputSchema); err != nil {
			t.Errorf("%s: %v", definition.Name, err)
		}
		size += len(definition.InputSchema) + len(definition.Spec)
		var input rawjson.Object
		for _, name := range gjson.GetBytes(definition.InputSchema, "required").Array() {
			input = append(input, rawjson.Member{Name: name.Str, Value: jsontext.Value("null")})
		}
		document, err := documentOf(t, definition, string(input.JSON()))
		if err != nil {
			t.Fatal(err)
		}
		requests = append(requests, `{"query":`+string(rawjson.Quote(document))+`}`)
	}
	t.Logf("%d tools in %d KiB", len(requests), size>>10)
	if faults := testserver.GraphQLFaults(t, testserver.ShopifySchema(t, version), requests); faults != "" || len(requests) < 500 {
		t.Errorf("of %d tools: %s", len(requests), strings.TrimSpace(faults))
	}
}
