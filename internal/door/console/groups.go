package console

import (
	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/tool"
)

func showGroups(v *visit) error {
	groups, err := v.Access.Groups(v.ctx, v.caller)
	if err != nil {
		return err
	}
	return v.render("groups", "Groups", pageOf(v, groups))
}

// createGroup is saveGroup that never replaces the members of a group whose name was typed again.
func createGroup(v *visit) error {
	_, err := v.Access.Group(v.ctx, v.caller, v.field("name"))
	if err == nil {
		return tool.Errorf(tool.CodeConflict, "There is a group of that name already. Change its members below.")
	}
	if !tool.HasCode(err, tool.CodeNotFound) {
		return err
	}
	return saveGroup(v)
}

func saveGroup(v *visit) error {
	members := access.GroupMembers{Members: splitNames(v.field("members"))}
	_, err := v.Access.PutGroup(v.ctx, v.caller, v.field("name"), members)
	return v.stay(err, "The group is saved.")
}

func removeGroup(v *visit) error {
	return v.stay(v.Access.DeleteGroup(v.ctx, v.caller, v.field("name")), "The group is removed.")
}
