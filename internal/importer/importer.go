// Package importer turns a Voiceflow export into the files of a project.
package importer

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/errand-run/errand/internal/catalog"
	"github.com/errand-run/errand/internal/manifest"
	"github.com/errand-run/errand/internal/tool"
)

// File is one file of the project. Its path has slashes, and no part of it is taken from the export as it is.
type File struct {
	Path, Content string
}

// Report says what became of the export. All but Project and Tools are sentences.
type Report struct {
	Project string `json:"project"`
	// Tools are full names; a connection's end in a star.
	Tools []string `json:"tools"`
	// Writes are the tools that may change something without asking anyone.
	Writes  []string `json:"writes"`
	LeftOut []string `json:"leftOut"`
	ToDo    []string `json:"toDo"`
}

// conversion is one import under way.
type conversion struct {
	export  *Export
	catalog *catalog.Catalog
	report  Report
	files   []File

	toolNames, connectionNames names
	values                     *values

	functions, apiTools, connections, integrations mapping
}

// Convert makes the project. It has the export's name, or else fallbackName.
func Convert(export *Export, fallbackName string, connectors *catalog.Catalog) ([]File, Report, error) {
	c := &conversion{export: export, catalog: connectors, values: newValues(export)}
	var exportedName, id string
	if export.Project != nil {
		exportedName, id = export.Project.Name, export.Project.ID
	}
	c.report.Project = c.connectionNames.take(cmp.Or(slug(exportedName), slug(fallbackName), "imported"))
	var head mapping
	head.setText("project", c.report.Project)
	if manifest.CheckName(id) == nil {
		head.setText("id", id)
	}
	head.setText("fetch", "voiceflow")
	head.setText("approval", string(tool.ApprovalNever))

	if err := c.addFunctions(); err != nil {
		return nil, Report{}, err
	}
	c.addAPITools()
	c.addIntegrations()
	c.addMCPServers()
	c.noteSecretInputs()
	c.noteSteps()
	c.report.ToDo = append(c.report.ToDo, c.values.toDo()...)

	text, err := c.manifest(head)
	c.files = append(c.files, File{manifest.FileName, text})
	if dotenv := c.values.dotenv(); dotenv != "" {
		c.files = append(c.files, File{".env", dotenv})
	}
	return c.files, c.report, err
}

func (c *conversion) manifest(head mapping) (string, error) {
	text, err := head.encode()
	parts := []string{"# yaml-language-server: $schema=errand.schema.json\n" + text}
	for _, section := range []struct {
		key     string
		content mapping
	}{
		{"variables", c.values.variableSection()}, {"secrets", c.values.secretSection()}, {"functions", c.functions},
		{"apiTools", c.apiTools}, {"connections", c.connections}, {"integrations", c.integrations},
	} {
		if len(section.content) > 0 && err == nil {
			var whole mapping
			whole.set(section.key, section.content.block())
			text, err = whole.encode()
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n"), err
}

func (c *conversion) leaveOut(kind string, what item, reason error) {
	line, _, _ := strings.Cut(reason.Error(), "\n")
	c.report.LeftOut = append(c.report.LeftOut,
		fmt.Sprintf("The %s %.100q: %s.", kind, what.Name, strings.TrimSuffix(line, ".")))
}

func (c *conversion) toDo(format string, args ...any) {
	c.report.ToDo = append(c.report.ToDo, fmt.Sprintf(format, args...))
}

// describe starts a tool's entry with what functions and API tools share.
func (c *conversion) describe(name string, from item, settings settings) mapping {
	var entry mapping
	c.setID(&entry, from.ID)
	description := strings.TrimSpace(from.Description)
	if description == "" && slug(from.Name) == "" { // a name in another script would be lost
		description = strings.TrimSpace(from.Name)
	}
	entry.setText("description", description)
	if settings.TimeoutMs > tool.MaxTimeout.Milliseconds() {
		c.toDo("Check that %s ends within %s. Voiceflow gave it %d ms.", name, tool.MaxTimeout, settings.TimeoutMs)
	}
	if limited := min(settings.TimeoutMs, tool.MaxTimeout.Milliseconds()); limited > 0 {
		entry.setText("timeout", (time.Duration(limited) * time.Millisecond).String())
	}
	c.report.Tools = append(c.report.Tools, c.report.Project+"."+name)
	return entry
}

// setID keeps an id that no other tool has, as its id or as its name.
func (c *conversion) setID(entry *mapping, id string) {
	if manifest.CheckName(id) == nil && c.toolNames.reserve(id) {
		entry.setText("id", id)
	}
}

// noteSteps reports the canvas's own requests and code, which are not tools there either.
func (c *conversion) noteSteps() {
	if len(c.export.Diagrams) == 0 {
		return
	}
	counts := map[string]int{}
	for _, diagram := range c.export.Diagrams {
		for _, node := range diagram.Nodes {
			counts[node.Type]++
		}
	}
	sentence := "The conversation: its workflows, agents, prompts and knowledge base"
	if steps := counts["api"] + counts["api-v2"] + counts["code"]; steps > 0 {
		sentence += fmt.Sprintf(", and the API and JavaScript steps on its canvas (%d)", steps)
	}
	c.report.LeftOut = append(c.report.LeftOut, sentence+".")
}
