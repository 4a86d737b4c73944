//go:build long

package catalog

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/errand-run/errand/internal/testserver"
)

// graphReader makes a description from the source of Microsoft's Go client, which is generated from Graph's own.
type graphReader struct {
	dir     string
	schemas object
	// files has each type's source file, by the type's name in lower case.
	files map[string]string
}

var (
	graphAddress = regexp.MustCompile(`NewBaseRequestBuilder\(requestAdapter, "\{\+baseurl\}([^"?]*?)(\{?\?[^"]*)?"`)
	graphMethod  = regexp.MustCompile(`\) (Get|Post|Put|Patch|Delete)\(ctx context.Context, (?:body (?:\w+\.)?(\w+)able)?`)
	graphParent  = regexp.MustCompile(`res := m\.(\w+)\.GetFieldDeserializers`)
	graphField   = regexp.MustCompile(`res\["([^"]+)"\] = .*\n.*n\.Get(\w+)\((?:\w+\.)?(?:Create(\w+)FromDiscriminatorValue|Parse(\w+))?`)
	graphSubtype = regexp.MustCompile(`case "#microsoft\.graph\.(\w+)":`)
	graphChoice  = regexp.MustCompile(`case "(\w+)":`)
)

func graphDescription(t *testing.T) *description {
	g := &graphReader{dir: testserver.GraphClient(t), schemas: object{}, files: map[string]string{}}
	d := &description{root: object{"schemas": g.schemas}}
	// Graph defines /me as the user who signed in, and /me/drive as their drive.
	aliases := strings.NewReplacer("/users/{user%2Did}", "/me", "/drives/{drive%2Did}", "/me/drive")
	for _, folder := range []string{"models", "users", "drives", "teams", "chats"} {
		sources, _ := filepath.Glob(filepath.Join(g.dir, folder, "*.go"))
		for _, source := range sources {
			g.files[folder+"/"+strings.ReplaceAll(strings.TrimSuffix(filepath.Base(source), ".go"), "_", "")] = source
		}
		for _, source := range sources {
			text := read(t, source)
			address := graphAddress.FindStringSubmatch(text)
			for _, method := range graphMethod.FindAllStringSubmatch(text, -1) {
				op := operation{method: strings.ToUpper(method[1]), path: aliases.Replace(address[1]), parameters: graphQuery(address[2])}
				if method[2] != "" {
					op.bodies, op.needsBody = object{"application/json": g.schema(t, folder, method[2])}, true
				}
				d.operations = append(d.operations, op)
			}
		}
	}
	d.sortOperations()
	return d
}

// graphQuery lists the parameters of a URL template. $skiptoken is in none, since it only ever comes from a nextLink.
func graphQuery(template string) []object {
	parameters := []object{{"name": "$skiptoken", "in": "query"}}
	for _, name := range regexp.MustCompile(`[?&,]((?:%24)?\w+)(=?)`).FindAllStringSubmatch(template, -1) {
		parameters = append(parameters, object{"name": strings.Replace(name[1], "%24", "$", 1), "in": "query", "required": name[2] != ""})
	}
	return parameters
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// source is that of a type in the folder or among the models. It is empty for the few types of other packages.
func (g *graphReader) source(t *testing.T, folder, name string) (key, text string) {
	for _, key := range []string{folder + "/" + strings.ToLower(name), "models/" + strings.ToLower(name)} {
		if g.files[key] != "" {
			return strings.ReplaceAll(key, "/", "."), read(t, g.files[key])
		}
	}
	return "", ""
}

// schema refers to a type or any of its subtypes.
func (g *graphReader) schema(t *testing.T, folder, name string) object {
	choices := []any{g.exactly(t, folder, name)}
	_, text := g.source(t, folder, name)
	for _, subtype := range graphSubtype.FindAllStringSubmatch(text, -1) {
		choices = append(choices, g.exactly(t, folder, subtype[1]))
	}
	return object{"anyOf": choices}
}

func (g *graphReader) exactly(t *testing.T, folder, name string) object {
	key, text := g.source(t, folder, name)
	if g.schemas["type."+key] == nil {
		properties := object{}
		schema := object{"type": "object", "properties": properties}
		g.schemas["type."+key] = schema
		if parent := graphParent.FindStringSubmatch(text); parent != nil {
			schema["allOf"] = []any{g.exactly(t, folder, parent[1])}
		}
		for _, field := range graphField.FindAllStringSubmatch(text, -1) {
			// Graph takes an action's parameters in either case, and documents them in lower case.
			properties[strings.ToLower(field[1][:1])+field[1][1:]] = g.field(t, folder, field[2], field[3], field[4])
		}
	}
	return object{"$ref": "type." + key}
}

func (g *graphReader) field(t *testing.T, folder, getter, objectType, enumType string) object {
	schema := object{}
	switch {
	case objectType != "":
		schema = g.schema(t, folder, objectType)
	case enumType != "":
		_, text := g.source(t, folder, enumType)
		for _, choice := range graphChoice.FindAllStringSubmatch(text, -1) {
			schema["enum"] = append(asList(schema["enum"]), choice[1])
		}
	case getter == "BoolValue":
		schema["type"] = "boolean"
	case getter == "StringValue" || getter == "ByteArrayValue":
		schema["type"] = "string"
	}
	if strings.HasPrefix(getter, "CollectionOf") {
		return object{"type": "array", "items": schema}
	}
	return schema
}
