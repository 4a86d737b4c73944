package manifest

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/fitting"
	"github.com/errand-run/errand/internal/graphql"
	"github.com/errand-run/errand/internal/openapi"
	"github.com/errand-run/errand/internal/placeholder"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/runner/sqlquery"
	"github.com/errand-run/errand/internal/tool"
)

// connection leaves the connector's name, settings and tools for the server to check, since it has the catalog.
func (c *compiler) connection(entry connectionEntry) Connection {
	path := "connections." + entry.Name
	c.checkName(path, entry.Name)
	if entry.Name == c.file.Project {
		c.add(path, "the project has this name too, and a tool's full name must tell them apart; rename one of the two")
	}
	connection := Connection{
		Connector:   entry.Connector,
		Settings:    c.configuration(path+".settings", entry.Settings),
		Credentials: c.configuration(path+".credentials", entry.Credentials),
		Rules:       entry.Rules.compile(),
	}
	if kind := entry.Actions.Kind(); kind == '{' {
		connection.Actions = entry.Actions
	} else if entry.Actions != nil && kind != 'n' {
		c.add(path+".actions", "write a map from each action's name to its inputs and request")
	}
	for name, written := range entry.Tools {
		exception := c.policy(path+".tools."+name, written.Policy)
		exception.IsActive, exception.Fit = written.IsActive, tool.Fit{}.With(written.Fit)
		if bad := fitting.CheckFor(entry.Connector, path+".tools."+name, exception.Fit, nil); bad != nil {
			c.addError("", tool.Invalid(bad...))
		}
		connection.Rules.Tools[name] = exception
	}
	if len(entry.Queries) > 0 && entry.Connector != "sql" {
		c.add(path+".queries", "only a connection with `connector: sql` has queries")
	}
	for _, query := range entry.Queries {
		connection.Queries = append(connection.Queries, c.query(path+".queries."+query.Name, query))
	}
	if spec := entry.Settings["spec"]; entry.Connector == "openapi" && spec.Kind() == '"' && !c.spoilt[path+".settings.spec"] {
		connection.Files = c.description(path+".settings.spec", rawjson.Text(spec))
	}
	if schema := entry.Settings["schema"]; entry.Connector == graphql.Name && schema.Kind() == '"' {
		connection.Files = c.graphQLSchema(path+".settings.schema", rawjson.Text(schema))
	}
	return connection
}

func (c *compiler) graphQLSchema(path, name string) map[string][]byte {
	files, err := graphql.Collect(c.dir, name)
	c.addError(path, err)
	c.loaded.Files = append(c.loaded.Files, filepath.Join(c.dir, filepath.FromSlash(name)))
	return files
}

func (c *compiler) query(path string, entry queryEntry) tool.Definition {
	c.checkName(path, entry.Name)
	def, err := sqlquery.SavedQuery(entry.Name, entry.Signature.Description, entry.SQL, c.inputs(path, entry.Signature))
	if !c.spoilt[path] {
		c.addError(path, err)
	}
	return def
}

// description gathers an API description and the files that it refers to. One at a URL is the server's to fetch.
func (c *compiler) description(path, spec string) map[string][]byte {
	spec, _ = placeholder.Parse(spec).Expand(func(name string) (string, error) { // this cannot fail
		if _, isSecret := c.file.Values.Secrets[name]; isSecret {
			return "https://", nil // a secret can only be, or be part of, a URL
		}
		return c.valuesFor("main").Variables[name], nil
	})
	if openapi.IsURL(spec) {
		return nil
	}
	files, err := openapi.Collect(c.dir, spec)
	c.addError(path, err)
	for _, name := range append(slices.Collect(maps.Keys(files)), spec) {
		c.loaded.Files = append(c.loaded.Files, filepath.Join(c.dir, filepath.FromSlash(name)))
	}
	return files
}

// configuration encodes settings or credentials, and checks that each {name} in them is declared.
func (c *compiler) configuration(path string, written map[string]jsontext.Value) jsontext.Value {
	if len(written) == 0 {
		return nil
	}
	for key, value := range written {
		tokens := jsontext.NewDecoder(bytes.NewReader(value))
		for token, err := tokens.ReadToken(); err == nil; token, err = tokens.ReadToken() {
			if token.Kind() == '"' {
				c.checkPlaceholders(join(path, key), token.String())
			}
		}
	}
	encoded, err := json.Marshal(written, json.Deterministic(true))
	c.addError(path, err)
	return encoded
}

func (c *compiler) checkPlaceholders(path, text string) {
	declared := c.file.Values
	for _, name := range placeholder.Parse(text).Names() {
		_, isSecret := declared.Secrets[name]
		if _, isVariable := declared.Variables[name]; !isSecret && !isVariable && !c.full() {
			known := slices.AppendSeq(slices.Collect(maps.Keys(declared.Secrets)), maps.Keys(declared.Variables))
			c.add(path, "{%s} is neither a secret nor a variable; %s", name, c.remedy(name, known, `declare it, or write \{ for a literal brace`))
		}
	}
}
