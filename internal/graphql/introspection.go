package graphql

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2/ast"
)

// introspectionQuery keeps to what the first specification had, so that every server takes it.
const introspectionQuery = `query IntrospectionQuery {
  __schema {
    queryType { name }
    mutationType { name }
    types {
      kind name
      fields { name description args { ...Value } type { ...Type } }
      inputFields { ...Value }
      enumValues { name }
      possibleTypes { name }
    }
  }
}
fragment Value on __InputValue { name description defaultValue type { ...Type } }
fragment Type on __Type {
  kind name ofType { kind name ofType { kind name ofType { kind name ofType { kind name
    ofType { kind name ofType { kind name ofType { kind name } } } } } } }
}`

type introspectedSchema struct {
	QueryType    introspectedType   `json:"queryType"`
	MutationType introspectedType   `json:"mutationType"`
	Types        []introspectedType `json:"types"`
}

type introspectedType struct {
	Kind          ast.DefinitionKind  `json:"kind"`
	Name          string              `json:"name"`
	Fields        []introspectedField `json:"fields"`
	InputFields   []introspectedField `json:"inputFields"`
	EnumValues    []named             `json:"enumValues"`
	PossibleTypes []named             `json:"possibleTypes"`
}

type named struct {
	Name string `json:"name"`
}

// introspectedField is a field, an argument or an input field.
type introspectedField struct {
	Name         string              `json:"name"`
	Description  string              `json:"description"`
	Args         []introspectedField `json:"args"`
	Type         *typeReference      `json:"type"`
	DefaultValue *string             `json:"defaultValue"`
	IsDeprecated bool                `json:"isDeprecated"`
}

type typeReference struct {
	Kind   string         `json:"kind"`
	Name   string         `json:"name"`
	OfType *typeReference `json:"ofType"`
}

// maxIntrospectedObjects keeps a reply of empty objects from taking a hundred times its size.
const maxIntrospectedObjects = 500_000

var namePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`) })

func parseIntrospection(reply []byte) (*schema, error) {
	if bytes.Count(reply, []byte("{")) > maxIntrospectedObjects {
		return nil, errors.New("it has more than 500,000 parts")
	}
	if !jsontext.Value(reply).IsValid() {
		return nil, errors.New("it is not valid JSON; it may have been cut short")
	}
	found := cmp.Or(gjson.GetBytes(reply, "data.__schema").Raw, gjson.GetBytes(reply, "__schema").Raw)
	var introspected introspectedSchema
	if err := json.Unmarshal([]byte(found), &introspected); err != nil || introspected.QueryType.Name == "" {
		return nil, errors.New("it is not the result of an introspection query")
	}
	s := &schema{types: map[string]*ast.Definition{}}
	s.query, s.mutation = introspected.QueryType.Name, introspected.MutationType.Name
	var c converter
	for _, each := range introspected.Types {
		s.add(c.definition(each))
	}
	return s, c.fault
}

// converter makes definitions from introspection. Their names go into documents, so each is checked.
type converter struct{ fault error }

func (c *converter) name(name string) string {
	if c.fault == nil && (len(name) > longestName || !namePattern().MatchString(name)) {
		c.fault = fmt.Errorf("%.80q is no GraphQL name", name)
	}
	return name
}

func (c *converter) definition(from introspectedType) *ast.Definition {
	definition := &ast.Definition{Kind: from.Kind, Name: c.name(from.Name)}
	for _, field := range append(from.Fields, from.InputFields...) {
		if !field.IsDeprecated {
			definition.Fields = append(definition.Fields, c.field(field))
		}
	}
	for _, value := range from.EnumValues {
		definition.EnumValues = append(definition.EnumValues, &ast.EnumValueDefinition{Name: c.name(value.Name)})
	}
	for _, member := range from.PossibleTypes {
		definition.Types = append(definition.Types, c.name(member.Name))
	}
	return definition
}

func (c *converter) field(from introspectedField) *ast.FieldDefinition {
	field := &ast.FieldDefinition{Name: c.name(from.Name), Description: from.Description, Type: c.typeOf(from.Type, 0)}
	if from.DefaultValue != nil {
		field.DefaultValue = &ast.Value{Raw: *from.DefaultValue} // only its presence is used
	}
	for _, each := range from.Args {
		argument := c.field(each)
		field.Arguments = append(field.Arguments, &ast.ArgumentDefinition{
			Name: argument.Name, Description: argument.Description, Type: argument.Type, DefaultValue: argument.DefaultValue,
		})
	}
	return field
}

func (c *converter) typeOf(from *typeReference, depth int) *ast.Type {
	switch {
	case from == nil || depth > maxNesting:
		c.fault = cmp.Or(c.fault, errors.New("a field's type is missing, or nests too deep"))
		return &ast.Type{NamedType: "String"}
	case from.Kind == "NON_NULL":
		inner := c.typeOf(from.OfType, depth+1)
		inner.NonNull = true
		return inner
	case from.Kind == "LIST":
		return &ast.Type{Elem: c.typeOf(from.OfType, depth+1)}
	}
	return &ast.Type{NamedType: c.name(from.Name)}
}
