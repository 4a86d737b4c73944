package console

import (
	"strings"

	"github.com/errand-run/errand/internal/access"
)

// menu is what surrounds every page of a person who is signed in.
type menu struct {
	Daily, Settings []menuItem
	Workspaces      []access.Workspace
}

type menuItem struct {
	// Name is the first segment of the item's path, and its icon.
	Name, Label string
	Current     bool
}

// menu leaves out the pages whose services would turn the person down.
func (v *visit) menu() (m *menu, err error) {
	section, _, _ := strings.Cut(v.r.URL.Path[1:], "/")
	m = new(menu)
	add := func(items *[]menuItem, shown bool, label string) {
		if name := strings.ToLower(label); shown {
			*items = append(*items, menuItem{name, label, name == section})
		}
	}
	for _, label := range []string{"Tools", "Approvals", "Connections", "History", "Files"} {
		add(&m.Daily, true, label)
	}
	add(&m.Settings, v.caller.IsAdmin(), "Projects")
	add(&m.Settings, v.caller.IsAdmin(), "Rules")
	add(&m.Settings, v.caller.Email != "", "Tokens")
	add(&m.Settings, v.caller.IsAdmin(), "People")
	add(&m.Settings, true, "Notifiers")
	add(&m.Settings, v.caller.IsAdmin(), "Audit")
	m.Workspaces, err = v.Access.Workspaces(v.ctx, v.caller)
	return m, err
}
