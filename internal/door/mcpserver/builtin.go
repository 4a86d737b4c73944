package mcpserver

import (
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/schema"
	"github.com/errand-run/errand/internal/tool"
)

// builtIn is a tool of the door itself. None of them approves a call.
type builtIn struct {
	entry
	schema func() (*schema.Schema, error)
}

var looksOnly = annotations{ReadOnly: true, Idempotent: true}

var (
	searchTools = newBuiltIn("search_tools", looksOnly,
		"Find tools by what they do. Read a match's input with describe_tool, then call it with run_tool.", `"properties": {
		"query": {"type": "string", "description": "A few words, such as: send slack message"},
		"limit": {"type": "integer", "minimum": 1, "maximum": 50, "default": 10}}, "required": ["query"]`)

	describeTool = newBuiltIn("describe_tool", looksOnly,
		"Give a tool's description, the JSON Schema of its input, and its signature for run_code.", `"properties": {
		"name": {"type": "string", "description": "A name from search_tools"},
		"whole": {"type": "boolean", "description": "Give all of a long description or schema"}}, "required": ["name"]`)

	runTool = newBuiltIn("run_tool", annotations{Destructive: true, OpenWorld: true},
		"Call a tool that search_tools found. "+approvalNotice, `"properties": {
		"name": {"type": "string", "description": "A name from search_tools"},
		"input": {"type": "object", "additionalProperties": true, "description": "The tool's input, as describe_tool gives it"},
		"reason": {"type": "string", "description": "Why, for a person who may have to approve"}}, "required": ["name"]`)

	getExecution = newBuiltIn("get_execution", looksOnly,
		"Wait for a call that needs approval, and give its result. It neither approves nor repeats the call.", `"properties": {
		"id": {"type": "string", "description": "The execution's id"},
		"wait": {"type": "number", "minimum": 0, "default": 25, "description": "Seconds to wait; one call waits at most 50"}}, "required": ["id"]`)

	readResult = newBuiltIn("read_result", looksOnly,
		"Read more of a result that was cut, without running the tool again.", `"properties": {
		"id": {"type": "string", "description": "The execution's id"},
		"pointer": {"type": "string", "description": "A JSON Pointer into the result, such as /body/items; leave it out for the whole"},
		"cursor": {"type": "string", "description": "Where to go on: the cursor of a cut, or the nextCursor of the page before"},
		"limit": {"type": "integer", "minimum": 1, "maximum": 1000000, "description": "The most items or members to give"}}, "required": ["id"]`)
)

func newBuiltIn(name string, hints annotations, description, keywords string) *builtIn {
	inputSchema := jsontext.Value(`{"type": "object", ` + keywords + `, "additionalProperties": false}`)
	return &builtIn{
		entry{Name: name, Description: description, InputSchema: inputSchema, Annotations: hints},
		sync.OnceValues(func() (*schema.Schema, error) { return schema.Compile(inputSchema) }),
	}
}

func isBuiltIn(name string) bool {
	return slices.Contains([]string{searchTools.Name, describeTool.Name, runTool.Name, runCode.Name, getExecution.Name, readResult.Name,
		connectService.Name}, name)
}

// read checks arguments as the pipeline checks any tool's, and puts them in a struct that holds the defaults.
func read[Arguments any](x *exchange, b *builtIn, raw jsontext.Value, into *Arguments) error {
	compiled, err := b.schema()
	if err == nil {
		err = tool.CheckJSON(raw)
	}
	if err != nil {
		return err
	}
	raw, bad, err := compiled.Read(x.r.Context(), raw, schema.AsMeant, budget.From(x.r.Context()))
	if err != nil {
		return err
	} else if bad != nil {
		return tool.Invalid(bad...)
	}
	if json.Unmarshal(raw, into) != nil {
		return tool.InvalidField("", "a number is too large")
	}
	return nil
}
