package mcpserver

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/door"
	"github.com/errand-run/errand/internal/tool"
)

var runCode = newBuiltIn("run_code", annotations{Destructive: true, OpenWorld: true},
	`Run JavaScript that calls tools, and get only what it returns.
Use it to chain calls, or to filter, join or count large results.
Write the body of an async function, in plain JavaScript:

const {rows} = await tools.call("db.query", {query: "SELECT id, email FROM users"});
const found = await Promise.all(rows.slice(0, 5).map((row) => tools.call("crm.find_contact", {email: row.email})));
return found.map((contact) => contact.name);

tools.call(name, input) gives the output that run_tool would, as a value, or throws an error with status, code and message.
describe_tool gives each tool's signature. If you do not know an output's shape, first return a small part of it.
There is no fetch, import or console output. A script may make 100 calls and run for 30 seconds.
If a call needs a person's approval or takes long, the script waits and then goes on by itself:
do not run it again; get_execution gives its outcome.`,
	`"properties": {
		"code": {"type": "string", "description": "The function's body. Use await and return at its top level."},
		"reason": {"type": "string", "description": "Why, for a person who may have to approve"}}, "required": ["code"]`)

// ListedName is what a tool is called at /mcp.
func ListedName(fullName string) string { return wireName(fullName) }

func (x *exchange) runScript(raw jsontext.Value, idempotencyKey string) (result, error) {
	var arguments struct {
		Code   string `json:"code"`
		Reason string `json:"reason"`
	}
	if err := read(x, runCode, raw, &arguments); err != nil {
		return result{}, err
	}
	call := door.Call(x.r, "mcp")
	call.SetScript(arguments.Code, x.environment)
	call.IdempotencyKey, call.Reason = cmp.Or(idempotencyKey, call.IdempotencyKey), cmp.Or(arguments.Reason, x.reason)
	call.Queue, call.JoinPending, call.MaxOutputBytes = true, true, x.resultBytes
	call.Downloads = tool.FilesForModels
	execution, err := x.Executions.Run(x.r.Context(), x.caller, call)
	door.Announce(x.w, execution)
	if err != nil {
		return result{execution: execution}, err
	}
	return x.resultOf(execution), nil
}
