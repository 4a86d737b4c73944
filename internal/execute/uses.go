package execute

import (
	"context"
	"maps"

	"github.com/errand-run/errand/internal/connection"
	"github.com/errand-run/errand/internal/toolset"
)

// usedTool is what an approval of a function holds on to, of a tool in its `uses`.
type usedTool struct {
	Revision   string                 `json:"revision"`
	Connection connection.Fingerprint `json:"connection,omitzero"`
}

// usedTools notes how the tools in the function's `uses` stand now. One that cannot run just now is left out,
// so its call will ask for an approval of its own.
func (c *call) usedTools(ctx context.Context) map[string]usedTool {
	tools, used := c.service.Tools, map[string]usedTool{}
	for _, name := range c.found.Definition.Uses {
		found, err := tools.Find(ctx, c.caller, toolset.Ref{
			Name: name, Environment: c.found.Environment, Draft: c.record.detail.Draft, UsedBy: c.found.OwnerID(),
		})
		if err != nil {
			continue
		}
		prepared, err := tools.Prepare(found.Tool)
		if err != nil {
			continue
		}
		shown := usedTool{Revision: prepared.Revision}
		if found.Connection != nil {
			shown.Connection = found.Connection.Fingerprint(prepared.Session)
		}
		used[name] = shown
	}
	return used
}

// isAsParentWasShown reports whether an inner call's tool is as it was when its function asked for approval.
func (c *call) isAsParentWasShown() bool {
	asked := c.parent.waiting
	if asked == nil {
		return false
	}
	shown, isUsed := asked.Uses[c.found.Name]
	if !isUsed || shown.Revision != c.prepared.Revision {
		return false
	}
	if on := c.found.Connection; on != nil {
		return shown.Connection.Holds(on.Fingerprint(c.prepared.Session))
	}
	return maps.Equal(asked.Variables, c.prepared.Variables) // a project's tools share their variables
}
