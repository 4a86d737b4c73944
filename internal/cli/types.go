package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/manifest"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/runner/function"
	"github.com/errand-run/errand/internal/schema"
	"github.com/errand-run/errand/internal/tool"
	"github.com/errand-run/errand/internal/toolset"
)

const typesFile = "errand.d.ts"

func newTypesCommand() *cobra.Command {
	var environment string
	const summary = "Write errand.d.ts, with the inputs of a project's functions and of the tools that they use"
	cmd := clientCommand("types [DIR]", summary, cobra.MaximumNArgs(1), func(c *client, args []string) error {
		dir := folderOf(args)
		loaded, err := manifest.Load(dir, manifest.Options{Environment: environment})
		if err != nil {
			return refused(err)
		}
		used, err := usedInputs(c, loaded.Project, stage{environment: environment})
		if err != nil {
			return err
		}
		path := filepath.Join(dir, typesFile)
		if err := os.WriteFile(path, []byte(declarations(loaded.Project, used)), 0o644); err != nil {
			return err
		}
		return c.show(rawjson.Object{{Name: "file", Value: rawjson.Quote(path)}}.JSON(), "Wrote %s.", path)
	})
	environmentFlag(cmd, &environment)
	return cmd
}

// usedInputs gives the type of each used tool's input. Only the server knows those of a connection.
func usedInputs(c *client, project *manifest.Project, in stage) (map[string]string, error) {
	own, used := map[string]string{}, map[string]string{}
	for _, definition := range project.Tools {
		own[project.Name+"."+definition.Name] = schema.TypeScript(definition.InputSchema)
	}
	for _, definition := range project.Tools {
		for _, name := range definition.Uses {
			if used[name] = cmp.Or(used[name], own[name]); used[name] != "" {
				continue
			}
			described, err := get[toolset.Summary](c, in.path(route("/tools/%s", name)))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			used[name] = schema.TypeScript(described.data.InputSchema)
		}
	}
	return used, nil
}

func declarations(project *manifest.Project, used map[string]string) string {
	var out strings.Builder
	out.WriteString(function.TypeDeclarations)
	out.WriteString("\n// Written by `errand types`. A function's arguments are Errand.Args<Errand.Inputs[\"NAME\"]>.\n")
	out.WriteString("declare namespace Errand {\n  interface Inputs {\n")
	for _, definition := range project.Tools {
		if definition.Kind == tool.KindFunction {
			fmt.Fprintf(&out, "    %s: {%s};\n", rawjson.Quote(definition.Name), strings.Join(inputVars(&definition), "; "))
		}
	}
	out.WriteString("  }\n\n  interface ToolInputs {\n")
	for _, name := range slices.Sorted(maps.Keys(used)) {
		fmt.Fprintf(&out, "    %s: %s;\n", rawjson.Quote(name), used[name])
	}
	out.WriteString("  }\n}\n")
	return out.String()
}

// inputVars are the inputs as a function gets them: with their defaults, and with its secrets.
func inputVars(definition *tool.Definition) (members []string) {
	for _, input := range definition.Inputs {
		typeName := string(input.Type)
		if input.Type == tool.TypeJSON {
			typeName = "any"
		} else if input.Default.Kind() == 'n' {
			typeName += " | null"
		}
		members = append(members, fmt.Sprintf("%s: %s", rawjson.Quote(input.Name), typeName))
	}
	for _, name := range slices.Sorted(maps.Keys(definition.Secrets)) {
		members = append(members, fmt.Sprintf("%s: string", rawjson.Quote(name)))
	}
	return members
}
