//go:build long

package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v4"
)

type object = map[string]any

func asMap(value any) object { m, _ := value.(object); return m }
func asList(value any) []any { l, _ := value.([]any); return l }
func asText(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

// description is a vendor's Swagger, OpenAPI or Google discovery document. It is read here, and not by
// Errand's importer, so that the two cannot share a mistake. It is stricter than JSON Schema in one way:
// where a schema lists properties and does not invite more, any other is a fault.
type description struct {
	root       object
	operations []operation
}

type operation struct {
	method, path string
	parameters   []object
	// bodies holds the schema for each media type.
	bodies    object
	needsBody bool
	scopes    []string
}

func readDocument(t *testing.T, path string) (root object) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err == nil && strings.HasSuffix(path, ".yaml") {
		err = yaml.Unmarshal(text, &root)
	} else if err == nil {
		err = json.Unmarshal(text, &root)
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// readDescription joins the further files of a vendor that describes each part of its API apart.
func readDescription(t *testing.T, path string, further ...string) *description {
	t.Helper()
	d := &description{root: readDocument(t, path)}
	for _, path := range further {
		part := readDocument(t, path)
		maps.Copy(asMap(d.root["paths"]), asMap(part["paths"]))
		maps.Copy(asMap(asMap(d.root["components"])["schemas"]), asMap(asMap(part["components"])["schemas"]))
	}
	d.addDiscovered(d.root)
	for path, item := range asMap(d.root["paths"]) {
		for method, written := range asMap(item) {
			op := operation{method: strings.ToUpper(method), path: path, bodies: object{}}
			for _, parameter := range slices.Concat(asList(asMap(item)["parameters"]), asList(asMap(written)["parameters"])) {
				op.parameters = append(op.parameters, d.resolve(parameter))
			}
			op.scopes = append(op.scopes, strings.Fields(asText(asMap(written)["x-pd-requires-scope"]))...)
			for _, requirement := range asList(asMap(written)["security"]) {
				for _, scopes := range asMap(requirement) {
					for _, scope := range asList(scopes) {
						op.scopes = append(op.scopes, asText(scope))
					}
				}
			}
			body := d.resolve(asMap(written)["requestBody"])
			op.needsBody = body["required"] == true
			for mediaType, content := range asMap(body["content"]) {
				op.bodies[mediaType] = asMap(content)["schema"]
			}
			d.operations = append(d.operations, op)
		}
	}
	d.sortOperations()
	return d
}

func (d *description) sortOperations() {
	// Of /users/me and /users/{id}, the literal path wins.
	literal := func(op operation) int { return len(regexp.MustCompile(`\{.*?\}`).ReplaceAllString(op.path, "")) }
	slices.SortFunc(d.operations, func(a, b operation) int { return cmp.Compare(literal(b), literal(a)) })
}

func (d *description) addDiscovered(resource object) {
	for _, inner := range asMap(resource["resources"]) {
		d.addDiscovered(asMap(inner))
	}
	for _, written := range asMap(resource["methods"]) {
		method := asMap(written)
		op := operation{method: asText(method["httpMethod"]), path: "/" + asText(d.root["servicePath"]) + asText(method["path"]), bodies: object{"application/json": method["request"]}}
		for _, scope := range asList(method["scopes"]) {
			op.scopes = append(op.scopes, asText(scope))
		}
		for _, parameters := range []any{d.root["parameters"], method["parameters"]} {
			for name, parameter := range asMap(parameters) {
				op.parameters = append(op.parameters, object{"name": name, "in": asMap(parameter)["location"], "required": asMap(parameter)["required"], "schema": parameter})
			}
		}
		d.operations = append(d.operations, op)
		if upload := asMap(asMap(asMap(method["mediaUpload"])["protocols"])["simple"]); upload["multipart"] == true {
			op.path, op.bodies = asText(upload["path"]), object{"multipart/related": method["request"]}
			d.operations = append(d.operations, op)
		}
	}
}

func (d *description) resolve(value any) object {
	ref := asText(asMap(value)["$ref"])
	if ref == "" {
		return asMap(value)
	}
	var target any = d.root
	pointer, ok := strings.CutPrefix(ref, "#/")
	if !ok {
		pointer = "schemas/" + ref
	}
	for step := range strings.SplitSeq(pointer, "/") {
		step = strings.ReplaceAll(step, "~1", "/")
		if index, err := strconv.Atoi(step); err == nil && asList(target) != nil {
			target = asList(target)[index]
		} else {
			target = asMap(target)[step]
		}
	}
	return d.resolve(target)
}

// check lists how a request departs from the description.
func (d *description) check(request sent) (operation, []string) {
	path := strings.ReplaceAll(request.URL.EscapedPath(), "%27", "'") // OData takes a quote in either form
	for _, op := range d.operations {
		pattern := regexp.MustCompile(`\\\{.*?\\\}`).ReplaceAllString(regexp.QuoteMeta(op.path), `[^/]*`)
		// Slack takes every method as a POST of a form.
		asPost := d.root["host"] == "slack.com" && request.Method == http.MethodPost
		if (op.method == request.Method || asPost) && regexp.MustCompile("^"+pattern+"$").MatchString(path) {
			return op, d.checkOperation(op, request, asPost)
		}
	}
	return operation{}, []string{"no such operation"}
}

func (d *description) checkOperation(op operation, request sent, formIsQuery bool) []string {
	mediaType, _, _ := mime.ParseMediaType(request.Header.Get("Content-Type"))
	query, body := request.URL.RawQuery, request.body
	if formIsQuery {
		query, body = string(body), nil
	}
	parameters := object{"type": "object", "properties": object{}, "required": []any{}}
	var faults []string
	for _, parameter := range op.parameters {
		name, required := asText(parameter["name"]), parameter["required"] == true
		switch in := parameter["in"]; {
		case name == "token": // Slack's, which goes in Authorization
		case in == "header" && required && request.Header.Get(name) == "":
			faults = append(faults, "missing header "+name)
		case in == "query" || in == "formData":
			schema := parameter["schema"]
			if schema == nil {
				schema = parameter
			}
			name = strings.TrimSuffix(name, "[]")
			if asMap(parameters["properties"])[name] = schema; required {
				parameters["required"] = append(asList(parameters["required"]), name)
			}
		}
	}
	parameters["additionalProperties"] = false
	faults = append(faults, d.checkValue("query", nested(query), parameters)...)

	schema, described := op.bodies[mediaType]
	var value any
	switch {
	case len(body) == 0 && op.needsBody:
		return append(faults, "missing body")
	case len(body) == 0:
		return faults
	case !described || schema == nil:
		return append(faults, "no body is described")
	case mediaType == "application/x-www-form-urlencoded":
		value = nested(string(body))
	case mediaType == "multipart/related":
		body = regexp.MustCompile(`\{.*\}`).Find(body)
		fallthrough
	default:
		if err := json.Unmarshal(body, &value); err != nil {
			return append(faults, err.Error())
		}
	}
	return append(faults, d.checkValue("body", value, schema)...)
}

// wireText is a value of a query or form, whose type only the schema tells.
type wireText string

// nested reads a[b][0]=c into objects.
func nested(encoded string) object {
	values, _ := url.ParseQuery(encoded)
	root := object{}
	for name := range values {
		steps := strings.Split(strings.ReplaceAll(strings.TrimSuffix(name, "[]"), "]", ""), "[")
		at := root
		for _, step := range steps[:len(steps)-1] {
			if at[step] == nil {
				at[step] = object{}
			}
			at = asMap(at[step])
		}
		at[steps[len(steps)-1]] = wireText(values.Get(name))
	}
	return root
}

// merged folds a schema's allOf into it.
func (d *description) merged(written any) object {
	schema := maps.Clone(d.resolve(written))
	for _, part := range asList(schema["allOf"]) {
		for keyword, value := range d.merged(part) {
			switch keyword {
			case "properties":
				both := object{}
				maps.Copy(both, asMap(schema[keyword]))
				maps.Copy(both, asMap(value))
				schema[keyword] = both
			case "required":
				schema[keyword] = slices.Concat(asList(schema[keyword]), asList(value))
			default:
				schema[keyword] = value
			}
		}
	}
	return schema
}

func (d *description) checkValue(at string, value, written any) []string {
	schema := d.merged(written)
	if value == nil && (schema["nullable"] == true || d.root["discoveryVersion"] != nil) {
		return nil
	}
	var faults []string
	if choices := slices.Concat(asList(schema["oneOf"]), asList(schema["anyOf"])); choices != nil {
		for i, choice := range choices {
			if found := d.checkValue(at, value, choice); i == 0 || len(found) < len(faults) {
				faults = found
			}
		}
	}
	kinds := asList(schema["type"])
	if kind, ok := schema["type"].(string); ok && kind != "any" {
		kinds = []any{kind}
	}
	if slices.Contains(kinds, "array") {
		if text, ok := value.(wireText); ok {
			var items []any
			for item := range strings.SplitSeq(string(text), ",") {
				items = append(items, wireText(item))
			}
			value = items
		} else if indexed := asMap(value); indexed["0"] != nil {
			value = slices.Collect(maps.Values(indexed))
		}
	}
	if kinds != nil && !slices.ContainsFunc(kinds, func(kind any) bool { return isKind(value, kind) }) {
		return append(faults, fmt.Sprintf("%s is no %v", at, schema["type"]))
	}
	if number, err := strconv.ParseFloat(asText(value), 64); err == nil {
		if most, err := strconv.ParseFloat(asText(schema["maximum"]), 64); err == nil && number > most {
			faults = append(faults, fmt.Sprintf("%s is above %v", at, most))
		}
	}
	allowed := asList(schema["enum"])
	if constant, ok := schema["const"]; ok {
		allowed = []any{constant}
	}
	if allowed != nil && !slices.ContainsFunc(allowed, func(choice any) bool { return asText(choice) == asText(value) }) {
		faults = append(faults, fmt.Sprintf("%s cannot be %v", at, value))
	}
	for _, item := range asList(value) {
		faults = append(faults, d.checkValue(at+"[]", item, schema["items"])...)
	}
	if members, ok := value.(object); ok {
		faults = append(faults, d.checkMembers(at, members, schema)...)
	}
	return faults
}

func (d *description) checkMembers(at string, members, schema object) (faults []string) {
	for _, name := range asList(schema["required"]) {
		if _, ok := members[asText(name)]; !ok {
			faults = append(faults, "missing "+at+"."+asText(name))
		}
	}
	properties, more := asMap(schema["properties"]), schema["additionalProperties"]
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if property, known := properties[name]; known {
			faults = append(faults, d.checkValue(at+"."+name, members[name], property)...)
		} else if more == false || more == nil && len(properties) > 0 {
			faults = append(faults, "unknown "+at+"."+name)
		} else {
			faults = append(faults, d.checkValue(at+"."+name, members[name], more)...)
		}
	}
	return faults
}

func isKind(value, kind any) bool {
	switch value := value.(type) {
	case wireText:
		_, err := strconv.ParseFloat(string(value), 64)
		return kind == "string" || kind == "boolean" && (value == "true" || value == "false") || (kind == "integer" || kind == "number") && err == nil
	case string:
		return kind == "string"
	case bool:
		return kind == "boolean"
	case float64:
		return kind == "integer" || kind == "number"
	case []any:
		return kind == "array"
	case object:
		return kind == "object"
	}
	return kind == "null"
}
