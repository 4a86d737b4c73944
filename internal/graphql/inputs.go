package graphql

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/vektah/gqlparser/v2/ast"
)

const (
	// Filters often refer to each other without end. Past these bounds an object is left for the service to check.
	maxInputDepth = 4
	maxInputSize  = 400

	maxFieldDescription = 200
)

// jsonSchema is the part of JSON Schema that GraphQL's input types need.
type jsonSchema struct {
	Type                 typeNames              `json:"type,omitzero"`
	Description          string                 `json:"description,omitzero"`
	Enum                 []*string              `json:"enum,omitempty"`
	Items                *jsonSchema            `json:"items,omitzero"`
	Properties           map[string]*jsonSchema `json:"properties,omitzero"`
	Required             []string               `json:"required,omitempty"`
	AdditionalProperties *bool                  `json:"additionalProperties,omitzero"`
}

type typeNames []string

// MarshalJSONTo writes a single type without its list.
func (t typeNames) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if len(t) == 1 {
		return encoder.WriteToken(jsontext.String(t[0]))
	}
	return json.MarshalEncode(encoder, []string(t))
}

func closedObject() *jsonSchema {
	return &jsonSchema{Type: []string{"object"}, Properties: map[string]*jsonSchema{}, AdditionalProperties: new(false)}
}

func (j *jsonSchema) add(name string, property *jsonSchema) { j.Properties[name] = property }

// inputSchema describes the arguments to the greatest depth at which they stay small enough for a model to read.
func (s *schema) inputSchema(arguments ast.ArgumentDefinitionList) *jsonSchema {
	for depth := maxInputDepth; ; depth-- {
		b := inputBuilder{schema: s, room: maxInputSize}
		object := closedObject()
		for _, argument := range arguments {
			b.member(object, &ast.FieldDefinition{
				Name: argument.Name, Description: argument.Description, Type: argument.Type, DefaultValue: argument.DefaultValue,
			}, depth)
		}
		if b.room >= 0 || depth == 0 {
			return object
		}
	}
}

type inputBuilder struct {
	*schema
	// room counts down by three for a property, and by one for a choice.
	room int
	// within are the input types around the one that is being described.
	within []string
}

func (b *inputBuilder) member(object *jsonSchema, field *ast.FieldDefinition, depth int) {
	b.room -= 3
	property := b.value(field.Type, depth)
	if description := brief(field.Description, maxFieldDescription); description != "" {
		property.Description = strings.TrimSpace(description + " " + property.Description)
	}
	object.add(field.Name, property)
	if field.Type.NonNull && field.DefaultValue == nil && !slices.Contains(object.Required, field.Name) {
		object.Required = append(object.Required, field.Name)
	}
}

func (b *inputBuilder) value(of *ast.Type, depth int) *jsonSchema {
	var value *jsonSchema
	if of.Elem != nil {
		value = &jsonSchema{Type: []string{"array"}, Items: b.value(of.Elem, depth)}
	} else {
		value = b.named(of.NamedType, depth)
	}
	// Null is how a mutation clears a field.
	if !of.NonNull && value.Type != nil {
		value.Type = append(value.Type, "null")
		if value.Enum != nil {
			value.Enum = append(value.Enum, nil)
		}
	}
	return value
}

func (b *inputBuilder) named(name string, depth int) *jsonSchema {
	switch name {
	case "String":
		return &jsonSchema{Type: []string{"string"}}
	case "ID":
		return &jsonSchema{Type: []string{"string", "integer"}}
	case "Int":
		return &jsonSchema{Type: []string{"integer"}}
	case "Float":
		return &jsonSchema{Type: []string{"number"}}
	case "Boolean":
		return &jsonSchema{Type: []string{"boolean"}}
	}
	hint := "(GraphQL type " + name + ")"
	switch definition := b.types[name]; {
	case definition == nil || definition.Kind == ast.Scalar:
		return &jsonSchema{Description: hint}
	case definition.Kind == ast.Enum:
		return b.enum(definition, hint)
	case depth == 0 || b.room < 0 || len(definition.Fields) > maxInputSize || slices.Contains(b.within, name):
		return &jsonSchema{Type: []string{"object"}, Description: hint}
	default:
		object := closedObject()
		b.within = append(b.within, name)
		for _, field := range definition.Fields {
			b.member(object, field, depth-1)
		}
		b.within = b.within[:len(b.within)-1]
		return object
	}
}

// enum names the choices, unless they are as many as countries or currencies.
func (b *inputBuilder) enum(definition *ast.Definition, hint string) *jsonSchema {
	const mostChoices = 50
	value := &jsonSchema{Type: []string{"string"}}
	if len(definition.EnumValues) > mostChoices {
		value.Description = hint + ", such as " + definition.EnumValues[0].Name
		return value
	}
	b.room -= len(definition.EnumValues)
	for _, choice := range definition.EnumValues {
		value.Enum = append(value.Enum, &choice.Name)
	}
	return value
}
