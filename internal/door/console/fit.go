package console

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/tool"
	"github.com/errand-run/errand/internal/toolset"
)

// fitForm is how a connection's tool is fitted to its callers, for someone who manages the connection.
type fitForm struct {
	Description, Fixed, Output, Timeout string
	// Declared is set if errand.yaml has the say, and Refused if what was typed is shown again.
	Declared, Refused bool
}

// Fit is nil for a project's tool, and for anyone but a manager.
func (t *trial) Fit() *fitForm {
	v, shown := t.visit, t.Tool.Tool
	if shown.Connection == nil || !shown.Connection.ManagedBy(v.caller) {
		return nil
	}
	if v.field("do") == "fit" {
		return &fitForm{
			Description: v.field("description"), Fixed: v.field("fixed"), Output: v.field("output"),
			Timeout: v.field("timeout"), Refused: true,
		}
	}
	return &fitForm{
		Description: *cmp.Or(shown.Fit.Description, new("")), Fixed: string(shown.Fit.Fixed),
		Output: *cmp.Or(shown.Fit.Output, new("")), Timeout: *cmp.Or(shown.Fit.Timeout, new("")),
		Declared: shown.Connection.ProjectID != "",
	}
}

func fitTool(v *visit) error {
	shown, err := v.Tools.Describe(v.ctx, v.caller, toolset.Ref{Name: v.path("name")})
	if err != nil {
		return err
	} else if shown.Tool.Connection == nil {
		return tool.Errorf(tool.CodeConflict, "A project's tool is changed in its errand.yaml.")
	}
	var change toolset.ToolChange
	change.Description, change.Output = new(v.field("description")), new(v.field("output"))
	change.Timeout = new(v.field("timeout"))
	change.Fixed = jsontext.Value(cmp.Or(v.field("fixed"), "{}"))
	_, err = v.Tools.ChangeTool(v.ctx, v.caller, shown.Tool.Connection.ID, shown.Tool.Definition.Name, change)
	return v.stay(err, "Callers now get the tool in this form.")
}
