package mcpserver

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/mcpwire"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/schema"
	"github.com/errand-run/errand/internal/tool"
	"github.com/errand-run/errand/internal/toolset"
)

// entry is a tool as a client sees it.
type entry struct {
	Name        string         `json:"name"`
	Title       string         `json:"title,omitzero"`
	Description string         `json:"description"`
	InputSchema jsontext.Value `json:"inputSchema"`
	// OutputSchema is only for describe_tool. A client holds every result to a listed one,
	// which a wait for approval, a page of a long result or a masked value cannot meet.
	OutputSchema jsontext.Value `json:"outputSchema,omitzero"`
	Annotations  annotations    `json:"annotations"`
	// Signature is only for describe_tool too. It says in TypeScript how run_code calls the tool.
	Signature string `json:"signature,omitzero"`
}

type annotations struct {
	Title       string `json:"title,omitzero"`
	ReadOnly    bool   `json:"readOnlyHint"`
	Destructive bool   `json:"destructiveHint"`
	Idempotent  bool   `json:"idempotentHint"`
	OpenWorld   bool   `json:"openWorldHint"`
}

const approvalNotice = "A call may wait for a person's approval; get_execution then gives its outcome."

func entryOf(summary toolset.Summary) entry {
	definition := summary.Tool.Definition
	description := cmp.Or(definition.Description, definition.Title, "Runs "+summary.Name+".")
	if summary.RequiresApproval {
		description += "\n\n" + approvalNotice
	}
	return entry{
		Name: wireName(summary.Name), Title: definition.Title, Description: description,
		InputSchema: listedSchema(definition.InputSchema), Annotations: annotationsOf(definition, summary.Effect),
	}
}

// annotationsOf states the effect that Errand enforces. A remote tool's own hints
// about a write count only if it too calls itself a write.
func annotationsOf(definition *tool.Definition, effect tool.Effect) annotations {
	own := rawjson.Members(definition.Annotations)
	read, agreedWrite := effect == tool.EffectRead, definition.Effect == tool.EffectWrite
	return annotations{
		Title:       mcpwire.String(own.Get("title")),
		ReadOnly:    read,
		Destructive: !read && (!agreedWrite || own.Get("destructiveHint").Kind() != 'f'),
		Idempotent:  read || agreedWrite && own.Get("idempotentHint").Kind() == 't',
		OpenWorld:   own.Get("openWorldHint").Kind() != 'f',
	}
}

// listedSchema is an input schema in the form that clients insist on: one odd schema makes them reject the whole list.
func listedSchema(input jsontext.Value) jsontext.Value {
	return withWireInputs(rawjson.Members(schema.Portable(input))).JSON()
}
