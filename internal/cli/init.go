package cli

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/cli/projecttest"
	"github.com/errand-run/errand/internal/importer"
	"github.com/errand-run/errand/internal/manifest"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/runner/function"
)

//go:embed starter
var starter embed.FS

const firstSteps = `Wrote the project %[1]s. Test it, and serve it:

  %[2]serrand test
  errand dev

Then, in another terminal:

  %[2]serrand run %[1]s.greet name=you
  errand run %[1]s.refund order=17 amount=250   # waits for you to approve it
  errand mcp config claude-code   # gives an agent these tools
`

func newInitCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "init [DIR]", Short: "Start a project that runs with no account and no network", Args: cobra.MaximumNArgs(1)}
	jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir := folderOf(args)
		name, err := writeStarter(dir)
		if err != nil {
			return err
		}
		if t := terminalOf(cmd); t.asJSON {
			return t.printJSON(rawjson.Object{{Name: "project", Value: rawjson.Quote(name)}}.JSON())
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), firstSteps, name, changeTo(dir))
		return err
	}
	return cmd
}

// changeTo starts a command that must run in dir.
func changeTo(dir string) string {
	if dir == "." {
		return ""
	}
	return "cd " + strconv.Quote(dir) + " && "
}

func folderOf(args []string) string {
	if len(args) == 0 {
		return "."
	}
	return args[0]
}

// writeStarter returns the project's name, which is the folder's as far as a name allows.
func writeStarter(dir string) (string, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	name := strings.Trim(regexp.MustCompile(`[^\w-]+`).ReplaceAllString(filepath.Base(absolute), "-"), "-")
	if manifest.CheckName(name) != nil {
		name = "project"
	}
	var files []importer.File
	for _, path := range []string{manifest.FileName, projecttest.FileName, "greet.js", "refund.js"} {
		content, err := starter.ReadFile("starter/" + path)
		if err != nil {
			return "", err
		}
		files = append(files, importer.File{Path: path, Content: strings.ReplaceAll(string(content), "PROJECT", name)})
	}
	return name, writeProject(dir, files, "errand init my-tools")
}

// writeProject adds the files for editors, and writes nothing if any file exists. example names another folder.
func writeProject(dir string, files []importer.File, example string) error {
	schema, err := manifest.JSONSchema()
	if err != nil {
		return err
	}
	files = append(files,
		importer.File{Path: "errand.schema.json", Content: string(schema)},
		importer.File{Path: "errand.d.ts", Content: function.TypeDeclarations})
	for _, file := range files {
		path := filepath.Join(dir, file.Path)
		if _, err := os.Lstat(path); err == nil {
			return refused(fmt.Errorf("%s exists already, so nothing was written; name another folder, as in `%s`", path, example))
		}
	}
	for _, file := range files {
		path, mode := filepath.Join(dir, file.Path), fs.FileMode(0o644)
		if file.Path == ".env" {
			mode = 0o600
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(file.Content), mode); err != nil {
			return err
		}
	}
	return ignoreSecretFiles(filepath.Join(dir, ".gitignore"))
}

// secretFiles hold keys, or the token that `errand mcp config` prints, and may lie in a project's folder.
var secretFiles = []string{".env", ".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json", "claude_desktop_config.json"}

func ignoreSecretFiles(path string) error {
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	ignored := strings.Fields(string(content))
	missing := slices.DeleteFunc(slices.Clone(secretFiles),
		func(name string) bool { return slices.Contains(ignored, name) })
	if len(missing) == 0 {
		return nil
	}
	if len(content) > 0 && content[len(content)-1] != '\n' {
		content = append(content, '\n')
	}
	return os.WriteFile(path, append(content, strings.Join(missing, "\n")+"\n"...), 0o644)
}
