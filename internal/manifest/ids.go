package manifest

import (
	"maps"
	"slices"
)

// ids gathers the names by which clients of another product know the project and its tools.
func (c *compiler) ids(project *Project) {
	if project.ID = c.file.ID; project.ID != "" {
		c.checkName("id", project.ID)
	}
	names := map[string]bool{}
	for _, definition := range project.Tools {
		names[definition.Name] = true
	}
	project.ToolIDs = map[string]string{}
	add := func(path, id, name string) {
		switch other, taken := project.ToolIDs[id]; {
		case id == "" || id == name:
		case taken:
			c.add(path+".id", "%s has this id too; give each tool its own", other)
		case names[id]:
			c.add(path+".id", "is the name of another tool; choose another id")
		default:
			c.checkName(path+".id", id)
			project.ToolIDs[id] = name
		}
	}
	for _, entry := range c.file.Functions {
		add("functions."+entry.Name, entry.Tool.ID, entry.Name)
	}
	for _, entry := range c.file.APITools {
		add("apiTools."+entry.Name, entry.Tool.ID, entry.Name)
	}
	for _, entry := range c.file.Connections {
		for _, name := range slices.Sorted(maps.Keys(entry.Tools)) {
			add("connections."+entry.Name+".tools."+name, entry.Tools[name].ID, entry.Name+"."+name)
		}
	}
}
