package graphql

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/errand-run/errand/internal/textfile"
	"github.com/errand-run/errand/internal/tool"
)

// Collect reads a project's schema file, to be sent along with its connection.
func Collect(dir, name string) (map[string][]byte, error) {
	name = fileKey(name)
	file, err := os.OpenInRoot(dir, filepath.FromSlash(name))
	if err != nil {
		return nil, fmt.Errorf("%w; name a file inside the project by its relative path", err)
	}
	defer file.Close()
	text, err := textfile.Decode(name, file, tool.MaxDocumentBytes)
	if err != nil {
		return nil, err
	}
	// A file of another kind, such as .env, must not travel to the server.
	if _, err := parseSchema(string(text)); err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", name, err)
	}
	return map[string][]byte{name: text}, nil
}

func fileKey(name string) string {
	return path.Clean(strings.ReplaceAll(strings.TrimSpace(name), `\`, "/"))
}

func schemaFromFile(files map[string][]byte, name string) (*schema, error) {
	content, ok := files[fileKey(name)]
	if !ok {
		return nil, tool.InvalidField("settings.schema",
			"no such file came with the connection; keep it inside the project, and run errand apply")
	}
	text, err := textfile.Decode(name, bytes.NewReader(content), tool.MaxDocumentBytes)
	if err != nil {
		return nil, tool.InvalidField("settings.schema", "%s", err)
	}
	s, err := parseSchema(string(text))
	if err != nil {
		return nil, tool.InvalidField("settings.schema", "%s cannot be read: %s", name, err)
	}
	return s, nil
}
