package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/errand-run/errand/internal/spelling"
	"github.com/errand-run/errand/internal/tool"
)

// checkUses also checks the names of connections' tools, where those are known.
func (a *application) checkUses(ctx context.Context) error {
	file := a.Project
	bad := file.CheckUses()
	toolsOf := map[string][]string{}
	for _, definition := range file.Tools {
		for i, used := range definition.Uses {
			owner, _, _ := strings.Cut(used, ".")
			written, isDeclared := file.Connections[owner]
			if _, listed := toolsOf[owner]; isDeclared && !listed {
				definitions, known, err := a.Connections.ToolsOnceApplied(ctx, a.caller.WorkspaceID, owner, written)
				if err != nil {
					return err
				}
				toolsOf[owner] = nil
				for i := 0; known && i < len(definitions); i++ {
					toolsOf[owner] = append(toolsOf[owner], owner+"."+definitions[i].Name)
				}
			}
			if names := toolsOf[owner]; names != nil && !slices.Contains(names, used) {
				field := fmt.Sprintf("functions.%s.uses.%d", definition.Name, i)
				bad = append(bad,
					tool.FieldError{Field: field, Message: owner + " has no such tool; " + spelling.Suggest(used, names)})
			}
		}
	}
	if bad != nil {
		return tool.Invalid(bad...)
	}
	return nil
}
