package console

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/project"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/toolset"
)

// snippet is text to copy, under the name of its tab.
type snippet struct{ Name, Code string }

const curlCall = `curl %s \
  -H "Authorization: Bearer $ERRAND_TOKEN" \
  -H "Content-Type: application/json" \
  --data-raw %s`

const javaScriptCall = `const response = await fetch(%s, {
  method: "POST",
  headers: {
    "Authorization": "Bearer " + process.env.ERRAND_TOKEN,
    "Content-Type": "application/json",
  },
  body: String.raw%s,
});
console.log(await response.text());`

const pythonCall = `import os, urllib.request

request = urllib.request.Request(
    %s,
    headers={
        "Authorization": "Bearer " + os.environ["ERRAND_TOKEN"],
        "Content-Type": "application/json",
    },
    data=r'''%s'''.encode(),
)
print(urllib.request.urlopen(request).read().decode())`

// snippets write one call in four ways. Each carries the JSON as text, so that no number loses a digit.
func snippets(origin string, ref toolset.Ref, input jsontext.Value) []snippet {
	if input == nil {
		input = jsontext.Value("{}")
	}
	call := rawjson.Object{{Name: "tool", Value: rawjson.Quote(ref.Name)}, {Name: "input", Value: input}}
	command := "errand run " + shellWord(ref.Name)
	if ref.Environment != "" && ref.Environment != project.Main {
		call = append(call, rawjson.Member{Name: "environment", Value: rawjson.Quote(ref.Environment)})
		command += " --env " + shellWord(ref.Environment)
	}
	if ref.Draft {
		call = append(call, rawjson.Member{Name: "version", Value: rawjson.Quote("draft")})
		command += " --draft"
	}
	address, body := origin+"/api/v1/executions", pretty(call.JSON())
	// What would end a literal can stand only inside a JSON string, where an escape means the same.
	inBackticks := strings.NewReplacer("`", `\u0060`, "${", `$\u007b`).Replace(body)
	inQuotes := strings.ReplaceAll(body, "''", `'\u0027`)
	return []snippet{
		{"curl", fmt.Sprintf(curlCall, shellWord(address), shellWord(body))},
		{"JavaScript", fmt.Sprintf(javaScriptCall, rawjson.Quote(address), "`"+inBackticks+"`")},
		{"Python", fmt.Sprintf(pythonCall, rawjson.Quote(address), inQuotes)},
		{"errand run", command + " --input " + shellWord(pretty(input))},
	}
}

func shellWord(text string) string {
	if text != "" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:/") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

const mcpSettings = `{
  "mcpServers": {
    "errand": {
      "type": "http",
      "url": %s,
      "headers": {"Authorization": "Bearer %s"}
    }
  }
}`

const bridgeSettings = `{
  "mcpServers": {
    "errand": {
      "command": "errand",
      "args": ["mcp"],
      "env": {"ERRAND_URL": %s, "ERRAND_TOKEN": "%s"}
    }
  }
}`

// tokenSnippets are the places where a new token goes.
func tokenSnippets(origin, token string) []snippet {
	return []snippet{
		{"Token", token},
		{"MCP by URL", fmt.Sprintf(mcpSettings, rawjson.Quote(origin+"/mcp"), token)},
		{"MCP by command", fmt.Sprintf(bridgeSettings, rawjson.Quote(origin), token)},
		{"Shell", "export ERRAND_URL=" + shellWord(origin) + "\nexport ERRAND_TOKEN=" + token},
	}
}
